"""Runs statements with PyMySQL, and prints the last one's rows as JSON lists of text.

Usage: mysql_client.py HOST PORT USER PASSWORD STATEMENT...
"""

import json
import sys

import pymysql


def main() -> None:
    host, port, user, password, *statements = sys.argv[1:]
    # MariaDB shows a binary default as raw bytes, which are not UTF-8.
    connection = pymysql.connect(
        host=host, port=int(port), user=user, password=password, autocommit=True, use_unicode=False
    )
    with connection, connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
        print(json.dumps([[as_text(value) for value in row] for row in cursor.fetchall()]))


def as_text(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return "NULL" if value is None else str(value)


if __name__ == "__main__":
    main()
