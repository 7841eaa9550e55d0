#!/usr/bin/env python3
"""Installs and starts real servers for Tarn's tests. See README.md."""

import sys

from launcher.cli import main

if __name__ == "__main__":
    sys.exit(main())
