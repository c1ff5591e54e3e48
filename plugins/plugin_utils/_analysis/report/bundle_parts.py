"""One cluster's files in a support bundle."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime, timezone
from urllib.parse import quote

from ....module_utils._base.masking import without_control_characters
from ..hosts.world import Host, World

# A host's clock is measured through its connection, so a smaller offset may be an error of that.
_CERTAIN_OFFSET = 2


def bundle_parts(world: World) -> dict[str, str]:
    """The text of each file, by its path inside the cluster's folder."""
    parts = {"timeline.log": _timeline(world)}
    for name, diagnostics in world.diagnostics.items():
        folder = folder_name(name)
        parts[f"{folder}/settings.txt"] = _assignments(diagnostics.settings)
        if diagnostics.running and diagnostics.running != diagnostics.settings:
            parts[f"{folder}/settings-of-the-process.txt"] = _assignments(diagnostics.running)
        if diagnostics.metrics:
            parts[f"{folder}/metrics.txt"] = diagnostics.metrics
    return parts


def folder_name(name: str) -> str:
    """A name from the inventory can lead nowhere else when the archive is unpacked."""
    quoted = quote(name, safe="")
    return quoted.replace(".", "%2E") if quoted.startswith(".") else quoted


def _assignments(settings: Mapping[str, str]) -> str:
    return "".join(f"{without_control_characters(f'{key}={value}')}\n" for key, value in settings.items())


def _timeline(world: World) -> str:
    notes = []
    entries = []
    for host in world.hosts:
        diagnostics = world.diagnostics.get(host.name)
        if not diagnostics:
            notes.append(f"{host.name}: This host {host.absence}, so its log is missing.")
            continue
        if diagnostics.log_error:
            notes.append(f"{host.name}: {diagnostics.log_error}")
        offset = _offset_of(host)
        if offset:
            notes.append(
                f"{host.name}: Its clock is {offset:+.0f} s off. The times on the left are corrected for that."
            )
        entries += [(moment - offset, host.name, text) for moment, text in diagnostics.log]
    width = max(len(host.name) for host in world.hosts)
    entries.sort(key=lambda entry: entry[0])
    lines = [f"# {note}" for note in notes]
    lines += (f"{_with_milliseconds(moment)} {name.ljust(width)} {text}" for moment, name, text in entries)
    return "".join(f"{without_control_characters(line)}\n" for line in lines)


def _offset_of(host: Host) -> float:
    return host.clock_offset if abs(host.clock_offset) >= _CERTAIN_OFFSET else 0


def _with_milliseconds(moment: float) -> str:
    return datetime.fromtimestamp(moment, timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")
