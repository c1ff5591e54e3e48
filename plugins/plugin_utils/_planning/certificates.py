"""Steps that give newcomers certificates, and renew those of members."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...module_utils._model.cluster import Member, rolling_order
from ...module_utils._model.operations.base import Operation
from ...module_utils._model.operations.checks import CheckSourceAddress
from ...module_utils._model.operations.tls import LetServiceRead, WriteCertificates
from ...module_utils._model.operations.trial import BeginTrial, ProvePeerCertificate
from ...module_utils._model.own_settings import named_files
from ...module_utils._model.tls_files import TLS_FILE_KEYS
from .._analysis import pki, trust
from .._analysis.identity import PEER_URLS
from .._analysis.peer_names import ALLOWED_CN, ALLOWED_HOSTNAME
from .._analysis.placement import PlacedMember, Placement
from .._analysis.refusal import Refusal, RefusalCode
from .._analysis.shared_settings import renamed
from .._analysis.trust import Leaf, Signer
from .._analysis.wording import listed
from .._analysis.world import Host, NeedCertificates, World
from . import shared_ca, signing
from .newcomer import Newcomer
from .newcomer_template import Template
from .settings import applicable_settings
from .steps import Draft
from .trial import prove


def plan_certificates(
    draft: Draft, placement: Placement, newcomers: Sequence[Newcomer], template: Template, members: Sequence[Member]
) -> dict[str, list[Operation]]:
    """Each newcomer's operations. It keeps certificates that are valid, and gets others where a CA key can be had."""
    _require_read(newcomers)
    world, reasons = draft.world, []
    peers = [url for member in members for url in member.peer_urls]
    peers += [url for joiner in newcomers for url in joiner.urls(PEER_URLS)]
    work: dict[str, list[Operation]] = {}
    for joiner in newcomers:
        host, pems = joiner.host, joiner.host.node.certificates.pems
        others = [url for url in peers if url not in joiner.urls(PEER_URLS)]
        operations: list[Operation] = []
        issued, bundles = [], {}
        leaves = trust.leaves(joiner.values, host.options.tls_names)
        for leaf in leaves:
            bundle = template.bundles.get(leaf.ca_setting, "")
            if leaf.ca_file and not bundle:
                # A live cluster would not trust a CA that is made now.
                bundle = _given_bundle(world, newcomers, leaf) or ("" if members else _fresh_bundle(world))
            signer = trust.find_signer(bundle, world, placement)
            wrong = trust.leaf_faults(host, leaf, bundle, world.now)
            if signer and (wrong or trust.is_due(pems[leaf.cert_file], signer, world)):
                issued.append((_named_like_the_models(leaf, joiner, template), signer))
            elif wrong and leaf.is_etcdctls:
                draft.warn(f"{host.name}: etcdctl's {leaf.cert_file} {listed(wrong)}, and none can be issued.")
            elif wrong or (leaf.ca_file and not bundle):
                reasons.append(_unusable(world, host, leaf, wrong))
            elif leaf.is_peer and leaf.ca_file:
                operations.append(_source_check(pems[leaf.cert_file], leaf, others))
            if leaf.ca_file and not set(pki.read_all(bundle)) <= set(pki.read_all(pems.get(leaf.ca_file, ""))):
                bundles[leaf.ca_file] = bundle
            copies = signing.missing_ca_keys(host, leaf.ca_file, bundle, world)
            signing.borrow(draft, (signer for signer, _ in copies))
            operations += [copy for _, copy in copies if copy not in operations]
        signing.borrow(draft, (signer for _, signer in issued))
        etcds = (leaf for leaf in leaves if not leaf.is_etcdctls)
        files = [path for leaf in etcds for path in (leaf.key_file, leaf.cert_file, leaf.ca_file) if path]
        work[host.name] = [
            *signing.issuing(world, host, issued, others),
            *([WriteCertificates(files=bundles)] if bundles else []),
            *operations,
            *([LetServiceRead(tuple(files))] if files else []),
        ]
    if reasons:
        raise Refusal(*reasons, code=RefusalCode.HOST_NOT_READY)
    return work


def renew(
    draft: Draft,
    placement: Placement,
    only_from: pki.Certificate | None = None,
    never_from: pki.Certificate | None = None,
) -> None:
    """Reissue members' certificates that are due or have the wrong names. etcd reads them at each handshake.

    Sick members, which may well be waiting for them, get theirs at once. Of the others, one follower goes first.
    """
    world, cluster = draft.world, placement.cluster
    members = sorted(placement.members, key=lambda placed: rolling_order(cluster, placed.member))
    due = [(placed, _to_renew(world, placement, placed, only_from, never_from)) for placed in members]
    signing.borrow(draft, (signer for _, wanted in due for _, signer in wanted))
    waiting: list[tuple[Host, list[Operation]]] = []
    title, is_proved = "Renew the certificates of {hosts}, with no restart", draft.clientless
    for placed, wanted in due:
        peers = [url for member in cluster.members if member.id != placed.member.id for url in member.peer_urls]
        operations = signing.issuing(world, placed.host, wanted, peers)
        shown = [leaf for leaf, _ in wanted if not leaf.is_etcdctls]
        if is_proved or not shown or not placed.member.healthy or placed.member.is_learner:
            waiting.append((placed.host, operations))
            continue
        draft.add(title, waiting)
        trial = BeginTrial("the new certificates", files=tuple(leaf.cert_file for leaf in shown), restarts=False)
        peering = [ProvePeerCertificate(tuple(peers))] if any(leaf.is_peer for leaf in shown) else []
        draft.add(title, [(placed.host, [trial, *operations, *peering])])
        prove(draft, placement, placed, trial.change)
        waiting, is_proved = [], True
    draft.add(title, waiting)


