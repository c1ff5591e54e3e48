"""The job `rotate_ca`: a first run after which both CAs are trusted, and a second that drops the old one."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from .....module_utils._model.operations.member import StartMember, StopMember, WaitUntilHealthy
from .....module_utils._model.record import Rotation, RotationPhase
from ...._analysis.advice.advice import command
from ...._analysis.advice.rotation_advice import can_be_cancelled
from ...._analysis.advice.tls_advice import cancel_command, finish_command
from ...._analysis.core import pki
from ...._analysis.core.refusal import DOWNTIME_CONSENT, Refusal, RefusalCode
from ...._analysis.core.wording import listed
from ...._analysis.hosts.apiserver_lists import has_main_clusters_files
from ...._analysis.hosts.placement import Placement
from ...._analysis.hosts.world import Host, World
from ...._analysis.tls import trust
from ...._analysis.tls.apiserver_trust import client_faults, lacks_trust
from ...._analysis.unfinished import is_replacing_expired_ca
from ...certificates import certificates
from ...clients import apiservers, shared_ca
from ...core import signing
from ...core.guards import INCOMPLETE, require_every_member, require_observable, require_quorum, require_sound
from ...core.steps import Draft, Plan, require
from ...declaration.job import Job
from ...joiner.kubeadm import require_own_ca
from ...roll import rolling
from . import ca_files
from .ca_files import new_ca_of


def plan(world: World, placement: Placement) -> Plan:
    require_observable(world)
    require_own_ca(world)
    options = world.options
    rotation = placement.record.unfinished_rotation
    if not options.abandon and is_replacing_expired_ca(world, placement):
        return _replace_expired(world, placement)
    if options.abandon and not rotation:
        nothing = f"{options.group}: No rotation is under way, so there is nothing to cancel."
        return Plan(warnings=() if world.taken else (nothing,))
    require_sound(world, placement, *INCOMPLETE)
    # A member that missed a phase would be locked out.
    require_every_member(placement)
    if not all(trust.trusted_files(placed.host) for placed in placement.members):
        enable = command("enable_tls", world)
        raise Refusal(
            f"{options.group}: The members trust no CA, so there is none to rotate. To turn TLS on, run {enable}.",
            code=RefusalCode.UNSUPPORTED,
        )
    draft = Draft(world, placement.cluster, placement.record)
    if not rotation:
        return _with_no_rotation(draft, placement)
    if options.abandon:
        return _cancel(draft, placement, rotation)
    if rotation.phase != RotationPhase.CANCELLING:
        _require_same_ca(world, placement, rotation)
    next_steps = _WHEN_ASKED_TO_FINISH if options.rotate_ca_finish else _OTHERWISE
    return next_steps[rotation.phase](draft, placement, rotation)


def _with_no_rotation(draft: Draft, placement: Placement) -> Plan:
    if not draft.world.options.rotate_ca_finish:
        rotation = _begin(draft, placement)
        return _spread(draft, placement, rotation) if rotation else draft.plan()
    if not placement.record.rotation:
        return _refuse_to_finish_early(draft, placement, None)
    # An earlier run has finished it.
    return draft.plan()


def _refuse_to_finish_early(draft: Draft, placement: Placement, rotation: Rotation | None) -> Plan:
    world = draft.world
    raise Refusal(
        f"{world.options.group}: The members do not all trust a new CA yet. First run {command('rotate_ca', world)}.",
        code=RefusalCode.UNFINISHED_WORK,
    )


def _refuse_to_finish_a_cancelled_one(draft: Draft, placement: Placement, rotation: Rotation) -> Plan:
    """Going on with the cancellation would end with exit 0, and with the old CA still in use."""
    cancel = cancel_command("rotate_ca", draft.world, placement)
    raise Refusal(
        f"{draft.world.options.group}: The rotation is being cancelled, so it cannot be finished. First end the "
        f"cancellation with {cancel}. Then begin a new rotation.",
        code=RefusalCode.UNFINISHED_WORK,
    )


def _refuse_to_go_back(draft: Draft, placement: Placement, rotation: Rotation) -> Plan:
    finish = finish_command("rotate_ca", draft.world, placement)
    raise Refusal(
        f"{draft.world.options.group}: The old CA is being dropped. Run {finish}.", code=RefusalCode.UNFINISHED_WORK
    )


def _move_api_servers(draft: Draft, placement: Placement, rotation: Rotation) -> Plan:
    world = draft.world
    apiservers.follow(draft, placement, apiservers.using(draft, placement), with_tls=True)
    draft.warn(
        f"{world.options.group}: Both CAs are trusted. Give every other client the files of "
        f"{command('export', world)}, then run {finish_command('rotate_ca', world, placement)}."
    )
    return draft.plan()


def _require_same_ca(world: World, placement: Placement, rotation: Rotation) -> None:
    """The inventory may well still hold the old CA."""
    given = trust.first_of(world.options.ca_cert)
    new = pki.read_all(rotation.new)[0]
    if given and given != new and given.fingerprint not in rotation.old:
        way = "Finish it first."
        if can_be_cancelled(rotation):
            cancel = cancel_command("rotate_ca", world, placement)
            way = f"To use the other, first cancel this rotation with {cancel}."
        raise Refusal(
            f"{world.options.group}: A rotation to the CA {new.common_name} is under way, and etcd_ca_cert holds "
            f"another, {given.common_name}. {way}",
            code=RefusalCode.BAD_INPUT,
        )


def _begin(draft: Draft, placement: Placement) -> Rotation | None:
    world = draft.world
    old = set()
    chains = []
    for placed in placement.members:
        pems = placed.host.node.certificates.pems
        for leaf in trust.member_leaves(placed.host, placed.member.peer_urls):
            if not leaf.is_client_only:
                chains.append(pems.get(leaf.cert_file, ""))
                old.add(pki.issuer_of(chains[-1], pems.get(leaf.ca_file, "")))
    issuers = [ca for ca in old if ca]
    given = trust.first_of(world.options.ca_cert)
    if given and (issuers == [given] or all(pki.issuer_of(chain, given.pem) for chain in chains)):
        draft.warn(f"{world.options.group}: The cluster uses etcd_ca_cert already. To rotate, give the new CA there.")
        return None
    given = given or shared_ca.ca_for_rotation(world, placement)
    halves = {half for placed in placement.members for half in placed.host.node.certificates.public_keys.values()}
    on_hosts = any(ca.public_key in halves for ca in issuers)
    may_generate = on_hosts or world.options.tls == "generate"
    if world.options.tls == "provided" or not (given or may_generate):
        raise Refusal(
            f"{world.options.group}: This cluster's CA is kept elsewhere. Give the new one in etcd_ca_cert and "
            "etcd_ca_key, or set etcd_tls=generate for one that is kept on the members.",
            code=RefusalCode.BAD_INPUT,
        )
    if given:
        signing.require_valid(world, given)
    # Where only some hosts were trusted with the old key, no other gets the new one.
    fresh = world.fresh_ca_kept if on_hosts and not all(ca.spreads for ca in issuers) else world.fresh_ca
    going = {*issuers, *_left_over_cas(placement)}
    return Rotation(tuple(sorted(ca.fingerprint for ca in going if ca != given)), given.pem if given else fresh)


def _left_over_cas(placement: Placement) -> list[pki.Certificate]:
    """A generated CA that has signed nothing in the members' settings is left from an earlier rotation."""
    chains = [chain for placed in placement.members for chain in trust.own_chains(placed)]
    files = (text for placed in placement.members for text in trust.trusted_files(placed.host).values())
    generated = (ca for text in files for ca in pki.read_all(text) if ca.is_generated)
    return [ca for ca in generated if not any(pki.issuer_of(chain, ca.pem) for chain in chains)]


