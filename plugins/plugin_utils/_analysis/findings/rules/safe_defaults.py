"""What a new cluster has by default, and an adopted one may lack. Each fix works while the cluster serves."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping

from .....module_utils._base.urls import split_list, valid_urls
from .....module_utils._model.findings import WARNING, Finding
from .....module_utils._model.permissions import describe_open_files
from .....module_utils._model.settings.compaction import GROWS_FOR_EVER, HOURLY, compacts
from .....module_utils._model.settings.listeners import OPEN_TO_THE_NETWORK, open_plain_urls
from .....module_utils._model.settings.tls_files import trusted_ca_file
from .....module_utils._model.setup import in_force
from ...advice.advice import Advice, command, run
from ...advice.tls_advice import downtime_consent
from ...backups.histories import folder_variable
from ...core import pki
from ...core.wording import listed
from ...hosts.placement import PlacedMember, Placement
from ...hosts.setups import is_stacked
from ...hosts.world import Host, World
from ...tls import trust
from ...tls.peer_names import ALLOWED_HOSTNAME, KUBEADM_PEER_NAME, PEER_NAME, can_limit_peers, limits_peers


def of_safe_defaults(world: World, placement: Placement) -> Iterator[Finding]:
    members = [placed for placed in placement.members if placed.host.node.setup.settings]
    yield from _of_compaction(world, placement, members)
    # Until a move to TLS has ended, its own finding says what is to be done.
    if not placement.record.tls_move:
        yield from _of_plain_http(world, members)
        yield from _of_peer_port(world, placement, members)
    for placed in members:
        yield from _of_permissions(world, placed.host)


def _of_compaction(world: World, placement: Placement, members: list[PlacedMember]) -> Iterator[Finding]:
    """The leader compacts for all, and any member may come to lead."""
    answers = {placed.host.node.is_compacted_by_kubernetes for placed in members} - {None}
    # An API server's first compaction comes five minutes after its start.
    servers = [server.apiserver for server in world.observed_servers or ()]
    has_apiserver = any(placement.cluster.id in (one.cluster_id, *one.override_cluster_ids) for one in servers)
    may_be_compacted = answers != {False}
    if may_be_compacted or has_apiserver or any(is_stacked(placed.host) for placed in members):
        return
    lacking = [placed.host.name for placed in members if not compacts(in_force(placed.host.node.setup))]
    if not lacking:
        return
    cause = (
        f"Automatic compaction is off on {listed(lacking)}, and Kubernetes does not compact this cluster. "
        f"{GROWS_FOR_EVER}"
    )
    settings = HOURLY
    compacting = [placed.host for placed in members if placed.host.name not in lacking]
    if compacting:
        # The members must not disagree, so the others get the settings that one of them has already.
        present = in_force(compacting[0].node.setup)
        settings = {key: present[key] for key in HOURLY if key in present}
    text = "Turn it on with {command}. Clients can then no longer read older revisions."
    advice = run("cluster", world, text, etcd_settings=json.dumps(settings))
    yield Finding(WARNING, "no-compaction", world.options.group, cause, *advice)


def _of_plain_http(world: World, members: list[PlacedMember]) -> Iterator[Finding]:
    plain = [placed.host.name for placed in members if open_plain_urls(in_force(placed.host.node.setup))]
    if not plain or world.options.tls == "disabled":
        return
    cause = f"etcd serves plain HTTP on {listed(plain)}, {OPEN_TO_THE_NETWORK}."
    text = "Begin the move to TLS with {command}. Clients can use HTTP until you finish it."
    yield Finding(WARNING, "plain-http", world.options.group, cause, *run("enable_tls", world, text))


def _of_peer_port(world: World, placement: Placement, members: list[PlacedMember]) -> Iterator[Finding]:
    group = world.options.group
    secure = [placed for placed in members if _has_tls_for_peers(in_force(placed.host.node.setup))]
    unchecked = [placed.host.name for placed in secure if not _ca_file(placed.host, is_peer=True)]
    if unchecked:
        cause = f"The peer port of {listed(unchecked)} asks for no certificate, so anybody can act as a member."
        fix = (
            "Give every member a peer certificate from one CA. Then name that CA in ETCD_PEER_TRUSTED_CA_FILE in "
            f"etcd_settings, and run {command('cluster', world)}."
        )
        yield Finding(WARNING, "peer-port-open", group, cause, fix)
        return
    opened = [placed.host.name for placed in secure if _admits_clients(placed.host)]
    if opened:
        cause = (
            f"The peer port of {listed(opened)} admits every client's certificate. Its holder can act as a member, "
            "whatever etcd's authentication allows that user."
        )
        yield Finding(WARNING, "peer-port-open", group, cause, *_fix_for_open_peer_port(world, placement, members))


def _has_tls_for_peers(settings: Mapping[str, str]) -> bool:
    urls = valid_urls(split_list(settings.get("ETCD_LISTEN_PEER_URLS", "")))
    return any(url.scheme == "https" and not url.is_loopback for url in urls)


def _ca_file(host: Host, *, is_peer: bool) -> str:
    return trusted_ca_file(in_force(host.node.setup), is_peer=is_peer)


def _admits_clients(host: Host) -> bool:
    settings = in_force(host.node.setup)
    is_ignored = host.node.setup.config_is_yaml and not can_limit_peers(host, host.node.software.running_version)
    if limits_peers(settings) and not is_ignored:
        return False
    pems = host.node.certificates.pems
    of_clients = pki.read_all(pems.get(_ca_file(host, is_peer=False), ""))
    of_peers = pki.read_all(pems.get(_ca_file(host, is_peer=True), ""))
    return bool({ca.public_key for ca in of_clients} & {ca.public_key for ca in of_peers})


def _fix_for_open_peer_port(world: World, placement: Placement, members: list[PlacedMember]) -> Advice:
    if not all(can_limit_peers(placed.host, placed.member.version) for placed in members):
        return Advice("This etcd cannot tell peers by a DNS name. Follow the finding old-version first.")
    name = KUBEADM_PEER_NAME if any(is_stacked(placed.host) for placed in members) else PEER_NAME
    variables = {"etcd_settings": json.dumps({ALLOWED_HOSTNAME: name}), **downtime_consent(placement)}
    text = f"Admit only certificates with the DNS name {name}, with {{command}}."
    advice = run("cluster", world, text, **variables)
    if not all(_can_have_name(world, placement, placed, name) for placed in members):
        return Advice(f"Give each member a peer certificate that no client has, with one more name. {advice.remedy}")
    if downtime_consent(placement):
        return Advice(f"{advice.remedy} Writes pause meanwhile, as the cluster is too small to keep its quorum.")
    return advice


def _can_have_name(world: World, placement: Placement, placed: PlacedMember, name: str) -> bool:
    """Whether its peer certificates have the name or can be given it, and no API server shares one."""
    pems = placed.host.node.certificates.pems
    of_servers = {trust.first_of(server.apiserver.cert_pem) for server in world.observed_servers or ()}
    for leaf in trust.member_leaves(placed.host, placed.member.peer_urls):
        certificate = trust.first_of(pems.get(leaf.cert_file, ""))
        if not leaf.is_peer or not certificate:
            continue
        if certificate in of_servers:
            return False
        if not certificate.covers(name) and not trust.find_signer(pems.get(leaf.ca_file, ""), world, placement):
            return False
    return True


def _of_permissions(world: World, host: Host) -> Iterator[Finding]:
    files = host.node.open_files
    if not files:
        return
    variables = {"etcd_fix_permissions": "true", **folder_variable(world)}
    text = "Take that right away with {command}. It restarts nothing."
    yield Finding(
        WARNING, "file-permissions", host.name, describe_open_files(files), *run("cluster", world, text, **variables)
    )
