"""Runs Spark on Tarn's Iceberg endpoint, and fails if a result is wrong.

Usage: spark_queries.py JAR URI TOKEN READER_TOKEN HIVE_URI NAMESPACE FOLDER

JAR is Iceberg's Spark runtime. Tarn has the catalogs `lake`, on an Iceberg REST server, and
`legacy`, on the metastore, and may read FOLDER. The reader may only select `lake`'s tables.
"""

import os
import sys
from pathlib import Path

from pyspark.sql import SparkSession

JAVA_OPTIONS = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData"


def start(jar: str, folder: Path, catalogs: dict[str, dict[str, str]]) -> SparkSession:
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    # It would name another Spark than the pinned one.
    os.environ.pop("SPARK_HOME", None)
    settings = {
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraClassPath": jar,
        "spark.driver.extraJavaOptions": f"{JAVA_OPTIONS} -Djava.io.tmpdir={folder}",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.warehouse.dir": str(folder / "spark-warehouse"),
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    }
    for name, options in catalogs.items():
        settings[f"spark.sql.catalog.{name}"] = "org.apache.iceberg.spark.SparkCatalog"
        for key, value in {**options, "cache-enabled": "false"}.items():
            settings[f"spark.sql.catalog.{name}.{key}"] = value
    return SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()


def expect(spark: SparkSession, query: str, *expected: tuple[object, ...]) -> None:
    found = [tuple(row) for row in spark.sql(query).collect()]
    assert found == list(expected), f"{query}: {found}"


def expect_refusal(spark: SparkSession, statement: str, words: str) -> None:
    try:
        spark.sql(statement).collect()
    except Exception as error:
        assert words in str(error), f"{statement}: {error}"
    else:
        raise AssertionError(f"{statement} was not refused")


def use_lake(spark: SparkSession, namespace: str) -> None:
    orders = f"lake.{namespace}.orders"
    spark.sql(f"CREATE NAMESPACE lake.{namespace}")
    spark.sql(f"CREATE TABLE {orders} USING iceberg AS SELECT 1 AS id, 'eu' AS region, 10 AS total")
    spark.sql(f"INSERT INTO {orders} VALUES (2, 'eu', 5), (3, 'us', 7)")
    spark.sql(f"CREATE VIEW lake.{namespace}.big AS SELECT id FROM {orders} WHERE total > 6")
    expect(spark, f"SELECT id FROM lake.{namespace}.big ORDER BY id", (1,), (3,))
    expect(spark, f"SELECT count(*) FROM {orders}.snapshots", (2,))
    expect(spark, f"SHOW TABLES IN lake.{namespace}", (namespace, "orders", False))


def use_legacy(spark: SparkSession, namespace: str, folder: Path) -> None:
    """Spark writes straight to the metastore, and reads through Tarn."""
    spark.sql(f"CREATE NAMESPACE hms.{namespace} LOCATION 'file://{folder}/hive'")
    spark.sql(
        f"CREATE TABLE hms.{namespace}.regions USING iceberg "
        "TBLPROPERTIES ('write.metadata.compression-codec' = 'gzip') "
        "AS SELECT * FROM VALUES ('eu', 'Europe'), ('us', 'America') AS given(region, name)"
    )
    spark.sql(f"CREATE VIEW hms.{namespace}.answer AS SELECT 42 AS number")
    expect(spark, f"SELECT number FROM legacy.{namespace}.answer", (42,))
    expect(spark, f"SELECT count(*) FROM legacy.{namespace}.regions.snapshots", (1,))
    joined = (
        f"SELECT name, sum(total) FROM reader.{namespace}.orders "
        f"JOIN legacy.{namespace}.regions USING (region) GROUP BY name ORDER BY name"
    )
    expect(spark, joined, ("America", 7), ("Europe", 15))


def main() -> None:
    jar, uri, token, reader_token, hive_uri, namespace, folder = sys.argv[1:]
    tarn = {"type": "rest", "uri": uri, "token": token}
    catalogs = {
        "lake": {**tarn, "warehouse": "lake"},
        "reader": {**tarn, "warehouse": "lake", "token": reader_token},
        "legacy": {**tarn, "warehouse": "legacy"},
        "hms": {"type": "hive", "uri": hive_uri},
    }
    spark = start(jar, Path(folder), catalogs)
    try:
        use_lake(spark, namespace)
        use_legacy(spark, namespace, Path(folder))
        insert = f"INSERT INTO reader.{namespace}.orders VALUES (4, 'us', 1)"
        expect_refusal(spark, insert, "lacks MODIFY_TABLE")
    finally:
        spark.stop()


if __name__ == "__main__":
    main()
