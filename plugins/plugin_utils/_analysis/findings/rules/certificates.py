"""What is wrong with a member's certificates."""

from __future__ import annotations

from collections.abc import Iterator

from .....module_utils._model.findings import ERROR, WARNING, Finding
from .....module_utils._model.record import RotationPhase
from .....module_utils._model.settings.tls_files import REPLACED
from ...advice.advice import Advice, command, run
from ...advice.rotation_advice import to_go_on_rotating
from ...core import pki
from ...core.wording import listed
from ...hosts.kubeadm import ROTATION
from ...hosts.placement import PlacedMember, Placement
from ...hosts.setups import is_stacked
from ...hosts.world import World
from ...tls import trust


def of_certificates(world: World, placement: Placement, placed: PlacedMember) -> Iterator[Finding]:
    host = placed.host
    pems = host.node.certificates.pems
    group = world.options.group
    by_hand = Advice(f"It is kubeadm's CA, and must be replaced. {ROTATION}")
    for ca in trust.expired_cas(world, placed):
        cause = f"The CA {ca.common_name} expired on {pki.day_of(ca.not_after)}, so no new connection works."
        rotate = command("rotate_ca", world, etcd_allow_downtime="true")
        remedy = (
            f"{rotate} gives all members a new CA at once. They restart together, and clients need new certificates."
        )
        yield Finding(ERROR, "ca-expired", group, cause, by_hand.remedy if is_stacked(host) else remedy)
    for leaf in trust.member_leaves(host, placed.member.peer_urls):
        chain = pems.get(leaf.cert_file, "")
        bundle = pems.get(leaf.ca_file, "")
        advice = run("cluster", world)
        if not trust.find_signer(bundle, world, placement):
            advice = Advice(f"Replace it, or run {command('cluster', world)} with etcd_ca_cert and etcd_ca_key.")
        elif chain and not pki.issuer_of(chain, bundle):
            advice = Advice(
                f"It is from another CA, so it is not renewed. Replace it, or move it away and run "
                f"{command('cluster', world)}, which issues one from the cluster's CA."
            )
        wrong = trust.leaf_faults(host, leaf, bundle if leaf.is_peer else "", world.now)
        certificate = trust.first_of(chain)
        issuer = pki.issuer_of(chain, bundle)
        if wrong:
            is_harmless = placed.member.healthy and not trust.fatal_faults(host, leaf, world.now)
            severity = WARNING if is_harmless or leaf.is_for_etcdctl else ERROR
            yield Finding(severity, "certificate", host.name, f"{leaf.cert_file} {listed(wrong)}.", *advice)
        elif issuer and issuer.not_after > world.now and trust.is_due(issuer.pem, None, world):
            cause = f"The CA expires on {pki.day_of(issuer.not_after)}."
            advice = by_hand if is_stacked(host) else to_go_on_rotating(world, placement)
            severity = trust.severity_of_expiry(issuer.not_after, world.now, is_ca=True)
            yield Finding(severity, "ca-expiry", group, cause, *advice)
        elif certificate and trust.is_due(chain, None, world):
            cause = f"{leaf.cert_file} expires on {pki.day_of(certificate.not_after)}."
            severity = WARNING if leaf.is_for_etcdctl else trust.severity_of_expiry(certificate.not_after, world.now)
            yield Finding(severity, "certificate-expiry", host.name, cause, *advice)


def of_other_certificates(world: World, placement: Placement, placed: PlacedMember) -> Iterator[Finding]:
    """Client certificates in the member's folders that no setting names, and that this collection so cannot renew."""
    host = placed.host
    beside = host.node.certificates.beside
    rotation = placement.record.rotation
    trusted = [ca for text in trust.trusted_files(host).values() for ca in pki.read_all(text)] if beside else []
    going = rotation.old if rotation and rotation.phase != RotationPhase.CANCELLING else ()
    staying = pki.bundle_of(ca for ca in trusted if ca.fingerprint not in going)
    replaced = (ca for path, text in beside.items() if REPLACED in path for ca in pki.read_all(text))
    known = pki.bundle_of((*trusted, *replaced))
    looked_after = {trust.first_of(server.apiserver.cert_pem) for server in world.observed_servers or ()}
    faults: dict[str, list[str]] = {}
    for path, chain in beside.items():
        certificate = trust.first_of(chain)
        if not certificate or certificate.is_ca:
            continue
        if certificate in looked_after or not pki.issuer_of(chain, known):
            continue
        if not pki.issuer_of(chain, staying):
            verb = "is being replaced" if pki.issuer_of(chain, pki.bundle_of(trusted)) else "is no longer trusted"
            faults.setdefault(f"are from a CA that {verb}", []).append(path)
        elif trust.is_due(chain, None, world):
            faults.setdefault(f"expire within {world.options.cert_renew_days} days, or have expired", []).append(path)
    for fault, paths in faults.items():
        cause = (
            f"These certificates {fault}, and no etcd setting refers to them, so they are not renewed: {listed(paths)}."
        )
        remedy = "Issue new ones for the clients that use them, as quorate.etcd.etcd_certificate does, or delete them."
        yield Finding(WARNING, "other-certificate", host.name, cause, remedy)


def of_unused_cas(world: World, placement: Placement) -> Iterator[Finding]:
    if placement.record.unfinished_rotation:
        return
    for ca in trust.unused_cas(world, placement):
        cause = (
            f"The members trust the CA {ca.common_name}, which has signed no certificate of a member or an API server. "
            "Whoever has its key can connect."
        )
        advice = Advice(
            f"Unless other clients need it, take it out of the members' CA files and run {command('restart', world)}."
        )
        if ca.is_generated and not any(is_stacked(placed.host) for placed in placement.members):
            advice = run("rotate_ca", world, "It is left from a CA rotation. Another drops it: begin with {command}.")
        yield Finding(WARNING, "unused-ca", world.options.group, cause, *advice)