def _spread(draft: Draft, placement: Placement, rotation: Rotation) -> Plan:
    ca_files.note_new_ca(draft, placement, rotation)
    files = ca_files.with_ca(placement, pki.read_all(rotation.new)[0])
    ca_files.roll_trust(draft, placement, files, " to trust both CAs")
    _note_phase(draft, placement, rotation, RotationPhase.TRUSTED)
    return draft.plan(more=True)


def _finish(draft: Draft, placement: Placement, rotation: Rotation) -> Plan:
    world = draft.world
    new, dummy = new_ca_of(draft, rotation)
    for server in world.servers:
        require(server)
    servers = apiservers.using(draft, placement)
    shared_ca.require_ready_to_finish(placement, servers, rotation)
    if rotation.phase == RotationPhase.TRUSTED:
        late = [server.name for server in servers if _is_on_old_ca(world, placement, server)]
        if late:
            raise Refusal(
                f"{listed(late)}: This API server is not on the new CA yet. First run {command('rotate_ca', world)}.",
                code=RefusalCode.UNFINISHED_WORK,
            )
    rotation = _note_phase(draft, placement, rotation, RotationPhase.FINISHING)
    certificates.renew(draft, placement, only_from=new)
    files = ca_files.with_ca_alone(placement, new, rotation.old)
    ca_files.roll_trust(draft, placement, files, " to trust the new CA alone")
    ca_files.move_keys(draft, placement, rotation)
    if servers and any(files.values()):
        # An API server may read one of these files too.
        return draft.plan(more=True)
    apiservers.follow(draft, replace(placement, record=draft.record), servers, with_tls=True)
    _note_phase(draft, placement, rotation, RotationPhase.FINISHED)
    return draft.plan()


