<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>nivid</groupId>
    <artifactId>nivid-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>nivid-shardingsphere</artifactId>
  <description>Nivid's IDs and shard plans in Apache ShardingSphere</description>

  <properties>
    <shardingsphere.version>5.5.2</shardingsphere.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>nivid</groupId>
      <artifactId>nivid</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.apache.shardingsphere</groupId>
      <artifactId>shardingsphere-sharding-api</artifactId>
      <version>${shardingsphere.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.shardingsphere</groupId>
      <artifactId>shardingsphere-infra-algorithm-key-generator-core</artifactId>
      <version>${shardingsphere.version}</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <id>tests</id>
      <dependencies>
        <dependency>
          <groupId>org.apache.shardingsphere</groupId>
          <artifactId>shardingsphere-jdbc</artifactId>
          <version>${shardingsphere.version}</version>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.mariadb.jdbc</groupId>
          <artifactId>mariadb-java-client</artifactId>
          <version>3.5.3</version>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
