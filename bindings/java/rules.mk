MVN ?= mvn --batch-mode --quiet
# Every Maven below make has a local repository of the build's own, so that it neither reads io.idgen from the user's
# nor leaves anything there. It also ends before the optimising compiler could pay for itself.
MAVEN_REPOSITORY := $(abspath target/maven)
MAVEN_OWN_OPTS := -XX:TieredStopAtLevel=1 -Dmaven.repo.local=$(MAVEN_REPOSITORY)
export MAVEN_OPTS := $(filter-out $(MAVEN_OWN_OPTS),$(MAVEN_OPTS)) $(MAVEN_OWN_OPTS)
JAR_VERSION := $(shell sed -n '/^version = /{s/.*"\(.*\)"/\1/p;q;}' Cargo.toml)
JAVAC_STRICT := javac --release 17 -encoding UTF-8 -Xlint:all -Werror
JAVA_JAR := target/java/idgen-$(JAR_VERSION).jar
JNI_SOURCE := bindings/java/src/main/c
JAVA_OUT := target/java
# The name by which NativeLibrary.java looks for the library.
JNI_PLATFORM = $(SYSTEM)-$(JNI_ARCH:amd64=x86_64)$(if $(findstring musl,$(CC_TARGET)),-musl)
JNI_LIBRARY = $(JAVA_OUT)/classes/io/idgen/$(JNI_PLATFORM)/$(JNI_FILE_$(SYSTEM))
JNI_FILE_linux := libidgen_jni.so
JNI_FILE_macos := libidgen_jni.dylib
JNI_LDFLAGS_linux := -Wl,--strip-all,-z,defs
JNI_LDFLAGS_macos := -Wl,-S,-x,-install_name,@rpath/$(JNI_FILE_macos)

.PHONY: java java-native lint-java check-java

java: lib
	$(MVN) -f bindings/java package -DskipTests

# Maven calls this once javac has written the JNI header, and names its JDK and architecture.
java-native: lib
	rm -rf $(JAVA_OUT)/classes/io/idgen/linux-* $(JAVA_OUT)/classes/io/idgen/macos-*
	mkdir -p $(dir $(JNI_LIBRARY))
	$(CC) -std=c11 $(CFLAGS_STRICT) -Iinclude -I$(JAVA_OUT)/include \
	  -I"$(JNI_JDK)/include" $(patsubst %,-I"$(JNI_JDK)/include/%",linux darwin win32) \
	  $(JNI_SOURCE)/*.c $(call embed_idgen,$(JNI_SOURCE)/exports.map) $(JNI_LDFLAGS_$(SYSTEM)) -o $(JNI_LIBRARY)

lint: lint-java
lint-java: java
	$(JAVAC_STRICT) -cp $(JAVA_JAR) -d target/java/lint examples/*.java tests/bindings/java/*.java \
	  tests/bindings/java/jdk/crac/*.java tests/bindings/polyglot/*.java
	javadoc -quiet -Xdoclint:all -Werror -encoding UTF-8 -d target/java/apidocs \
	  --source-path bindings/java/src/main/java --module io.idgen

# -Xcheck:jni only prints its warnings, and Surefire files them with its reports.
check: check-java
check-java: java
	rm -rf target/java/surefire-reports
	$(MVN) -f bindings/java surefire:test
	! grep -rE 'WARNING( in native method|: JNI)' target/java/surefire-reports

check-system: java
