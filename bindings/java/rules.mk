MVN ?= mvn --batch-mode --quiet
JAVAC_STRICT := javac --release 17 -encoding UTF-8 -Xlint:all -Werror
JAVA_JAR := target/java/idgen-1.0.0.jar
JNI_SOURCE := bindings/java/src/main/c

.PHONY: java java-native lint-java check-java

java: lib
	$(MVN) -f bindings/java package -DskipTests

# Maven calls this once javac has written the JNI header, and names its JDK and architecture.
# The library is never unmapped: its threads, and the code that detaches them, may outlive a class loader.
java-native: lib
	mkdir -p target/java/classes/io/idgen/linux-$(JNI_ARCH)
	$(CC) -std=c11 $(CFLAGS_STRICT) -shared -fPIC -pthread \
	  -Iinclude -Itarget/java/include -I"$(JNI_JDK)/include" -I"$(JNI_JDK)/include/linux" \
	  $(JNI_SOURCE)/idgen_jni.c $(RELEASE)/libidgen.a -ldl -lm \
	  -Wl,--version-script=$(JNI_SOURCE)/exports.map,--gc-sections,--strip-all,-z,nodelete,-z,defs,-z,noexecstack \
	  -o target/java/classes/io/idgen/linux-$(JNI_ARCH)/libidgen_jni.so

lint: lint-java
lint-java: java
	$(JAVAC_STRICT) -cp $(JAVA_JAR) -d target/java/lint examples/*.java tests/bindings/java/*.java tests/bindings/polyglot/*.java
	javadoc -quiet -Xdoclint:all -Werror -encoding UTF-8 -d target/java/apidocs \
	  --source-path bindings/java/src/main/java --module io.idgen

# -Xcheck:jni only prints its warnings, and Surefire files them with its reports.
check: check-java
check-java: java
	rm -rf target/java/surefire-reports
	$(MVN) -f bindings/java surefire:test
	! grep -rE 'WARNING( in native method|: JNI)' target/java/surefire-reports

check-system: java
