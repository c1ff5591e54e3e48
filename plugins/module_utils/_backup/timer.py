"""The systemd timer that takes the scheduled backups, and the service that it starts."""

from __future__ import annotations

import calendar
import os
import re
import sys
import time
from contextlib import suppress

from .._base.command import run
from .._base.errors import QuorateError
from .._base.files import write_file
from .._base.folders import schedule_folder
from .._model.backups import Schedule, unit_of
from .._runtime.systemd import reload_units, set_enabled, systemctl, version

# The first with `systemd-analyze calendar`.
_OLDEST_SYSTEMD = 236
_HOW_TO_WRITE = (
    "Give a calendar expression such as `daily` or `*-*-* 00/6:00`, not a line of cron. `systemd-analyze calendar` "
    "shows what one means."
)
_SERVICE = """\
[Unit]
Description=Backup of etcd ({service})
After=network-online.target
Wants=network-online.target

[Service]
Type=oneshot
User=root
ExecStart={python} -I {program} {name}
SyslogIdentifier={unit}
Nice=10
IOSchedulingPriority=7
TimeoutStartSec=6h
"""
_TIMER = """\
[Unit]
Description=Schedule for the backups of etcd ({service})

[Timer]
OnCalendar={calendar}
AccuracySec=1s
Persistent={persistent}

[Install]
WantedBy=timers.target
"""


def program_path(service: str) -> str:
    return f"{schedule_folder(service)}/backup.pyz"


def next_due(expression: str) -> float:
    """When systemd would next run the timer. Raises if it rejects the expression, or never would."""
    done = run(["systemd-analyze", "calendar", "--", expression], check=False)
    if done.returncode and version() < _OLDEST_SYSTEMD:
        raise QuorateError(
            f"a schedule needs systemd {_OLDEST_SYSTEMD} or later, where this host has {version()}. Set "
            "etcd_backup_schedule=none, and run quorate.etcd.backup from a scheduler of your own."
        )
    if done.returncode:
        raise QuorateError(f"systemd rejects it ({(done.stderr.strip().splitlines() or [''])[0]}). {_HOW_TO_WRITE}")
    # The time in UTC follows the local one, unless the two are the same.
    found = re.findall(r"(?:Next elapse|\(in UTC\)): \S+ (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)", done.stdout)
    if not found:
        raise QuorateError(f"systemd says that this time never comes. {_HOW_TO_WRITE}")
    return calendar.timegm(time.strptime(found[-1], "%Y-%m-%d %H:%M:%S"))


def start_timer(service: str, schedule: Schedule) -> bool:
    """Whether that changed anything. A backup that is under way goes on."""
    unit = unit_of(service)
    words = {"python": sys.executable, "program": program_path(service), "name": service}
    texts = {
        "service": _SERVICE.format(service=service, unit=unit, **{key: _word(text) for key, text in words.items()}),
        # With several members, another one has taken the backup that this host slept through.
        "timer": _TIMER.format(
            service=service, calendar=schedule.calendar, persistent=str(len(schedule.takers) == 1).lower()
        ),
    }
    written = [write_file(_unit_file(unit, kind), text, mode=0o644) for kind, text in texts.items()]
    if not any(written) and timer_state(service)[0]:
        return False
    # This reloads the units too.
    set_enabled(f"{unit}.timer", True)
    systemctl("restart", "--", f"{unit}.timer")
    return True


def remove_timer(service: str) -> bool:
    unit = unit_of(service)
    files = [path for path in (_unit_file(unit, "timer"), _unit_file(unit, "service")) if os.path.lexists(path)]
    if not files:
        return False
    systemctl("disable", "--now", "--", f"{unit}.timer", check=False)
    for verb in ("stop", "reset-failed"):
        systemctl(verb, "--", f"{unit}.service", check=False)
    for path in (*files, f"/var/lib/systemd/timers/stamp-{unit}.timer"):
        with suppress(FileNotFoundError):
            os.unlink(path)
    reload_units()
    return True


def timer_state(service: str) -> tuple[bool, bool]:
    """Whether the timer will start a backup, also after a reboot, and whether one is under way."""
    unit = unit_of(service)
    shown = systemctl("show", "--property=ActiveState,UnitFileState", "--", f"{unit}.timer", f"{unit}.service")
    timer, _, work = (part.split() for part in shown.partition("\n\n"))
    waits = {"ActiveState=active", "UnitFileState=enabled"} <= set(timer) and "UnitFileState=static" in work
    return waits, "ActiveState=activating" in work


def _unit_file(unit: str, kind: str) -> str:
    return f"/etc/systemd/system/{unit}.{kind}"


def _word(text: str) -> str:
    """As one argument of ExecStart."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("$", "$$")
    return escaped if re.fullmatch(r"[\w@./-]+", escaped) else f'"{escaped}"'
