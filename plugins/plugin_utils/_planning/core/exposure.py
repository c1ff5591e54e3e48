"""Guards for a change of who can connect: it must neither open the cluster to the network, nor shut a member out."""

from __future__ import annotations

from collections.abc import Mapping

from ....module_utils._base.urls import schemes_of
from ....module_utils._model.settings.listeners import listening_urls, open_plain_urls
from ....module_utils._model.setup import in_force
from ..._analysis.advice.advice import command
from ..._analysis.advice.tls_advice import to_tls
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.world import Host, World
from ..._analysis.tls import trust
from ..._analysis.tls.peer_names import ALLOWED_CN, ALLOWED_HOSTNAME


def require_no_new_plain_port(world: World, placement: Placement, host: Host, coming: Mapping[str, str]) -> None:
    """An etcd on localhost has never needed TLS. On the network, anybody could read and write all its keys."""
    running = in_force(host.node.setup)
    opened = open_plain_urls(coming)
    if not opened or open_plain_urls(running) or world.options.tls == "disabled":
        return
    fix = f"First turn TLS on: {to_tls(world, placement)}"
    consent = ""
    if "https" not in schemes_of(listening_urls(running)):
        consent = "etcd_tls"
        fix += " Or accept plain HTTP, and run this again with etcd_tls=disabled."
    raise Refusal(
        f"{host.name}: etcd serves plain HTTP on this host alone, and would then serve it at {listed(opened)}, where "
        f"anybody on the network could read and write all keys. {fix}",
        code=RefusalCode.ACCESS_AT_RISK,
        consent=consent,
    )


def shut_out_peers(world: World, placement: Placement, host: Host, coming: Mapping[str, str]) -> list[str]:
    """The reasons against giving this member's peer port the allow-list of these settings."""
    running = in_force(host.node.setup)
    changed = [key for key in (ALLOWED_HOSTNAME, ALLOWED_CN) if coming.get(key) and coming[key] != running.get(key)]
    if not changed:
        return []
    if coming.get(ALLOWED_HOSTNAME) and coming.get(ALLOWED_CN):
        other = ALLOWED_CN if changed[0] == ALLOWED_HOSTNAME else ALLOWED_HOSTNAME
        return [
            f"{host.name}: etcd does not start with both {changed[0]} and {other}. Set {other} to null in "
            "etcd_settings."
        ]
    seen = {placed.member.id for placed in placement.members}
    reasons = [
        f"{placement.where(member)}: Its certificate cannot be checked, so {changed[0]} may shut it out. Run again "
        "when its host is back."
        for member in placement.cluster.members
        if member.id not in seen
    ]
    allowed = {key: coming.get(key, "") for key in (ALLOWED_HOSTNAME, ALLOWED_CN)}
    for placed in placement.members:
        for leaf in trust.member_leaves(placed.host, placed.member.peer_urls, allowed):
            certificate = trust.first_of(placed.host.node.certificates.pems.get(leaf.cert_file, ""))
            wrong = trust.why_not_admitted(certificate, leaf) if certificate else []
            if wrong:
                reasons.append(
                    f"{placed.host.name}: {leaf.cert_file} {listed(wrong)}, so {changed[0]} would shut this member "
                    f"out. Put one there that has it. {command('cluster', world)} issues it, if it has the CA's key "
                    "and this setting for every member."
                )
    return reasons
