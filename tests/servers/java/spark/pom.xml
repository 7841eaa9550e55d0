<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>tarn.test</groupId>
  <artifactId>spark</artifactId>
  <version>1.10.1</version>
  <packaging>pom</packaging>

  <dependencies>
    <!-- One jar that holds all of Iceberg, for the Spark of requirements/spark.txt. -->
    <dependency>
      <groupId>org.apache.iceberg</groupId>
      <artifactId>iceberg-spark-runtime-4.0_2.13</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>
</project>
