"""Java command lines."""

from collections.abc import Mapping
from pathlib import Path

from .commands import require

OPTIONS = [
    "-Xms64m",
    "-Xmx1g",
    "-XX:+UseSerialGC",
    "-XX:+ExitOnOutOfMemoryError",
    "-XX:-UsePerfData",
    "-Djava.net.preferIPv4Stack=true",
    # Native libraries are unpacked there, and a killed JVM would not delete them.
    "-Djava.io.tmpdir=.",
]


def command(
    home: Path, main: str, properties: Mapping[str, object], quick: bool = True
) -> list[str]:
    """`quick` gives up the optimizing compiler, which a short run never pays back."""
    return [
        require("java", "this server needs Java 17"),
        *OPTIONS,
        *(["-XX:TieredStopAtLevel=1"] if quick else []),
        *(f"-D{key}={value}" for key, value in properties.items()),
        "-cp",
        f"{home}/classes:{home}/lib/*",
        main,
    ]


def log_level(level: str) -> dict[str, str]:
    return {"org.slf4j.simpleLogger.defaultLogLevel": level}
