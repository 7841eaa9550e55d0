"""Runs one MongoDB command, given and answered in Extended JSON.

Usage: mongo_command.py URL DATABASE COMMAND
"""

import sys

from bson import json_util
from pymongo import MongoClient


def main() -> None:
    url, database, command = sys.argv[1:]
    with MongoClient(url) as client:
        print(json_util.dumps(client[database].command(json_util.loads(command))))


if __name__ == "__main__":
    main()
