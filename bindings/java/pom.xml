<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>nivid</groupId>
  <artifactId>nivid-parent</artifactId>
  <version>0.1.0</version>
  <packaging>pom</packaging>
  <description>Unique IDs that never repeat, inside the JVM</description>

  <licenses>
    <license><name>MIT OR Apache-2.0</name></license>
  </licenses>

  <modules>
    <module>nivid</module>
    <module>shardingsphere</module>
    <module>spring-boot-starter</module>
  </modules>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>8</maven.compiler.release>
    <junit.version>5.14.5</junit.version>
  </properties>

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
          <showWarnings>true</showWarnings>
          <failOnWarning>true</failOnWarning>
          <parameters>true</parameters>
          <compilerArgs>
            <!-- Those left out are about the JDK's age and the libraries' jars, not our code. -->
            <arg>-Xlint:all,-options,-path,-processing,-classfile</arg>
          </compilerArgs>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.5.4</version>
        <!-- bindings/tests runs them, beside the servers that they need. -->
        <executions>
          <execution><id>default-test</id><phase>none</phase></execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <version>3.4.2</version>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>tests</id>
      <modules>
        <module>tests/boot-2</module>
        <module>tests/boot-3</module>
        <module>tests/boot-4</module>
        <module>tests/boot-bare</module>
        <module>tests/boot-shared</module>
      </modules>
      <dependencyManagement>
        <dependencies>
          <dependency>
            <groupId>org.junit</groupId>
            <artifactId>junit-bom</artifactId>
            <version>${junit.version}</version>
            <type>pom</type>
            <scope>import</scope>
          </dependency>
        </dependencies>
      </dependencyManagement>
      <dependencies>
        <dependency>
          <groupId>org.junit.jupiter</groupId>
          <artifactId>junit-jupiter</artifactId>
          <scope>test</scope>
        </dependency>
        <dependency>
          <groupId>org.junit.platform</groupId>
          <artifactId>junit-platform-console</artifactId>
          <scope>test</scope>
        </dependency>
      </dependencies>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <version>3.8.1</version>
            <executions>
              <execution>
                <id>class-path</id>
                <phase>package</phase>
                <goals><goal>build-classpath</goal></goals>
                <configuration>
                  <outputFile>${project.build.directory}/classpath.txt</outputFile>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
