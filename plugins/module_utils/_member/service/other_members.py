"""Looking at the other etcds on this host: those of other units, in pods and containers, and started by hand."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import replace

from ..._base.errors import QuorateError
from ..._base.process import Process, read_process
from ..._etcd_api.health.survey import survey
from ..._model.connection import Connection
from ..._model.other_members import OtherMember
from ..._model.setup import Setup
from ..._runtime.systemd import show
from ..config.discover import describe, is_program_of_its_unit
from ..config.process_setup import setup_of_process
from ..config.running import running_servers
from ..config.service_state import read_service
from ..data.datadir import find_data
from ..host.software import read_software
from .local_member import LocalMember, peer_urls_of


def find_other_members(local: LocalMember, own: Setup) -> tuple[OtherMember, ...]:
    """Only running etcds are listed, because a stopped one cannot be interrupted."""
    # This run's login and client certificate are for its own cluster, and no other may get them.
    given = Connection(endpoints=(), timeout=local.given.timeout, patient=local.given.patient)
    anonymous = LocalMember(given=given)
    found = []
    for process in running_servers():
        if process.pid == own.pid:
            continue
        other = _look_at(anonymous, process, os.path.dirname(own.binary))
        if other.cluster or read_process(process.pid):
            found.append(other)
    return tuple(found)


def _look_at(local: LocalMember, process: Process, tools: str) -> OtherMember:
    other = OtherMember(f"as process {process.pid}")
    try:
        setup = setup_of_process(process)
        other = _with_unit(OtherMember(setup.unmanaged), process)
        data = find_data(setup)
        connection = replace(local.connection(setup), tools=tools)
        cluster = survey(connection, peer_urls=peer_urls_of(setup))
    except QuorateError as error:
        return replace(other, error=str(error))
    if not data.member_id:
        return replace(other, error=f"its data in {setup.settings['ETCD_DATA_DIR']} does not say which member it is")
    if cluster.id != data.cluster_id or not cluster.member(data.member_id):
        return replace(other, error=f"the cluster {cluster.id} answers at its URLs, and it is no member of that")
    return replace(other, member_id=data.member_id, cluster=cluster)


def _with_unit(other: OtherMember, process: Process) -> OtherMember:
    if not is_program_of_its_unit(process):
        return other
    other = replace(other, where=f"in {process.unit}")
    with suppress(QuorateError):
        setup = describe(read_service(show(process.unit)))
        return replace(other, service=setup.service, installed_version=read_software(setup).version)
    return other
