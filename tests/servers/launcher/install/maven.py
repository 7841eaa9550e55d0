"""Jars from Maven Central, and our own Java that starts them."""

from pathlib import Path
from xml.etree import ElementTree

from .. import SOURCES
from ..commands import require, run
from . import cache

COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


def version(name: str) -> str:
    """Each pom has the version of the server that it fetches."""
    return ElementTree.parse(SOURCES / "java" / name / "pom.xml").findtext("version", "")


def install(name: str, shared: str | None = None) -> Path:
    """Resolves java/NAME/pom.xml into lib/, and compiles java/NAME and java/SHARED to classes/."""
    pom = SOURCES / "java" / name / "pom.xml"
    sources = sorted(pom.parent.glob("*.java"))
    if shared:
        sources += sorted((SOURCES / "java" / shared).glob("*.java"))

    def build(home: Path) -> None:
        require("java", f"{name} needs Java 17")
        mvn = require("mvn", f"Maven is needed to install {name}")
        options = [f"-Dmaven.repo.local={cache.root()}/maven", f"-DoutputDirectory={home}/lib"]
        # Maven does not lock its local repository.
        with cache.lock("maven"):
            run([mvn, "--batch-mode", "--quiet", "--file", pom, *options, COPY])
        if sources:
            javac = require("javac", f"{name} needs a JDK 17, not only a runtime")
            paths = ["-cp", f"{home}/lib/*", "-d", f"{home}/classes"]
            run([javac, "--release", "17", "-proc:none", *paths, *sources])

    return cache.entry(name, "".join(path.read_text() for path in [pom, *sources]), build)
