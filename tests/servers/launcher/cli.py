"""The command line."""

import argparse
import os
import sys

from .errors import LaunchError
from .lifecycle import Stopped, raise_on_stop_signals, serve
from .servers import SERVERS
from .tools import NOT_IN_ALL, TOOLS


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Install and start real servers for tests.")
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument(
        "server",
        nargs="?",
        choices=list(SERVERS),
        help="start it, print one line of JSON, and stop it when stdin closes",
    )
    mode.add_argument(
        "--install",
        nargs="+",
        choices=["all", *SERVERS, *TOOLS],
        metavar="NAME",
        help="only install these servers or tools, or `all`",
    )
    mode.add_argument("--tool", choices=list(TOOLS), help="install a tool and print its path")
    return parser.parse_args()


def _install(names: list[str]) -> None:
    installers = {name: server.install for name, server in SERVERS.items()} | TOOLS
    for name, install in installers.items():
        if name in names or ("all" in names and name not in NOT_IN_ALL):
            install()


def main() -> int:
    arguments = _parse()
    # What root installs is run by `nobody`.
    os.umask(0o022)
    raise_on_stop_signals()
    try:
        if arguments.install:
            _install(arguments.install)
        elif arguments.tool:
            print(TOOLS[arguments.tool]())
        else:
            serve(arguments.server)
    except LaunchError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except Stopped:
        print("error: stopped by a signal", file=sys.stderr)
        return 1
    return 0
