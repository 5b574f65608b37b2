SPRING_JAR := target/spring/idgen-spring-boot-starter-$(JAR_VERSION).jar

# $(call stage-jar,JAR,ARTIFACT,FOLDER OF ITS POM) does what `mvn install` would, without starting Maven again.
stage-jar = mkdir -p $(call staged,$2) && cp $1 $(call staged,$2) && cp $3/pom.xml $(call staged,$2)/$2-$(JAR_VERSION).pom
staged = $(MAVEN_REPOSITORY)/io/idgen/$1/$(JAR_VERSION)

.PHONY: spring spring-core

spring-core: java
	$(call stage-jar,$(JAVA_JAR),idgen,bindings/java)

# Maven leaves a jar alone if it would not change, hence the touch.
$(SPRING_JAR): $(shell find bindings/spring bindings/java/src/main/java) | spring-core
	$(MVN) -f bindings/spring package
	touch $@

spring: $(SPRING_JAR)
	$(call stage-jar,$<,idgen-spring-boot-starter,bindings/spring)

# The compiler is the linter.
lint: spring
