"""The systemd timer that takes the scheduled backups, and the service that it starts."""

from __future__ import annotations

import calendar
import os
import re
import sys
import time
from contextlib import suppress
from typing import NamedTuple

from .._base.command import run
from .._base.errors import QuorateError
from .._base.files import read_optional, write_file
from .._base.folders import schedule_folder
from .._model.backups.backups import Schedule, unit_of
from .._runtime.systemd import reload_units, set_enabled, systemctl, version

# The first releases of systemd that have `systemd-analyze calendar`, and its option --base-time.
_OLDEST_SYSTEMD = 236
_HAS_BASE_TIME = 244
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
ExecStart=/bin/sh {launcher} {program} {name} {python}
SyslogIdentifier={unit}
Nice=10
IOSchedulingPriority=7
TimeoutStartSec=6h
"""
# An upgrade of the system may take away the Python that Ansible used, so the timer looks for one at each run.
_LAUNCHER = """\
# quorate.etcd starts its backup program with this. The arguments are that program, the service, and a Python.
for python in "$3" python3 /usr/libexec/platform-python /usr/local/bin/python3.* /usr/bin/python3.*; do
    if "$python" -I -c 'import ssl, sys; sys.exit(sys.version_info < (3, 8))' >/dev/null 2>&1; then
        exec "$python" -I "$1" "$2"
    fi
done
echo "<3>This host has no Python 3.8 or later. Install one." >&2
exit 1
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


class TimerState(NamedTuple):
    # The timer will start a backup, also after a reboot.
    waits: bool
    is_backing_up: bool
    # What systemd knows of the service's last run, if that failed.
    failure: str


def program_path(service: str) -> str:
    return f"{schedule_folder(service)}/backup.pyz"


def launcher_path(service: str) -> str:
    return f"{schedule_folder(service)}/backup.sh"


def due_after(expression: str, moment: float) -> float:
    """The first time after that moment at which the calendar asks for a backup. 0 where systemd cannot tell."""
    with suppress(QuorateError):
        if version() >= _HAS_BASE_TIME:
            return next_due(expression, f"--base-time=@{int(moment)}")
    return 0


def next_due(expression: str, *options: str) -> float:
    """When systemd would next run the timer. Raises if it rejects the expression, or never would."""
    done = run(["systemd-analyze", "calendar", *options, "--", expression], check=False)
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
    """Write and start the timer, and return whether anything changed. A running backup is not interrupted."""
    unit = unit_of(service)
    written = [write_file(launcher_path(service), _LAUNCHER, mode=0o600)]
    written += [write_file(path, text, mode=0o644) for path, text in _units(service, schedule).items()]
    if not any(written) and timer_state(service).waits:
        return False
    # This reloads the units too.
    set_enabled(f"{unit}.timer", True)
    systemctl("restart", "--", f"{unit}.timer")
    return True


def changed_file(service: str, schedule: Schedule) -> str:
    """The first file of the timer that is missing or not as it was written. Which Python it names does not count."""
    python = re.compile(r"(?m)^(ExecStart=.*backup\.pyz\"? \S+) .*$")
    for path, text in {launcher_path(service): _LAUNCHER, **_units(service, schedule)}.items():
        try:
            found = read_optional(path) or ""
        except QuorateError:
            # A masked unit, for one, is a link to /dev/null.
            return path
        if python.sub(r"\1", found) != python.sub(r"\1", text):
            return path
    return ""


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


def run_service(service: str) -> str:
    """Start the service as its timer does, and wait for its end. Returns why it failed, or an empty string."""
    unit = f"{unit_of(service)}.service"
    systemctl("reset-failed", "--", unit, check=False)
    systemctl("start", "--", unit, check=False, timeout=None)
    return timer_state(service).failure


def timer_state(service: str) -> TimerState:
    unit = unit_of(service)
    properties = "--property=ActiveState,UnitFileState,Result,ExecMainStatus"
    shown = systemctl("show", properties, "--", f"{unit}.timer", f"{unit}.service")
    timer_text, dummy, service_text = shown.partition("\n\n")
    timer = _properties(timer_text)
    work = _properties(service_text)
    is_set = timer.get("ActiveState") == "active" and timer.get("UnitFileState") == "enabled"
    failure = ""
    if work.get("ActiveState") == "failed":
        failure = (
            f"{unit}.service ended with {work.get('Result')} {work.get('ExecMainStatus')}. `journalctl -u {unit}` "
            "shows why."
        )
    return TimerState(
        waits=is_set and work.get("UnitFileState") == "static",
        is_backing_up=work.get("ActiveState") == "activating",
        failure=failure,
    )


def _properties(text: str) -> dict[str, str]:
    pairs = (line.partition("=") for line in text.splitlines())
    return {name: value for name, dummy, value in pairs}


def _units(service: str, schedule: Schedule) -> dict[str, str]:
    """The text of each unit, by its path."""
    unit = unit_of(service)
    words = {
        "launcher": _word(launcher_path(service)),
        "program": _word(program_path(service)),
        "name": _word(service),
        "python": _word(sys.executable),
    }
    # Only a single member makes up for a missed backup. With several, another member has taken it.
    persistent = str(len(schedule.takers) == 1).lower()
    return {
        _unit_file(unit, "service"): _SERVICE.format(service=service, unit=unit, **words),
        _unit_file(unit, "timer"): _TIMER.format(service=service, calendar=schedule.calendar, persistent=persistent),
    }


def _unit_file(unit: str, kind: str) -> str:
    return f"/etc/systemd/system/{unit}.{kind}"


def _word(text: str) -> str:
    """Quote the text as one argument of ExecStart."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%").replace("$", "$$")
    return escaped if re.fullmatch(r"[\w@./-]+", escaped) else f'"{escaped}"'
