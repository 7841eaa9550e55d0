"""What the Dockerfile says of the image, since no engine is there to build it."""

import json
import shlex

from chart import ROOT


def instructions(keyword):
    """What follows each use of `keyword` in the last stage."""
    stage = (ROOT / "Dockerfile").read_text().replace("\\\n", " ").rsplit("\nFROM ", 1)[1]
    lines = (line.partition(" ") for line in stage.splitlines())
    return [rest for first, _, rest in lines if first == keyword]


def variables():
    return dict(pair.split("=", 1) for line in instructions("ENV") for pair in shlex.split(line))


def command():
    [line] = instructions("CMD")
    return json.loads(line)
