"""Reading the newest messages of a service, and of systemd about it, from the journal."""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from .._base.command import run, which
from .._model.services import unit_name
from . import systemd
from .starts import LINES, Line, Start, has_enough_lines

# How many entries are asked for. Each is tried only if the one before was not enough.
_COUNTS = (100, 800, 6400, 51200)
_FIELDS = "MESSAGE,MESSAGE_ID,INVOCATION_ID,_SYSTEMD_INVOCATION_ID,_SYSTEMD_UNIT"
_FIRST_SYSTEMD_WITH_OUTPUT_FIELDS = 236
# The MESSAGE_ID of systemd's "Starting ...".
_STARTING = "7d4958e842da4a758f6c1cdc7b36dcc5"
_RESTART = re.compile(r"\.service:? .*(Scheduled restart job|scheduling restart)")


@dataclass(frozen=True)
class Entry:
    line: Line
    boot: str
    # The ID that systemd gives to each start of a service. Before systemd 232 there is none.
    invocation: str
    announces_start: bool


def read_starts(service: str, since: float, lines: int = LINES) -> list[Start]:
    """The newest starts, oldest first, with what they have logged since that time. Empty if none can be read."""
    if not which("journalctl"):
        return []
    run(["journalctl", "--sync"], check=False)
    for count in _COUNTS:
        newest = _newest_entries(unit_name(service), count)
        recent = list(itertools.takewhile(lambda entry: entry.line.time >= since, reversed(newest)))
        if len(recent) < count or has_enough_lines((entry.line.text for entry in recent), lines):
            break
    return divide(reversed(recent))


def _newest_entries(unit: str, count: int) -> list[Entry]:
    # Together with --since, --lines gives the oldest lines in some versions of systemd and the newest in others.
    options = [f"--unit={unit}", f"--lines={count}", "--output=json"]
    if systemd.version() >= _FIRST_SYSTEMD_WITH_OUTPUT_FIELDS:
        options.append(f"--output-fields={_FIELDS}")
    output = run(["journalctl", "--no-pager", "--quiet", "--all", *options], check=False).stdout
    entries = []
    for text in output.split("\n"):
        with suppress(ValueError):
            entries.append(parse_entry(json.loads(text), unit))
    return entries


def parse_entry(fields: Mapping[str, Any], unit: str) -> Entry:
    invocation = fields.get("INVOCATION_ID", "")
    # A message about a core dump comes from another service, and carries the invocation ID of that service.
    if fields.get("_SYSTEMD_UNIT") == unit:
        invocation = fields.get("_SYSTEMD_INVOCATION_ID", invocation)
    return Entry(
        Line(int(fields.get("__REALTIME_TIMESTAMP", 0)) / 1e6, _text_of(fields.get("MESSAGE"))),
        str(fields.get("_BOOT_ID", "")),
        str(invocation),
        fields.get("MESSAGE_ID") == _STARTING,
    )


def _text_of(message: object) -> str:
    """journalctl gives a message that is not printable as a list of its bytes."""
    if isinstance(message, list) and all(isinstance(byte, int) for byte in message):
        return bytes(message).decode(errors="replace")
    return str(message or "")


def divide(entries: Iterable[Entry]) -> list[Start]:
    groups: list[list[Entry]] = []
    by_invocation: dict[str, list[Entry]] = {}
    for entry in entries:
        if entry.invocation in by_invocation:
            # The last lines of a process can reach the journal after systemd has announced the next start.
            by_invocation[entry.invocation].append(entry)
        elif entry.invocation:
            groups.append([entry])
            by_invocation[entry.invocation] = groups[-1]
        elif not groups or entry.announces_start or entry.boot != groups[-1][0].boot:
            groups.append([entry])
        else:
            groups[-1].append(entry)
    return [
        Start(tuple(entry.line for entry in group), _is_restart(previous, group))
        for previous, group in zip([[], *groups], groups)
    ]


def _is_restart(previous: list[Entry], group: list[Entry]) -> bool:
    return any(entry.boot == group[0].boot and _RESTART.search(entry.line.text) for entry in previous)
