"""Finding how etcd is set up on this host. Nothing here writes."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from ..._base.architecture import keep_architecture
from ..._base.errors import QuorateError
from ..._base.folders import MANIFEST_FOLDER, PARKED_SUFFIX
from ..._base.masking import printable
from ..._base.process import Process
from ..._model.findings import Problem
from ..._model.releases import REFUSES_FLAG_AND_VARIABLE
from ..._model.services import short_name
from ..._model.settings.setting_values import without_secrets
from ..._model.setup import Setup
from ..._model.versions import parse_version
from ..._runtime.launch import Launch, load_launch, units_running
from ..._runtime.systemd import Unit, show
from ..host.software import version_of
from .call import Call, find_call
from .dependents import etcds_stopped_with
from .problems import file_problems
from .reading import Reading, working_directory
from .running import running_servers
from .service_state import ServiceState, read_service

STATIC_POD = f"{MANIFEST_FOLDER}/etcd.yaml"
_STOPPED_POD = f"{MANIFEST_FOLDER}{PARKED_SUFFIX}/etcd.yaml"


def discover(service: str = "", config_file: str = "", data_dir: str = "") -> Setup:
    """The set-up of that service or, with none named, of the host's one etcd. Secrets in it are masked."""
    unit = find_unit(service)
    if is_static_pod(service, unit):
        from .static_pod import read_static_pod

        return read_static_pod(STATIC_POD)
    setup = describe(read_service(unit, checked_path(config_file)))
    others = [process for process in running_servers() if process.pid != setup.pid]
    if others and setup.pid:
        setup = replace(setup, stopped_along=etcds_stopped_with(unit.name, others))
    # The usual case needs no further look: the unit is set up as a member, and is the only etcd here.
    if not others and setup.exists and setup.settings.get("ETCD_INITIAL_CLUSTER"):
        return setup
    from .unmanaged import member_among

    return member_among(_without_unit(others), setup, bool(service), data_dir)


def is_program_of_its_unit(process: Process) -> bool:
    """A process under containerd.service, ssh.service or supervisor.service is not that service's program."""
    if not process.unit:
        return False
    unit = show(process.unit)
    return unit.exists and ("etcd" in unit.name or unit.main_pid == process.pid)


def _without_unit(processes: Sequence[Process]) -> list[Process]:
    """Those that neither a unit nor kubeadm runs. A container that a unit starts is outside the unit's cgroup."""
    loose = [process for process in processes if not is_program_of_its_unit(process)]
    if not loose:
        return []
    managed = set()
    # Trouble with another service's files is no reason to stop.
    for unit in (*etcd_units(), *_container_units()):
        with suppress(QuorateError):
            process = read_service(unit).process
            managed.add(process.pid if process else 0)
    if os.path.isfile(STATIC_POD):
        from .static_pod import read_static_pod

        with suppress(QuorateError):
            managed.add(read_static_pod(STATIC_POD).pid)
    return [process for process in loose if process.pid not in managed]


def find_unit(service: str) -> Unit:
    unit = show(service or "etcd")
    if service or unit.exists:
        return unit
    units = etcd_units() or _container_units()
    if len(units) > 1:
        names = ", ".join(short_name(one.name) for one in units)
        raise QuorateError(
            f"Several services run etcd here: {names}. Name one in `etcd_service` (for a module, in `service`)."
        )
    return units[0] if units else unit


def etcd_units() -> list[Unit]:
    units = (show(name) for name in units_running("etcd", _calls_etcd))
    return [unit for unit in units if unit.exists and find_call(load_launch(unit)).is_server]


def _container_units() -> list[Unit]:
    """Services in use that are named for etcd and keep some container running. Their process tells the settings."""

    def accept(launch: Launch) -> bool:
        return find_call(launch).opaque_container and launch.service.last("Type") != "oneshot"

    units = (show(name) for name in units_running("etcd", accept) if "etcd" in name)
    in_use = (unit for unit in units if unit.exists and (unit.enabled or unit.state == "active"))
    return [
        unit
        for unit in in_use
        if not re.search(r"backup|export|proxy|gateway|defrag", unit.name) and accept(load_launch(unit))
    ]


def is_static_pod(service: str, unit: Unit) -> bool:
    """Whether this host's etcd is kubeadm's. A unit beside it counts if it was named, runs, or starts at boot."""
    in_use = unit.enabled or unit.state not in ("inactive", "failed")
    named = service and (short_name(unit.name) != "etcd" or unit.exists)
    return not named and not in_use and any(map(os.path.isfile, (STATIC_POD, _STOPPED_POD)))


def checked_path(path: str) -> str:
    is_valid = path.startswith("/") and path.isprintable() and path == path.strip()
    if path and not is_valid:
        raise QuorateError(f"{path!r} is not an absolute path. Give one such as /etc/etcd/etcd.conf.")
    return path


def describe(found: ServiceState) -> Setup:
    unit = found.unit
    reading = found.reading
    settings = found.settings
    call = reading.call
    keep_architecture({**reading.other_variables, **settings})
    seen_binary = found.process.executable if found.process and found.process.unit == unit.name else ""
    return Setup(
        service=short_name(unit.name),
        unit_file=unit.path,
        binary="" if call.container else call.binary or seen_binary,
        user=reading.launch.service.last("User") if reading.launch else "",
        working_directory=working_directory(reading.launch),
        config_file=found.named_file or reading.config_file,
        config_is_yaml=reading.yaml is not None,
        files=found.files,
        settings=_shown(settings),
        origins={key: found.origin(key) for key in settings},
        problems=problems_of(reading),
        enabled=unit.enabled,
        state=unit.state,
        pid=found.process.pid if found.process else 0,
        running=_shown(found.running),
        restart_keys=found.restart_keys,
        drop_ins=unit.drop_ins,
        masked=unit.masked,
        reload_owed=unit.reload_owed,
        wrapper=_wrapper_of(call),
        doubled_keys=reading.doubled_keys,
        variables=_shown(reading.other_variables),
        unit_directives=reading.own_directives,
    )


def _wrapper_of(call: Call) -> str:
    if call.container or call.opaque_container:
        return "container"
    return "script" if call.script else ""


def problems_of(reading: Reading) -> tuple[Problem, ...]:
    own = reading.launch.env_files if reading.launch else ()
    # A script reads its files as a shell does, so systemd's rules apply only to the unit's own files.
    files = own if reading.call.script and not reading.call.container else reading.env_files
    return (*(problem for file in files for problem in file_problems(file)), *_flag_and_variable_problems(reading))


def _calls_etcd(launch: Launch) -> bool:
    call = find_call(launch)
    return call.found and all(word.value not in ("--version", "--help") for word in call.arguments)


def _shown(settings: Mapping[str, str]) -> dict[str, str]:
    return {printable(key): without_secrets(key, value) for key, value in settings.items()}


def _flag_and_variable_problems(reading: Reading) -> Iterator[Problem]:
    """The RPM's unit gives three options both ways, which is no fault while its etcd is 3.3."""
    tolerated: frozenset[str] = frozenset()
    if reading.handed_on and parse_version(version_of(reading.call.binary)) < REFUSES_FLAG_AND_VARIABLE:
        tolerated = reading.handed_on
    for key in reading.doubled_keys:
        if key not in tolerated:
            flag = reading.flags[key][-1]
            yield Problem(
                "flag-and-variable",
                f"{key} is set in {reading.variables[key].place}, and as --{flag.name} in {flag.words[0].text.place}. "
                "etcd 3.4 and later refuse to start with both.",
                "Remove the flag." if key in reading.handed_on else "Remove one of the two. The flag is what counts.",
            )
