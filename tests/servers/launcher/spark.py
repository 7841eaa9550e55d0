"""What Spark needs besides pyspark."""

from pathlib import Path

from .install import maven


def iceberg_runtime() -> Path:
    """Returns the jar that gives Spark Iceberg's catalogs and tables."""
    [jar] = (maven.install("spark") / "lib").glob("iceberg-spark-runtime-*.jar")
    return jar
