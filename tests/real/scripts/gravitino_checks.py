"""What the scripts for Gravitino's Python client share."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager

from gravitino import GravitinoAdminClient, GravitinoClient
from gravitino.auth.basic_auth_provider import BasicAuthProvider


def expect(given: object, expected: object) -> None:
    if given != expected:
        raise AssertionError(f"expected {expected!r}, got {given!r}")


@contextmanager
def raises(expected: type[Exception], saying: str = "") -> Iterator[None]:
    """The class must be this very one: clients fall back on its parents."""
    try:
        yield
    except Exception as error:
        if type(error) is not expected or saying not in str(error):
            raise
    else:
        raise AssertionError(f"expected {expected.__name__}")


def new_name() -> str:
    return f"gravitino_{uuid.uuid4().hex[:12]}"


def administrator(url: str, token: str) -> GravitinoAdminClient:
    return GravitinoAdminClient(url, auth_data_provider=BasicAuthProvider("anyone", token))


@contextmanager
def in_new_metalake(url: str, token: str) -> Iterator[GravitinoClient]:
    """Gives a client that sends a bearer token, so that both ways to sign in are used."""
    admin, name = administrator(url, token), new_name()
    admin.create_metalake(name, "", {})
    try:
        yield GravitinoClient(url, name, request_headers={"Authorization": f"Bearer {token}"})
    finally:
        admin.drop_metalake(name, force=True)
