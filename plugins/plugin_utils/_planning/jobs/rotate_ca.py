"""The job `rotate_ca`: a first run after which both CAs are trusted, and a second that drops the old one."""

from __future__ import annotations

from dataclasses import replace

from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.controller import CopyCaKey
from ....module_utils._model.operations.tls import WriteCertificates
from ....module_utils._model.record import Rotation
from ....module_utils._model.tls_files import ca_key_files
from ..._analysis import pki, trust
from ..._analysis.pki import Certificate
from ..._analysis.placement import Placement
from ..._analysis.wording import command, listed
from ..._analysis.world import Host, Refusal, World
from .. import apiservers, certificates, rolling, signing
from ..guards import INCOMPLETE, require_every_member, require_observable, require_sound
from ..job import Job
from ..steps import Draft, Plan, require


def plan(world: World, placement: Placement) -> Plan:
    require_observable(world)
    require_sound(world, placement, *INCOMPLETE)
    group, rotation = world.options.group, placement.record.rotation
    # A member that missed a phase would be locked out.
    require_every_member(placement)
    if not all(trust.trusted_files(placed.host) for placed in placement.members):
        raise Refusal(f"{group}: The members trust no CA, so there is none to rotate.")
    draft = Draft(world, placement.cluster, placement.record)
    under_way = rotation if rotation and rotation.phase != "finished" else None
    if world.options.rotate_ca_finish:
        if not rotation or rotation.phase == "spreading":
            raise Refusal(
                f"{group}: The members do not all trust a new CA yet. First run {command('rotate_ca', world)}."
            )
        return _finish(draft, placement, under_way) if under_way else draft.plan()
    if under_way and under_way.phase == "finishing":
        raise Refusal(
            f"{group}: The old CA is being dropped. Run {command('rotate_ca', world, etcd_rotate_ca_finish='true')}."
        )
    if under_way and under_way.phase == "trusted":
        apiservers.follow(draft, placement, apiservers.using(draft, placement), with_tls=True)
        draft.warn(
            f"{group}: Both CAs are trusted. Give every other client the files of {command('export', world)}, then run "
            f"{command('rotate_ca', world, etcd_rotate_ca_finish='true')}."
        )
        return draft.plan()
    begun = under_way or _begin(draft, placement)
    return _spread(draft, placement, begun) if begun else draft.plan()


def _begin(draft: Draft, placement: Placement) -> Rotation | None:
    world, old = draft.world, set()
    for placed in placement.members:
        pems = placed.host.node.certificates.pems
        for leaf in trust.member_leaves(placed.host, placed.member.peer_urls):
            old.add(pki.issuer_of(pems.get(leaf.cert_file, ""), pems.get(leaf.ca_file, "")))
    issuers = [ca for ca in old if ca]
    given = trust.first_of(world.options.ca_cert)
    if given and issuers == [given]:
        draft.warn(f"{world.options.group}: The cluster uses etcd_ca_cert already. To rotate, give the new CA there.")
        return None
    on_hosts = any(
        ca.public_key in host.node.certificates.public_keys.values() for ca in issuers for host in world.seen
    )
    if world.options.tls == "provided" or not (given or on_hosts or world.options.tls == "generate"):
        raise Refusal(
            f"{world.options.group}: This cluster's CA is kept elsewhere. Give the new one in etcd_ca_cert and "
            "etcd_ca_key, or set etcd_tls=generate for one that is kept on the members."
        )
    return Rotation(
        tuple(sorted(ca.fingerprint for ca in issuers if ca != given)), given.pem if given else world.fresh_ca
    )


