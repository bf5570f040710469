<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>nivid</groupId>
    <artifactId>nivid-test-boot-shared</artifactId>
    <version>0.1.0</version>
    <relativePath>../boot-shared/pom.xml</relativePath>
  </parent>
  <artifactId>nivid-test-boot-2</artifactId>
  <description>Spring Boot 2.7, with Hibernate 5 and Jackson 2</description>

  <properties>
    <boot.version>2.7.18</boot.version>
    <jpa.package>javax.persistence</jpa.package>
  </properties>

  <dependencies>
    <dependency>
      <groupId>com.baomidou</groupId>
      <artifactId>mybatis-plus-boot-starter</artifactId>
      <version>3.5.7</version>
    </dependency>
  </dependencies>
</project>
