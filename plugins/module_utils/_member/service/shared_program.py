"""The other services that run the same etcd binary. If it is replaced, they run the new one at their next start."""

from __future__ import annotations

import os

from ..._base.errors import QuorateError
from ..._base.outcome import Outcome
from ..._model.releases import NO_V2_STORE, panics_on_v2_requests, series_of, stops_on_the_way
from ..._model.services import unit_name
from ..._model.setup import Setup
from ..._model.versions import dotted, minor, parse_version
from ..._runtime.launch import load_launch
from ..config.call import find_call
from ..config.discover import describe, etcd_units
from ..config.service_state import read_service
from ..data.datadir import find_data
from ..host.known_settings import dropped_settings
from ..host.software import read_software, version_of
from .v2_requests import would_replay_v2_request
from .v2_store import v2_checker, v2_content


def check_sharers(setup: Setup, program: str, version: str) -> Outcome:
    """Refuse to put `program` in the place of this member's binary if another service could not start on it."""
    version = dotted(parse_version(version))
    warnings = []
    for sharer in _sharers(setup):
        refusal = _refusal(setup, sharer, program, version)
        if refusal:
            raise QuorateError(f"{unit_name(sharer.service)} also runs {os.path.realpath(setup.binary)}{refusal}")
        warnings.append(
            f"{unit_name(sharer.service)} runs the same binary. It is not restarted, and gets etcd {version} at its "
            f"next start. Run quorate.etcd.upgrade with etcd_service={sharer.service} next."
        )
    return Outcome(warnings=tuple(warnings))


def _sharers(setup: Setup) -> list[Setup]:
    """List the other services that run this binary now, or that are enabled and have data."""
    binary = os.path.realpath(setup.binary)
    found = []
    for unit in etcd_units():
        if unit.name != unit_name(setup.service) and os.path.realpath(find_call(load_launch(unit)).binary) == binary:
            found.append(describe(read_service(unit)))
    return [sharer for sharer in found if sharer.pid or (sharer.enabled and find_data(sharer).exists)]


def _refusal(setup: Setup, sharer: Setup, program: str, version: str) -> str:
    """The rest of the refusal's sentence, or an empty string."""
    software = read_software(sharer)
    present = software.running_version or software.version
    if parse_version(software.version) > parse_version(version):
        return (
            f", which is etcd {software.version} already, and must not get an older one unasked. Copy "
            f"/proc/{setup.pid}/exe into a folder of its own, have {setup.service} call that copy, and run again."
        )
    if panics_on_v2_requests(version) and would_replay_v2_request(find_data(sharer)):
        return (
            f", and etcd {version} would panic on the entries of etcd 3.5 in its log. Take etcd "
            f"{series_of(version).newest} or later."
        )
    if not present or minor(present) == minor(version):
        return ""
    stops = stops_on_the_way(present, version)
    if stops:
        return (
            f", and could not go from etcd {present} to {version} at its next start. First run quorate.etcd.upgrade "
            f"with etcd_service={sharer.service} and etcd_version={stops[0]}."
        )
    dropped = dropped_settings(sharer, program) if version_of(program) else []
    if dropped:
        places = ", ".join(f"{key} out of {sharer.origins[key].path}" for key in dropped)
        return f", and has settings that etcd {version} has dropped. Take {places}, and run again."
    checker = v2_checker(os.path.dirname(os.path.realpath(setup.binary)))
    if checker and minor(present) < NO_V2_STORE <= minor(version):
        found = v2_content(checker, find_data(sharer))
        if found:
            return (
                f", and `etcdutl check v2store` has {found} in its data, on which etcd {version} would exit. First "
                f"run quorate.etcd.upgrade with etcd_service={sharer.service}, which shows the way forward."
            )
    return ""
