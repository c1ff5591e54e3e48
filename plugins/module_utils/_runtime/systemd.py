"""Asking systemd about a service, and telling it what to do.

`launch.py` works out what a service would run from its files, and `systemd_unit.py` starts and stops it.
"""

from __future__ import annotations

import functools
import glob
import os
import re
from contextlib import suppress
from dataclasses import dataclass

from .._base.command import run, which
from .._model.services import unit_name

# In falling order of precedence.
UNIT_FOLDERS = (
    "/etc/systemd/system",
    "/run/systemd/system",
    "/usr/local/lib/systemd/system",
    "/lib/systemd/system",
    "/usr/lib/systemd/system",
)
_PROPERTIES = "Id,LoadState,ActiveState,UnitFileState,FragmentPath,DropInPaths,MainPID,InvocationID,NeedDaemonReload"


@dataclass(frozen=True)
class Unit:
    # The full name, such as etcd.service. An alias is resolved.
    name: str
    # The unit file. Empty when there is no such unit. For a masked one, the file that the mask hides.
    path: str = ""
    # In the order that they are read, those that systemd has not loaded yet included.
    drop_ins: tuple[str, ...] = ()
    # systemd's ActiveState
    state: str = "inactive"
    enabled: bool = False
    masked: bool = False
    main_pid: int = 0
    invocation: str = ""
    # The unit's files have changed since systemd read them.
    reload_owed: bool = False

    @property
    def exists(self) -> bool:
        return bool(self.path)

    @property
    def files(self) -> tuple[str, ...]:
        return (self.path, *self.drop_ins) if self.path else ()


def booted() -> bool:
    """Whether systemd manages this machine."""
    return os.path.isdir("/run/systemd/system") and bool(which("systemctl"))


def systemctl(*arguments: str, check: bool = True, timeout: float | None = 120) -> str:
    """Run systemctl and return its output."""
    return run(["systemctl", "--no-pager", "--no-ask-password", *arguments], check=check, timeout=timeout).stdout


def reload_units() -> None:
    systemctl("daemon-reload")


def remove_drop_in(path: str) -> None:
    """Remove the drop-in if it exists, and its folder if that is then empty."""
    if os.path.exists(path):
        os.unlink(path)
        with suppress(OSError):
            os.rmdir(os.path.dirname(path))
        reload_units()


def set_enabled(service: str, enabled: bool) -> None:
    systemctl("enable" if enabled else "disable", "--", service)


def is_active(unit: str) -> bool:
    return systemctl("is-active", unit, check=False).strip() == "active"


def show(service: str) -> Unit:
    """The service's state, from one call. Without systemd, no unit exists."""
    name = unit_name(service)
    if not booted():
        return Unit(name)
    lines = systemctl("show", f"--property={_PROPERTIES}", "--", name).splitlines()
    shown = {key: value for key, dummy, value in (line.partition("=") for line in lines)}
    name = shown.get("Id") or name
    loaded = shown.get("FragmentPath", "")
    loaded_drop_ins = re.findall(r"/.*?\.conf(?=\"? |\"?$)", shown.get("DropInPaths", "").replace("\\\\", "\\"))
    masked = shown.get("LoadState") == "masked"
    path = loaded if os.path.isfile(loaded) else ""
    if not path or path.startswith(UNIT_FOLDERS):
        path = unit_file(name) or path
    drop_ins = drop_ins_of(name, *loaded_drop_ins) if path else []
    # NeedDaemonReload misses a file in a folder that did not exist at the last reload.
    unseen = bool(path) and not masked and _real_files(path, *drop_ins) != _real_files(loaded, *loaded_drop_ins)
    return Unit(
        name=name,
        path=path,
        drop_ins=tuple(drop_ins),
        state=shown.get("ActiveState", "inactive"),
        enabled=shown.get("UnitFileState") == "enabled",
        masked=masked,
        main_pid=int(shown.get("MainPID") or 0),
        invocation=shown.get("InvocationID", ""),
        reload_owed=unseen or shown.get("NeedDaemonReload") == "yes",
    )


def unit_file(name: str) -> str:
    """The file on disk that defines the unit or its template, or an empty string."""
    paths = (os.path.join(folder, one) for one in _with_template(name) for folder in UNIT_FOLDERS)
    return next(filter(os.path.isfile, paths), "")


def drop_ins_of(name: str, *known: str) -> list[str]:
    """The unit's drop-ins on disk. Of two with one file name, the folder with precedence wins."""
    folders = (f"{folder}/{one}.d" for folder in UNIT_FOLDERS for one in _with_template(name))
    found = [path for folder in folders for path in glob.glob(f"{glob.escape(folder)}/*.conf")]
    by_name = {os.path.basename(path): path for path in reversed([*found, *filter(os.path.exists, known)])}
    return [by_name[one] for one in sorted(by_name)]


@functools.lru_cache(maxsize=None)
def version() -> int:
    """systemd's version, or 0 where it is not installed."""
    found = re.search(r"\d+", systemctl("--version", check=False)) if which("systemctl") else None
    return int(found.group()) if found else 0


def _real_files(*paths: str) -> set[str]:
    return {os.path.realpath(path) for path in paths if os.path.isfile(path)}


def _with_template(name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys((name, re.sub(r"@.*\.", "@.", name))))
