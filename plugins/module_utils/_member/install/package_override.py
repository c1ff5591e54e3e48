"""A drop-in with which a package's unit runs the archive's etcd.

No package manager touches the drop-in or the program, so none can bring the old etcd back under newer data.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress

from ..._base.errors import QuorateError
from ..._base.files import read_optional, write_file
from ..._model.services import unit_name
from ..._model.setup import Setup
from ..._runtime.launch import load_launch
from ..._runtime.systemd import reload_units, remove_drop_in, show
from . import archive

_DROP_IN = """\
# quorate.etcd has upgraded this member from etcd's archive. Change its command here.
# Keep this file while the package's etcd is another version than the archive's: it must not open the data.
# The package's etcd: {packaged}
[Service]
ExecStart=
ExecStart={command}
"""


def folder_for(service: str) -> str:
    """Choose the usual folder, unless that could overwrite somebody's program or make two clusters share one."""
    taken = any(os.path.lexists(f"{archive.FOLDER}/{program}") for program in archive.PROGRAMS)
    return f"/usr/local/lib/quorate-etcd/{service}/bin" if taken or service != "etcd" else archive.FOLDER


def require_possible(setup: Setup) -> None:
    _command(setup, f"{folder_for(setup.service)}/etcd")


def leave_package(setup: Setup, program: str) -> str:
    """Put the staged programs in place, and have the unit run them. Returns the drop-in's path."""
    path = _path(setup.service)
    archive.swap_in(program)
    write_file(path, _DROP_IN.format(packaged=setup.binary, command=_command(setup, program)), mode=0o644)
    reload_units()
    return path


def return_to_package(service: str, program: str) -> None:
    remove(service)
    for name in archive.PROGRAMS:
        with suppress(FileNotFoundError):
            os.unlink(f"{os.path.dirname(program)}/{name}")


def remove(service: str) -> None:
    remove_drop_in(_path(service))


def packaged_program(service: str) -> str:
    """What the unit would run without the drop-in. Empty where it has none."""
    found = re.search(r"(?m)^# The package's etcd: (.+)", read_optional(_path(service)) or "")
    return found.group(1) if found else ""


def _command(setup: Setup, program: str) -> str:
    """The unit's command as it is written, with the other program."""
    *dummy, written = load_launch(show(setup.service)).service.texts("ExecStart")
    command, count = re.subn(rf"(?<![\w/.]){re.escape(setup.binary)}(?![\w/.-])", lambda dummy: program, written.value)
    own_name = os.path.basename(_path(setup.service))
    overridden = written.path in setup.drop_ins and os.path.basename(written.path) >= own_name
    if not count or overridden:
        raise QuorateError(
            f"The new etcd comes from an archive, which must not overwrite the package's {setup.binary}, and "
            f"{written.place} cannot be made to run another. Copy {setup.binary} to {program}, have the service "
            "call that copy, and run again."
        )
    return command


def _path(service: str) -> str:
    return f"/etc/systemd/system/{unit_name(service)}.d/zz-quorate-archive.conf"