def _to_renew(
    world: World,
    placement: Placement,
    placed: PlacedMember,
    only_from: pki.Certificate | None,
    never_from: pki.Certificate | None,
) -> list[tuple[Leaf, Signer]]:
    host, pems, rotation = placed.host, placed.host.node.certificates.pems, placement.record.rotation
    wanted = []
    for leaf in trust.member_leaves(host, placed.member.peer_urls, _coming_peer_names(host)):
        chain, bundle = pems.get(leaf.cert_file, ""), pems.get(leaf.ca_file, "")
        issuer = pki.issuer_of(chain, bundle)
        # A certificate from elsewhere, such as a public CA, is its owner's to renew.
        signer = trust.find_signer(bundle, world, placement) if issuer or not chain else None
        stays = leaf.is_clients and issuer and issuer.fingerprint not in (rotation.old if rotation else ())
        outdated = (only_from is not None and issuer != only_from and not stays) or (
            never_from is not None and issuer == never_from
        )
        if signer and (
            outdated or trust.leaf_faults(host, leaf, bundle, world.now) or trust.is_due(chain, signer, world)
        ):
            wanted.append((leaf, signer))
    return wanted


def _coming_peer_names(host: Host) -> dict[str, str]:
    """Every member needs a fitting certificate before the first one's peer port gets these settings."""
    settings = applicable_settings(host)
    return {key: settings[key] or "" for key in (ALLOWED_HOSTNAME, ALLOWED_CN) if key in settings}


def spread_ca_keys(draft: Draft, placement: Placement) -> None:
    work = []
    for placed in placement.members:
        files = trust.trusted_files(placed.host).items()
        copies = [copy for file in files for copy in signing.missing_ca_keys(placed.host, *file, draft.world)]
        signing.borrow(draft, (signer for signer, _ in copies))
        work.append((placed.host, [operation for _, operation in copies]))
    draft.add("Give {hosts} the CA key", work)


def _require_read(newcomers: Sequence[Newcomer]) -> None:
    unread = {}
    for joiner in newcomers:
        files = [value for key, value in joiner.values.items() if key in TLS_FILE_KEYS and value]
        others = named_files(joiner.values)
        if not {*files, *others} <= set(joiner.host.node.certificates.sought):
            keys = (*TLS_FILE_KEYS, *others.values())
            unread[joiner.host.name] = {key: value for key, value in joiner.values.items() if key in keys}
    if unread:
        raise NeedCertificates(unread)


def _named_like_the_models(leaf: Leaf, joiner: Newcomer, template: Template) -> Leaf:
    """With authentication on, the common name of etcdctl's certificate is the user."""
    if not (leaf.is_etcdctls and template.hosts):
        return leaf
    theirs = trust.first_of(template.hosts[0].node.certificates.pems.get(template.settings.get(leaf.setting, ""), ""))
    words = (joiner.name, joiner.host.name, joiner.host.node.network.hostname)
    return replace(leaf, common_name=renamed(theirs.common_name, template.words[:3], words) if theirs else "")


def _given_bundle(world: World, newcomers: Sequence[Newcomer], leaf: Leaf) -> str:
    """The user's CA, or one on the hosts whose key is there too, as an interrupted run leaves it."""
    if world.options.ca_cert:
        return pki.bundle_of(pki.read_all(world.options.ca_cert))
    present = [
        joiner.host.node.certificates.pems.get(joiner.values.get(leaf.ca_setting, ""), "") for joiner in newcomers
    ]
    for bundle in filter(None, present):
        if world.options.tls == "provided" or any(trust.signer_for(ca, world) for ca in pki.read_all(bundle)):
            return bundle
    return ""


def _fresh_bundle(world: World) -> str:
    return "" if world.options.tls == "provided" else shared_ca.bundle_for_new_cluster(world) or world.fresh_ca


def _source_check(chain: str, leaf: Leaf, peers: Sequence[str]) -> Operation:
    certificate = trust.first_of(chain)
    return CheckSourceAddress(
        cert_file=leaf.cert_file, names=certificate.names if certificate else (), peers=tuple(peers)
    )


def _unusable(world: World, host: Host, leaf: Leaf, wrong: Sequence[str]) -> str:
    cause = f"The certificate {leaf.cert_file} {listed(wrong)}." if wrong else f"The CA file {leaf.ca_file} is missing."
    if world.options.tls == "provided":
        return f"{host.name}: {cause} etcd_tls is `provided`, so put valid files there and run again."
    return (
        f"{host.name}: {cause} No member has the CA's key to issue one. Put a valid certificate and {leaf.key_file} "
        "there, or give the cluster's CA in etcd_ca_cert and etcd_ca_key."
    )