def _spread(draft: Draft, placement: Placement, rotation: Rotation) -> Plan:
    new, signer = _new_ca(draft, rotation)
    draft.change_record(rotation=rotation)
    work, changed = [], []
    for placed in placement.members:
        host, files = placed.host, trust.trusted_files(placed.host)
        bundles = {
            path: pki.bundle_of([*pki.read_all(text), new])
            for path, text in files.items()
            if new not in pki.read_all(text)
        }
        lacks_key = not signer.is_users and new.public_key not in host.node.certificates.public_keys.values()
        keys = [CopyCaKey(ca=new.pem, path=ca_key_files(path)[2]) for path in files if lacks_key]
        signing.borrow(draft, [signer] if keys else [])
        # The key goes first and the record next, so that whichever host an interrupted run reached can lead the next.
        work.append((host, [*keys, *draft.recording(host), *_writing(bundles)]))
        changed += [placed] if bundles or _owes_restart(host) else []
    draft.add("Add the new CA to the files of {hosts}", work)
    rolling.restart(draft, placement, changed, " to trust both CAs")
    _note_phase(draft, placement, rotation, "trusted")
    return draft.plan(more=True)


def _finish(draft: Draft, placement: Placement, rotation: Rotation) -> Plan:
    world = draft.world
    new, signer = _new_ca(draft, rotation)
    for server in world.servers:
        require(server)
    servers = apiservers.using(draft, placement)
    if rotation.phase == "trusted":
        late = [server.name for server in servers if _is_on_old_ca(world, placement, server)]
        if late:
            raise Refusal(
                f"{listed(late)}: This API server is not on the new CA yet. First run {command('rotate_ca', world)}."
            )
    rotation = _note_phase(draft, placement, rotation, "finishing")
    certificates.renew(draft, placement, only_from=new)
    work, changed = [], []
    for placed in placement.members:
        host = placed.host
        kept = {
            path: pki.bundle_of([new, *(ca for ca in pki.read_all(text) if ca.fingerprint not in rotation.old)])
            for path, text in trust.trusted_files(host).items()
        }
        bundles = {path: text for path, text in kept.items() if text != host.node.certificates.pems.get(path)}
        keys = _key_moves(host, new)
        signing.borrow(draft, [signer] if keys else [])
        work.append((host, [*_writing(bundles), *keys]))
        changed += [placed] if bundles or _owes_restart(host) else []
    draft.add("Drop the old CA from the files of {hosts}", work)
    rolling.restart(draft, placement, changed, " to trust the new CA alone")
    apiservers.follow(draft, replace(placement, record=draft.record), servers, with_tls=True)
    _note_phase(draft, placement, rotation, "finished")
    return draft.plan()


def _owes_restart(host: Host) -> bool:
    return host.node.certificates.trust_changed or not host.node.setup.pid


def _is_on_old_ca(world: World, placement: Placement, server: Host) -> bool:
    faulty = apiservers.lacks_trust(placement, server) or apiservers.client_faults(world, placement, server)
    return bool(faulty) or server.apiserver.restart_owed


def _new_ca(draft: Draft, rotation: Rotation) -> tuple[Certificate, trust.Signer]:
    new = pki.read_all(rotation.new)[0]
    signer = trust.signer_for(new, draft.world)
    if not signer:
        raise Refusal(
            f"{draft.world.options.group}: The rotation under way is to the CA {new.common_name}, whose key no member "
            "has. Give that CA in etcd_ca_cert and etcd_ca_key."
        )
    return new, signer


def _note_phase(draft: Draft, placement: Placement, rotation: Rotation, phase: str) -> Rotation:
    rotation = replace(rotation, phase=phase)
    draft.change_record(rotation=rotation)
    work = [(placed.host, draft.recording(placed.host)) for placed in placement.members]
    draft.add(f"Note on {{hosts}} that the rotation is {phase}", work)
    return rotation


def _key_moves(host: Host, new: Certificate) -> list[Operation]:
    places = (ca_key_files(path) for path in trust.trusted_files(host))
    waiting = [files for files in places if host.node.certificates.public_keys.get(files[2]) == new.public_key]
    return [CopyCaKey(ca=new.pem, path=files[0], drop=files[2]) for files in waiting]


def _writing(bundles: dict[str, str]) -> list[Operation]:
    return [WriteCertificates(files=bundles)] if bundles else []


JOB = Job(plan)
