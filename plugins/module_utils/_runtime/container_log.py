"""Reading the newest lines of a container's log. kubelet gives each start a file: 0.log, 1.log and so on."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress
from datetime import datetime

from .starts import LINES, Line, Start, has_enough_lines

# How many bytes are read from the end. Each is tried only if the one before was not enough.
_SIZES = (1 << 18, 1 << 21, 1 << 24)
_TIME = re.compile(r"([-\d]+T[:\d]+)(\.\d+)?(Z|[+-]\d\d:\d\d)")
# The tag of a line that the container runtime has cut, and that goes on in the next one.
_PARTIAL = "P"


def read_start(path: str, since: float, wanted: int = LINES) -> Start:
    lines: list[Line] = []
    with suppress(OSError), open(path, "rb") as file:
        length = os.path.getsize(path)
        for size in _SIZES:
            file.seek(max(length - size, 0))
            lines = _parse(file.read(size).decode(errors="replace"))
            if size >= length or has_enough_lines((line.text for line in lines), wanted):
                break
    return Start(tuple(line for line in lines if line.time >= since), os.path.basename(path) != "0.log")


def _parse(content: str) -> list[Line]:
    lines = []
    text_so_far = ""
    for record in content.split("\n"):
        # The first and the last record may be incomplete.
        with suppress(ValueError, KeyError):
            line, is_whole = _parse_docker(record) if record.startswith("{") else _parse_cri(record)
            text_so_far += line.text
            if is_whole:
                lines.append(Line(line.time, text_so_far))
                text_so_far = ""
    return lines


def _parse_cri(record: str) -> tuple[Line, bool]:
    time, dummy, tag, text = record.split(" ", 3)
    return Line(_seconds(time), text), tag != _PARTIAL


def _parse_docker(record: str) -> tuple[Line, bool]:
    fields = json.loads(record)
    return Line(_seconds(fields["time"]), fields["log"].rstrip("\n")), fields["log"].endswith("\n")


def _seconds(time: str) -> float:
    """Before Python 3.11, fromisoformat takes neither nanoseconds nor Z."""
    found = _TIME.fullmatch(time)
    if not found:
        raise ValueError(time)
    whole, fraction, zone = found.groups()
    return datetime.fromisoformat(whole + zone.replace("Z", "+00:00")).timestamp() + float(fraction or 0)
