"""What the live etcd process was started with.

A process shows its flags and variables, but not the YAML that it read, nor which of its variables came from a
script. So just before an edit, a note under /run keeps what the files said while they were still the process's own.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence

from ..._base.files import read_optional, write_file
from ..._base.folders import RUN_FOLDER
from ..._base.process import Process, find_processes, read_process
from ..._formats.words import Word
from ..._model.settings.setting_keys import is_option, key_of
from ..._runtime.interface import Program
from ..._runtime.systemd import Unit
from .reading import Reading, flag_value, flags_by_key

_NOTE_VERSION = 1
_CONTAINER_RUNTIMES = ("", "docker.service", "containerd.service", "crio.service")
# scratch_etcd.py gives its certificate this name.
_SCRATCH_CERTIFICATE = "scratch.crt"


def find_process(unit: Unit, reading: Reading) -> Process | None:
    """The unit's etcd: its main process, a child of that, or the one in the container that it started."""
    if unit.state in ("inactive", "failed"):
        return None
    main = read_process(unit.main_pid) if unit.main_pid else None
    if main and not reading.call.script and reading.call.binary:
        binary = reading.call.binary
        if main.executable == os.path.realpath(binary) or main.argv[0] == binary:
            return main
    own = [process for process in find_processes("etcd") if process.unit == unit.name]
    if own or not (reading.call.script or reading.call.container):
        return next(iter(own), None)
    return find_in_container(reading.settings)


def find_in_container(settings: Mapping[str, str]) -> Process | None:
    """The etcd outside any unit of its own that has this name and peer address, or else the only one."""
    found = [process for process in find_processes("etcd") if process.unit in _CONTAINER_RUNTIMES]
    identity = {key: settings[key] for key in ("ETCD_NAME", "ETCD_LISTEN_PEER_URLS") if key in settings}
    matching = [process for process in found if identity.items() <= shown_by(process).items()] or found
    return matching[0] if len(matching) == 1 else None


def _with_flags(args: tuple[str, ...]) -> list[Process]:
    """Find a static pod's processes by name or peer URL, so that another pod's etcd is never taken for them."""
    wanted = {key_of(arg[2:].partition("=")[0]): arg.partition("=")[2] for arg in args}
    identity = {(key, wanted[key]) for key in ("ETCD_NAME", "ETCD_INITIAL_ADVERTISE_PEER_URLS") if key in wanted}
    in_containers = (process for process in find_processes("etcd") if process.unit in _CONTAINER_RUNTIMES)
    return [process for process in in_containers if identity & shown_by(process).items()]


ETCD = Program("etcd", _with_flags)


def flags_of(process: Process) -> dict[str, str]:
    return flags_in(process.argv)


def flags_in(argv: Sequence[str]) -> dict[str, str]:
    flags = flags_by_key(tuple(map(Word.of, argv[1:])))
    return {key: flag_value(own[-1]) for key, own in flags.items()}


def running_servers() -> list[Process]:
    """Every process of etcd on this host that is a member of some cluster, containers included."""
    return [process for process in find_processes("etcd") if is_server(process.argv, shown_by(process))]


def is_server(argv: Sequence[str], options: Mapping[str, str]) -> bool:
    """Proxies are no members, and neither is the scratch etcd of a drill or a restore."""
    if set(argv[1:2]) & {"gateway", "grpc-proxy"} or {"ETCD_VERSION", "ETCD_HELP", "ETCD_H"} & set(flags_in(argv)):
        return False
    is_scratch = os.path.basename(options.get("ETCD_CERT_FILE", "")) == _SCRATCH_CERTIFICATE
    return options.get("ETCD_PROXY", "off") == "off" and not is_scratch


def shown_by(process: Process) -> dict[str, str]:
    """The options in the process's variables and flags."""
    given = {**(process.environment or {}), **flags_of(process)}
    return {key: value for key, value in given.items() if is_option(key) and value}


def files_at_start(
    unit: Unit, process: Process, settings: dict[str, str], paths: Iterable[str]
) -> dict[str, str] | None:
    """What the files gave when the process started, `settings` being what they give now. None if that is unknown."""
    try:
        text = read_optional(_note_path(unit)) if os.access(_note_path(unit), os.R_OK) else ""
        note = json.loads(text or "{}")
        if (note["version"], note["invocation"]) == (_NOTE_VERSION, _invocation(unit, process)):
            return {str(key): str(value) for key, value in note["settings"].items()}
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    return None if any(map(process.is_older_than, paths)) else settings


def keep_note(unit: Unit, process: Process, settings: Mapping[str, str]) -> None:
    note = {"version": _NOTE_VERSION, "invocation": _invocation(unit, process), "settings": settings}
    write_file(_note_path(unit), json.dumps(note), mode=0o600)


def _note_path(unit: Unit) -> str:
    return f"{RUN_FOLDER}/{unit.name}.started.json"


def _invocation(unit: Unit, process: Process) -> str:
    # A script or a container engine may start etcd again within one invocation of the unit.
    return f"{unit.invocation}/{process.identity}"
