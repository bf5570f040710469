<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>nivid</groupId>
    <artifactId>nivid-test-boot-shared</artifactId>
    <version>0.1.0</version>
    <relativePath>../boot-shared/pom.xml</relativePath>
  </parent>
  <artifactId>nivid-test-boot-3</artifactId>
  <description>Spring Boot 3, with Hibernate 6 and Jackson 2</description>

  <dependencies>
    <dependency>
      <groupId>com.baomidou</groupId>
      <artifactId>mybatis-plus-spring-boot3-starter</artifactId>
      <version>3.5.18</version>
    </dependency>
  </dependencies>
</project>
