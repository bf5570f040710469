<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>nivid</groupId>
    <artifactId>nivid-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>nivid-vesta</artifactId>
  <description>Vesta's embedded API and bean files, on Nivid</description>

  <dependencies>
    <dependency>
      <groupId>nivid</groupId>
      <artifactId>nivid</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- The application brings its own Spring. This one is Vesta's, and the oldest that works. -->
    <dependency>
      <groupId>org.springframework</groupId>
      <artifactId>spring-jdbc</artifactId>
      <version>4.1.6.RELEASE</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
      </resource>
      <resource>
        <directory>../../..</directory>
        <includes><include>LICENSE-*</include></includes>
        <targetPath>META-INF</targetPath>
      </resource>
    </resources>
  </build>
</project>
