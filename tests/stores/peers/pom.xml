<?xml version="1.0" encoding="UTF-8"?>
<!-- The libraries that Peer.java draws IDs with, beside idgen. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>idgen</groupId>
  <artifactId>store-peers</artifactId>
  <version>1</version>
  <packaging>pom</packaging>
  <dependencies>
    <dependency><groupId>org.apache.curator</groupId><artifactId>curator-recipes</artifactId><version>5.9.0</version></dependency>
    <dependency><groupId>me.ahoo.cosid</groupId><artifactId>cosid-jdbc</artifactId><version>4.1.1</version></dependency>
    <dependency><groupId>me.ahoo.cosid</groupId><artifactId>cosid-zookeeper</artifactId><version>4.1.1</version></dependency>
    <dependency><groupId>me.ahoo.cosid</groupId><artifactId>cosid-spring-redis</artifactId><version>4.1.1</version></dependency>
    <dependency><groupId>io.lettuce</groupId><artifactId>lettuce-core</artifactId><version>6.8.2.RELEASE</version></dependency>
    <dependency><groupId>org.mariadb.jdbc</groupId><artifactId>mariadb-java-client</artifactId><version>3.5.7</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-nop</artifactId><version>2.0.17</version></dependency>
  </dependencies>
  <build>
    <plugins>
      <plugin><artifactId>maven-dependency-plugin</artifactId><version>3.8.1</version></plugin>
    </plugins>
  </build>
</project>
