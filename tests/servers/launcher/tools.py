"""Clients and linters. Each function installs its tool and returns the path to use it by."""

from collections.abc import Callable
from pathlib import Path

from . import spark
from .install import conda, debian, pypi
from .servers import SERVERS

TOOLS: dict[str, Callable[[], Path]] = {
    "buf": lambda: conda.install("buf", "buf=1.66.0") / "bin/buf",
    "grpcurl": lambda: conda.install("grpcurl", "grpcurl=1.9.3") / "bin/grpcurl",
    "shellcheck": lambda: conda.install("shellcheck", "shellcheck=0.11.0") / "bin/shellcheck",
    "promtool": lambda: debian.install("promtool", "prometheus") / "usr/bin/promtool",
    "psql": lambda: SERVERS["postgres"].install() / "bin/psql",
    "ruff": lambda: pypi.install("lint") / "bin/ruff",
    "mypy": lambda: pypi.install("lint") / "bin/mypy",
    "python": lambda: pypi.install("clients") / "bin/python",
    "pymongo": lambda: pypi.install("pymongo") / "bin/python",
    "gravitino": lambda: pypi.install("gravitino") / "bin/python",
    "spark": lambda: pypi.install("spark") / "bin/python",
    "spark-iceberg": spark.iceberg_runtime,
    "mcp": lambda: pypi.install("mcp") / "bin/python",
    "otlp": lambda: pypi.install("otlp") / "bin/python",
    "tofu": lambda: conda.install("opentofu", "opentofu=1.11.5") / "bin/tofu",
    "helm": lambda: conda.install("helm", "kubernetes-helm=4.2.0") / "bin/helm",
    "kubectl": lambda: SERVERS["kubernetes"].install() / "bin/kubectl",
    "compose": lambda: conda.install("compose", "docker-compose=5.5.1") / "bin/docker-compose",
    "traefik": lambda: conda.install("traefik", "traefik=3.7.1") / "bin/traefik",
    "pytest": lambda: pypi.install("pytest") / "bin/pytest",
    "python-client": lambda: pypi.install("python-client") / "bin/python",
    "datahub": lambda: pypi.install("datahub", "krb5=1.22.2") / "bin/datahub",
}

# Large, and needed only by benchmarks or by a test that is run on request.
NOT_IN_ALL = {"datahub", "model"}
