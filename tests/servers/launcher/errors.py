"""Failures that are reported as a message, without a traceback."""


class LaunchError(Exception):
    """Something could not be installed or started."""


def tail(text: str, lines: int = 40) -> str:
    return "\n".join(text.splitlines()[-lines:])
