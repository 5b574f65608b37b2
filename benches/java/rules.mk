JAVA_BENCH := target/java-bench
JAVA_BENCH_PATH = $(JAVA_JAR):$(JAVA_BENCH)/dependency/*

.PHONY: bench-java bench-java-kinds java-bench-classes

$(JAVA_BENCH)/ready: benches/java/pom.xml
	rm -rf $(@D)
	$(MVN) -f $< dependency:copy-dependencies
	touch $@

lint-java: java-bench-classes
java-bench-classes: java $(JAVA_BENCH)/ready
	rm -rf $(JAVA_BENCH)/classes
	$(JAVAC_STRICT) -Xlint:-processing -processor org.openjdk.jmh.generators.BenchmarkProcessor \
	  -cp '$(JAVA_BENCH_PATH)' -d $(JAVA_BENCH)/classes benches/java/*.java
	$(CC) -std=c11 $(CFLAGS_STRICT) -shared -fPIC benches/java/floor.c -o $(JAVA_BENCH)/floor.so

# JAVA_BENCH_ROUNDS=1 is a quick look.
JAVA_BENCH_ROUNDS ?= 5
bench_java = python3 tests/support/serve.py mariadb -- java --enable-native-access=ALL-UNNAMED \
	  -Dfloor.library=$(abspath $(JAVA_BENCH)/floor.so) \
	  -cp '$(JAVA_BENCH_PATH):$(JAVA_BENCH)/classes' bench.Main $1 target/bench $(JAVA_BENCH_ROUNDS)

bench: bench-java bench-java-kinds
bench-java: java-bench-classes
	$(call bench_java,counters)

bench-java-kinds: java-bench-classes
	$(call bench_java,kinds)
