"""What is wrong with a member's certificates."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._model.findings import ERROR, WARNING, Finding
from .. import pki, trust
from ..advice import Advice, command, run
from ..placement import PlacedMember, Placement
from ..wording import listed
from ..world import World


def of_certificates(world: World, placement: Placement, placed: PlacedMember) -> Iterator[Finding]:
    host, pems, group = placed.host, placed.host.node.certificates.pems, world.options.group
    for ca in trust.expired_cas(world, placed):
        cause = f"The CA {ca.common_name} expired on {pki.day_of(ca.not_after)}, so no new connection works."
        rotate = command("rotate_ca", world, etcd_allow_downtime="true")
        remedy = (
            f"{rotate} gives all members a new CA at once. They restart together, and clients need new certificates."
        )
        yield Finding(ERROR, "ca-expired", group, cause, remedy)
    for leaf in trust.member_leaves(host, placed.member.peer_urls):
        chain, bundle = pems.get(leaf.cert_file, ""), pems.get(leaf.ca_file, "")
        advice = run("cluster", world)
        if not trust.find_signer(bundle, world, placement) or (
            chain and not pki.issuer_of(chain, bundle) and not leaf.is_peer
        ):
            advice = Advice(f"Replace it, or run {command('cluster', world)} with etcd_ca_cert and etcd_ca_key.")
        wrong = trust.leaf_faults(host, leaf, bundle if leaf.is_peer else "", world.now)
        certificate, issuer = trust.first_of(chain), pki.issuer_of(chain, bundle)
        if wrong:
            severity = WARNING if placed.member.healthy and certificate and certificate.not_after > world.now else ERROR
            yield Finding(severity, "certificate", host.name, f"{leaf.cert_file} {listed(wrong)}.", *advice)
        elif issuer and issuer.not_after > world.now and trust.is_due(issuer.pem, None, world):
            cause = f"The CA expires on {pki.day_of(issuer.not_after)}."
            yield Finding(WARNING, "ca-expiry", group, cause, *run("rotate_ca", world))
        elif certificate and trust.is_due(chain, None, world):
            cause = f"{leaf.cert_file} expires on {pki.day_of(certificate.not_after)}."
            yield Finding(WARNING, "certificate-expiry", host.name, cause, *advice)
