"""Phrases that findings, refusals and plans share."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import datetime, timezone

from ...module_utils._model.backups import Backup


def listed(names: Iterable[str]) -> str:
    *most, last = list(names) or [""]
    return f"{', '.join(most)} and {last}" if most else last


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def duration(seconds: float) -> str:
    units = (("day", 86400), ("hour", 3600))
    unit, length = next((pair for pair in units if seconds >= 2 * pair[1]), ("minute", 60))
    return counted(max(int(seconds // length), 0), unit)


def in_utc(moment: float) -> str:
    return datetime.fromtimestamp(moment, timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")


def in_bytes(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"


def backup_figures(backup: Backup, now: float) -> str:
    keys = "" if backup.keys is None else f", {counted(backup.keys, 'key')}"
    return f"{duration(now - backup.taken)} old, revision {backup.revision}{keys}"