def _cancel(draft: Draft, placement: Placement, rotation: Rotation) -> Plan:
    """Members and API servers go back to certificates from the old CA, and then the new one is no longer trusted."""
    world = draft.world
    group = world.options.group
    new = pki.read_all(rotation.new)[0]
    if not can_be_cancelled(rotation):
        finish = finish_command("rotate_ca", world, placement)
        raise Refusal(
            f"{group}: The rotation can no longer be cancelled, as the old CA is being dropped. Run {finish}.",
            code=RefusalCode.UNFINISHED_WORK,
        )
    for server in world.servers:
        require(server)
    servers = apiservers.using(draft, placement)
    moved = [server.name for server in servers if pki.issuer_of(server.apiserver.cert_pem, new.pem)]
    moved += [
        placed.host.name
        for placed in placement.members
        if any(pki.issuer_of(chain, new.pem) for chain in trust.own_chains(placed))
    ]
    rotation = _note_phase(draft, placement, rotation, RotationPhase.CANCELLING)
    placement = replace(placement, record=draft.record)
    if moved and not trust.find_signer(trust.client_bundle(placement), world, placement):
        raise Refusal(
            f"{listed(dict.fromkeys(moved))}: A certificate here is from the new CA already, and no member has the old "
            "CA's key to issue another. Give the old CA in etcd_ca_cert and etcd_ca_key, or finish the rotation.",
            code=RefusalCode.ACCESS_AT_RISK,
        )
    certificates.renew(draft, placement, never_from=new)
    apiservers.follow(draft, placement, servers, with_tls=True)
    files = ca_files.without_ca(placement, new)
    ca_files.roll_trust(draft, placement, files, " to trust the old CA alone")
    if servers and any(files.values()):
        return draft.plan(more=True)
    draft.change_record(rotation=None)
    draft.add(
        "Note on {hosts} that the rotation is cancelled",
        [(one.host, draft.recording(one.host)) for one in placement.members],
    )
    draft.warn(
        f"{group}: The rotation is cancelled. A client that was given a certificate from the new CA needs its old one."
    )
    return draft.plan()


