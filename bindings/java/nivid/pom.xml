<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>nivid</groupId>
    <artifactId>nivid-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>nivid</artifactId>
  <description>Nivid's engine inside the JVM</description>

  <properties>
    <!-- A folder for each platform, which scripts/package fills. -->
    <nivid.libraries>${project.basedir}/../../../target/native</nivid.libraries>
  </properties>

  <build>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
        <filtering>true</filtering>
      </resource>
      <resource>
        <directory>${nivid.libraries}</directory>
        <targetPath>nivid/native</targetPath>
      </resource>
      <resource>
        <directory>../../..</directory>
        <includes><include>LICENSE-*</include></includes>
        <targetPath>META-INF</targetPath>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifestEntries>
              <Main-Class>nivid.Main</Main-Class>
              <Automatic-Module-Name>nivid</Automatic-Module-Name>
              <Enable-Native-Access>ALL-UNNAMED</Enable-Native-Access>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>tests</id>
      <dependencies>
        <dependency>
          <groupId>org.slf4j</groupId>
          <artifactId>slf4j-jdk14</artifactId>
          <version>2.0.18</version>
          <scope>test</scope>
        </dependency>
      </dependencies>
    </profile>
  </profiles>
</project>
