"""Lets a tap's script read tables, through the server that started it."""

import json
from http.client import HTTPConnection, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

ROUTE = "/api/v1/query/sql"

_url = ""


def connect(url: str, token: str, metalake: str) -> dict[str, str]:
    """Returns the script's variables, without their prefix.

    From now on `urllib` and `requests` send the token to the server's host and port, and no other.
    """
    global _url
    _url = url
    if not url:
        return {}
    parts = urlsplit(url)
    host, port = parts.hostname or "", parts.port or (443 if parts.scheme == "https" else 80)
    end_headers = HTTPConnection.endheaders

    def with_token(self: HTTPConnection, *args: Any, **options: Any) -> None:
        if (self.host.strip("[]").lower(), self.port) == (host, port):
            self.putheader("x-api-key", token)
        end_headers(self, *args, **options)

    HTTPConnection.endheaders = with_token  # type: ignore[method-assign]
    return {
        "PLATFORM_URL": url,
        "PLATFORM_HOST": f"[{host}]" if ":" in host else host,
        "PLATFORM_PORT": str(port),
        "PLATFORM_TOKEN": token,
        "METALAKE": metalake,
        "POSTGRES_DATABASE": metalake,
    }


def sql(query: str) -> list[dict[str, Any]]:
    """The rows of a query, which runs with the rights of the tap's owner."""
    if not _url:
        raise RuntimeError("the server does not know its own URL; start it with --advertise-url")
    parts = urlsplit(_url)
    connection = (HTTPSConnection if parts.scheme == "https" else HTTPConnection)(parts.netloc)
    try:
        body = json.dumps({"sql": query}).encode()
        connection.request("POST", parts.path + ROUTE, body, {"content-type": "application/json"})
        reply = connection.getresponse()
        data = reply.read()
    except OSError as error:
        message = f"cannot reach the server at {_url}: {error}; see its --advertise-url"
        raise RuntimeError(message) from None
    finally:
        connection.close()
    if not reply.getheader("content-type", "").startswith("application/json"):
        raise RuntimeError(f"{_url} answered a query with {reply.status} {reply.reason}")
    answer = json.loads(data)
    if "error" in answer:
        kind = PermissionError if reply.status in (401, 403) else RuntimeError
        raise kind(answer["error"]["message"])
    if answer["truncated"]:
        raise RuntimeError(f"the query has over {answer['count']} rows, the server's limit")
    rows: list[dict[str, Any]] = answer["results"]
    return rows
