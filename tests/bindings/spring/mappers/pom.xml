<?xml version="1.0" encoding="UTF-8"?>
<!-- MyBatis, MyBatis-Plus and Spring Data JDBC, with none of Hibernate's jars. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.idgen</groupId>
    <artifactId>idgen-spring-tests</artifactId>
    <version>1</version>
  </parent>

  <artifactId>mappers</artifactId>

  <properties>
    <mybatis.version>3.0.5</mybatis.version>
    <plus.starter>mybatis-plus-spring-boot3-starter</plus.starter>
    <plus.version>3.5.16</plus.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-data-jdbc</artifactId>
    </dependency>
    <dependency>
      <groupId>org.mybatis.spring.boot</groupId>
      <artifactId>mybatis-spring-boot-starter</artifactId>
      <version>${mybatis.version}</version>
    </dependency>
    <dependency>
      <groupId>org.mybatis.spring.boot</groupId>
      <artifactId>mybatis-spring-boot-starter-test</artifactId>
      <version>${mybatis.version}</version>
    </dependency>
    <dependency>
      <groupId>com.baomidou</groupId>
      <artifactId>${plus.starter}</artifactId>
      <version>${plus.version}</version>
    </dependency>
    <dependency>
      <groupId>com.baomidou</groupId>
      <artifactId>${plus.starter}-test</artifactId>
      <version>${plus.version}</version>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <id>boot4</id>
      <properties>
        <mybatis.version>4.0.1</mybatis.version>
        <plus.starter>mybatis-plus-spring-boot4-starter</plus.starter>
        <plus.version>3.5.15</plus.version>
      </properties>
      <dependencies>
        <dependency>
          <groupId>org.springframework.boot</groupId>
          <artifactId>spring-boot-data-jdbc-test</artifactId>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
