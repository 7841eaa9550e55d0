"""Prints where this interpreter and pip's settings are. It runs unconfined, as the operator."""

import configparser
import json
import os
import sys
import sysconfig
from pathlib import Path
from urllib.parse import unquote, urlsplit

PATH_SETTINGS = ("cert", "client-cert", "constraint", "extra-index-url", "find-links", "index-url")


def installation() -> list[Path]:
    # Not the whole prefix, which may be a home or a project's folder.
    parts = ("bin", "lib", "lib64", "pyvenv.cfg", "share/zoneinfo", "ssl")
    paths = [Path(prefix, part) for prefix in {sys.prefix, sys.base_prefix} for part in parts]
    paths += [Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib", "platlib")]
    debian_site = Path(f"/etc/python{sysconfig.get_python_version()}")
    return [*paths, debian_site, Path(sys.executable)]


def pip_paths() -> list[Path]:
    """pip's configuration files, and the local files that its settings name."""
    home = Path(os.environ.get("HOME", "/"))
    folders = os.environ.get("XDG_CONFIG_DIRS", "/etc/xdg").split(":")
    folders.append(os.environ.get("XDG_CONFIG_HOME", str(home / ".config")))
    files = [Path(folder, "pip/pip.conf") for folder in folders]
    files += [Path("/etc/pip.conf"), home / ".pip/pip.conf"]
    files += [Path(os.environ.get("PIP_CONFIG_FILE", os.devnull))]

    values = [os.environ.get("PIP_" + key.upper().replace("-", "_"), "") for key in PATH_SETTINGS]
    for file in files:
        parser = configparser.RawConfigParser()
        try:
            parser.read(file)
        except (configparser.Error, UnicodeError):
            continue  # pip says what is wrong with it, if it is ever needed.
        for section in parser.values():
            values += [
                text for key, text in section.items() if key.replace("_", "-") in PATH_SETTINGS
            ]

    for word in " ".join(values).split():
        if word.startswith("file:"):
            files.append(Path(unquote(urlsplit(word).path)))
        elif word.startswith("~/"):
            files.append(home / word[2:])
        elif word.startswith("/"):
            files.append(Path(word))
    return [*files, Path(os.environ.get("NETRC", home / ".netrc"))]


if __name__ == "__main__":
    description = {
        "executable": sys.executable,
        "version": sys.version_info[:3],
        "installation": installation(),
        "pip_paths": pip_paths(),
    }
    print(json.dumps(description, default=str))