def _replace_expired(world: World, placement: Placement) -> Plan:
    """No member trusts another once it has restarted, so all get the new CA and restart at once."""
    require_sound(world, placement)
    group = world.options.group
    draft = Draft(world, placement.cluster, placement.record, clientless=True)
    rotation = placement.record.rotation
    if rotation and rotation.phase != RotationPhase.REPLACING:
        # An ordinary rotation cannot go on under an expired CA, so this one takes its place.
        rotation = None
    for host in world.hosts:
        if not placement.removal_of(host):
            require(host)
    if not rotation and not world.options.allow_downtime:
        rotate = command("rotate_ca", world, etcd_allow_downtime="true")
        raise Refusal(
            f"{group}: The CA has expired, so all members must restart at once. Accept that pause with {rotate}.",
            code=RefusalCode.DOWNTIME,
            consent=DOWNTIME_CONSENT,
        )
    for placed in placement.members:
        rolling.check_restartable(placed.host)
    rotation = rotation or _begin(draft, placement)
    if not rotation:
        raise Refusal(f"{group}: etcd_ca_cert has expired. Give a CA that is valid.", code=RefusalCode.BAD_INPUT)
    rotation = replace(rotation, phase=RotationPhase.REPLACING)
    new, dummy = new_ca_of(draft, rotation)
    ca_files.note_new_ca(draft, placement, rotation)
    ca_files.write_at_once(draft, placement, ca_files.with_ca(placement, new), "Add the new CA to the files of {hosts}")
    if draft.steps:
        return draft.plan(more=True)
    certificates.renew(draft, placement, only_from=new)
    files = ca_files.with_ca_alone(placement, new, rotation.old)
    ca_files.write_at_once(draft, placement, files, "Drop the expired CA from the files of {hosts}")
    ca_files.move_keys(draft, placement, rotation)
    changed = ca_files.owing_restart(placement, files)
    if changed:
        draft.add(
            "Restart {hosts} at once, with the new CA", [(one.host, [StopMember(), StartMember()]) for one in changed]
        )
        draft.add("Wait until {hosts} can serve", [(one.host, [WaitUntilHealthy(one.member.id)]) for one in changed])
    if draft.steps:
        return draft.plan(more=True)
    require_quorum(world, placement)
    apiservers.follow(draft, placement, apiservers.using(draft, placement), with_tls=True)
    _note_phase(draft, placement, rotation, RotationPhase.FINISHED)
    draft.warn(f"{group}: The cluster has a new CA. Give every other client the files of {command('export', world)}.")
    return draft.plan()


def _is_on_old_ca(world: World, placement: Placement, server: Host) -> bool:
    if has_main_clusters_files(server, placement):
        # It may never have trusted this cluster's old CA. require_ready_to_finish has judged it.
        return False
    faulty = lacks_trust(placement, server) or client_faults(world, placement, server)
    return bool(faulty) or server.apiserver.restart_owed


def _note_phase(draft: Draft, placement: Placement, rotation: Rotation, phase: RotationPhase) -> Rotation:
    rotation = replace(rotation, phase=phase)
    draft.change_record(rotation=rotation)
    work = [(placed.host, draft.recording(placed.host)) for placed in placement.members]
    draft.add(f"Note on {{hosts}} that the rotation is {phase.value}", work)
    return rotation


# What a run does in each phase of an unfinished rotation. The replacement of an expired CA never gets here.
_WHEN_ASKED_TO_FINISH: dict[RotationPhase, Callable[[Draft, Placement, Rotation], Plan]] = {
    RotationPhase.SPREADING: _refuse_to_finish_early,
    RotationPhase.TRUSTED: _finish,
    RotationPhase.FINISHING: _finish,
    RotationPhase.CANCELLING: _refuse_to_finish_a_cancelled_one,
}
_OTHERWISE: dict[RotationPhase, Callable[[Draft, Placement, Rotation], Plan]] = {
    RotationPhase.SPREADING: _spread,
    RotationPhase.TRUSTED: _move_api_servers,
    RotationPhase.FINISHING: _refuse_to_go_back,
    RotationPhase.CANCELLING: _cancel,
}

JOB = Job(plan, details=("certificates",))
