<?xml version="1.0" encoding="UTF-8"?>
<!-- A project of its own, so that the one built jar meets each version of Boot as an application's does.
     test_spring_frameworks.py runs a copy of it against MariaDB. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.idgen</groupId>
  <artifactId>idgen-spring-tests</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <modules>
    <module>jpa</module>
    <module>mappers</module>
  </modules>

  <properties>
    <boot.version>3.5.16</boot.version>
    <other.boot>Boot4</other.boot>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-dependencies</artifactId>
        <version>${boot.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>io.idgen</groupId>
      <artifactId>idgen-spring-boot-starter</artifactId>
      <version>${idgen.version}</version>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-test</artifactId>
    </dependency>
    <dependency>
      <groupId>org.mariadb.jdbc</groupId>
      <artifactId>mariadb-java-client</artifactId>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <id>boot4</id>
      <properties>
        <other.boot>Boot3</other.boot>
      </properties>
    </profile>
  </profiles>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-resources-plugin</artifactId>
        <version>3.3.1</version>
      </plugin>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <version>3.14.1</version>
        <configuration>
          <proc>none</proc>
          <parameters>true</parameters>
          <testExcludes>
            <testExclude>**/${other.boot}*.java</testExclude>
          </testExcludes>
          <compilerArgs>
            <arg>-Xlint:all,-classfile</arg>
            <arg>-Werror</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.4</version>
        <configuration>
          <argLine>-XX:TieredStopAtLevel=1 -XX:+UseSerialGC --enable-native-access=ALL-UNNAMED</argLine>
          <environmentVariables>
            <TEST_PASSWORD>p@/%$#${x} "w</TEST_PASSWORD>
            <TEST_PAIRS>file:from-variable start=70</TEST_PAIRS>
          </environmentVariables>
          <excludedEnvironmentVariables>IDGEN_CONFIG</excludedEnvironmentVariables>
          <workingDirectory>${project.build.directory}</workingDirectory>
          <failIfNoTests>true</failIfNoTests>
          <forkedProcessTimeoutInSeconds>600</forkedProcessTimeoutInSeconds>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
