<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>nivid</groupId>
    <artifactId>nivid-test-boot-shared</artifactId>
    <version>0.1.0</version>
    <relativePath>../boot-shared/pom.xml</relativePath>
  </parent>
  <artifactId>nivid-test-boot-4</artifactId>
  <description>Spring Boot 4, with Hibernate 7 and Jackson 3</description>

  <properties>
    <boot.version>4.2.0</boot.version>
    <junit.version>6.1.3</junit.version>
    <jpa.test.package>boot.data.jpa.test.autoconfigure</jpa.test.package>
  </properties>

  <dependencies>
    <dependency>
      <groupId>com.baomidou</groupId>
      <artifactId>mybatis-plus-spring-boot4-starter</artifactId>
      <version>3.5.16</version>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-data-jpa-test</artifactId>
    </dependency>
  </dependencies>
</project>
