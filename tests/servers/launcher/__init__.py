"""The code behind serve.py."""

from pathlib import Path

# tests/servers, which holds the poms, Java sources and requirement lists.
SOURCES = Path(__file__).resolve().parent.parent
