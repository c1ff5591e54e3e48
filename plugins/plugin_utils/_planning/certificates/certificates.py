"""Steps that give joiners certificates, and renew those of members."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from ....module_utils._base.urls import with_scheme
from ....module_utils._model.members.cluster import Member, rolling_order
from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.checks import CheckSourceAddress
from ....module_utils._model.operations.tls import LetServiceRead, WriteCertificates
from ....module_utils._model.operations.trial import BeginTrial, ProvePeerCertificate
from ....module_utils._model.settings.own_settings import named_files
from ....module_utils._model.settings.tls_files import TLS_FILE_KEYS
from ..._analysis.core import pki
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.hosts.identity import CLIENT_URLS, PEER_URLS
from ..._analysis.hosts.placement import PlacedMember, Placement
from ..._analysis.hosts.shared_settings import renamed
from ..._analysis.hosts.world import Host, NeedCertificates, World
from ..._analysis.tls import trust
from ..._analysis.tls.peer_names import ALLOWED_CN, ALLOWED_HOSTNAME
from ..._analysis.tls.trust import Leaf, Signer
from ..clients import shared_ca
from ..core import signing
from ..core.settings import applicable_settings
from ..core.steps import Draft
from ..joiner.joiner import Joiner
from ..joiner.template import Template
from ..roll.trial import prove


def plan_certificates(
    draft: Draft, placement: Placement, joiners: Sequence[Joiner], template: Template, members: Sequence[Member]
) -> dict[str, list[Operation]]:
    """Each joiner's operations. It keeps certificates that are valid, and gets new ones if a CA key is at hand."""
    _require_read(joiners)
    peers = [url for member in members for url in member.peer_urls]
    peers += [url for joiner in joiners for url in joiner.urls(PEER_URLS)]

    def bundle_for(leaf: Leaf) -> str:
        bundle = template.bundles.get(leaf.ca_setting, "")
        if bundle or not leaf.ca_file:
            return bundle
        given = _given_bundle(draft.world, joiners, leaf)
        # A live cluster would not trust a CA that is made now.
        if given or members:
            return given
        return _fresh_bundle(draft.world)

    work = {}
    reasons = []
    for joiner in joiners:
        others = [url for url in peers if url not in joiner.urls(PEER_URLS)]
        work[joiner.host.name], unusable = _certifying(draft, placement, joiner, template, bundle_for, others)
        reasons += unusable
    if reasons:
        raise Refusal(*reasons, code=RefusalCode.HOST_NOT_READY)
    return work


def _certifying(
    draft: Draft,
    placement: Placement,
    joiner: Joiner,
    template: Template,
    bundle_for: Callable[[Leaf], str],
    peers: Sequence[str],
) -> tuple[list[Operation], list[str]]:
    """One joiner's operations, and a reason to refuse for each certificate that can be neither used nor issued."""
    world = draft.world
    host = joiner.host
    pems = host.node.certificates.pems
    leaves = trust.leaves(_settings_to_certify(draft, joiner), host.options.tls_names)
    to_issue = []
    ca_files = {}
    checks_and_copies: list[Operation] = []
    reasons = []
    for leaf in leaves:
        bundle = bundle_for(leaf)
        signer = trust.find_signer(bundle, world, placement)
        wrong = trust.leaf_faults(host, leaf, bundle, world.now)
        if signer and (wrong or trust.is_due(pems[leaf.cert_file], signer, world)):
            to_issue.append((_named_like_the_models(leaf, joiner, template), signer))
        elif wrong and leaf.is_for_etcdctl:
            draft.warn(f"{host.name}: etcdctl's {leaf.cert_file} {listed(wrong)}, and none can be issued.")
        elif wrong or (leaf.ca_file and not bundle):
            reasons.append(_unusable(world, host, leaf, wrong))
        elif leaf.is_peer and leaf.ca_file:
            checks_and_copies.append(_source_check(pems[leaf.cert_file], leaf, peers))
        if leaf.ca_file and not set(pki.read_all(bundle)) <= set(pki.read_all(pems.get(leaf.ca_file, ""))):
            ca_files[leaf.ca_file] = bundle
        copies = signing.missing_ca_keys(host, leaf.ca_file, bundle, world)
        signing.borrow(draft, (signer for signer, dummy in copies))
        checks_and_copies += [copy for dummy, copy in copies if copy not in checks_and_copies]
    signing.borrow(draft, (signer for dummy, signer in to_issue))

    operations = signing.issuing(world, host, to_issue, peers)
    if ca_files:
        operations.append(WriteCertificates(files=ca_files))
    operations += checks_and_copies
    files = _files_that_etcd_reads(leaves)
    if files:
        operations.append(LetServiceRead(files))
    return operations, reasons


def _files_that_etcd_reads(leaves: Sequence[Leaf]) -> tuple[str, ...]:
    files: list[str] = []
    for leaf in leaves:
        if not leaf.is_for_etcdctl:
            files += filter(None, (leaf.key_file, leaf.cert_file, leaf.ca_file))
    return tuple(files)


def _settings_to_certify(draft: Draft, joiner: Joiner) -> dict[str, str]:
    """In a move to TLS a host may join at an http peer URL. Its certificate must cover the https one that follows."""
    settings = dict(joiner.values)
    if draft.record.tls_move:
        settings[PEER_URLS] = ",".join(with_scheme(joiner.urls(PEER_URLS), "https"))
    return settings


def renew(
    draft: Draft,
    placement: Placement,
    only_from: pki.Certificate | None = None,
    never_from: pki.Certificate | None = None,
) -> None:
    """Reissue members' certificates that are due or have the wrong names. etcd reads them at each handshake.

    Sick members, which may well be waiting for them, get theirs at once. Of the others, one follower goes first.
    """
    world = draft.world
    cluster = placement.cluster
    members = sorted(placement.members, key=lambda placed: rolling_order(cluster, placed.member))
    due = [(placed, _to_renew(world, placement, placed, only_from, never_from)) for placed in members]
    signing.borrow(draft, (signer for placed, wanted in due for leaf, signer in wanted))
    waiting: list[tuple[Host, list[Operation]]] = []
    title = "Renew the certificates of {hosts}, with no restart"
    needs_trial = not draft.clientless
    for placed, wanted in due:
        peers = [url for member in cluster.members if member.id != placed.member.id for url in member.peer_urls]
        operations = signing.issuing(world, placed.host, wanted, peers)
        served = [leaf for leaf, dummy in wanted if not leaf.is_for_etcdctl]
        is_serving = placed.member.healthy and not placed.member.is_learner
        if not (needs_trial and served and is_serving):
            waiting.append((placed.host, operations))
            continue
        draft.add(title, waiting)
        trial = BeginTrial("the new certificates", files=tuple(leaf.cert_file for leaf in served), restarts=False)
        peering = [ProvePeerCertificate(tuple(peers))] if any(leaf.is_peer for leaf in served) else []
        draft.add(title, [(placed.host, [trial, *operations, *peering])])
        prove(draft, placement, placed, trial.change)
        waiting = []
        needs_trial = False
    draft.add(title, waiting)


def _to_renew(
    world: World,
    placement: Placement,
    placed: PlacedMember,
    only_from: pki.Certificate | None,
    never_from: pki.Certificate | None,
) -> list[tuple[Leaf, Signer]]:
    host = placed.host
    pems = host.node.certificates.pems
    rotation = placement.record.rotation
    old_cas = rotation.old if rotation else ()

    def has_outdated_issuer(leaf: Leaf, issuer: pki.Certificate | None) -> bool:
        if never_from is not None and issuer == never_from:
            return True
        # A certificate for clients may come from a CA that the rotation does not replace.
        if leaf.is_client_only and issuer and issuer.fingerprint not in old_cas:
            return False
        return only_from is not None and issuer != only_from

    wanted = []
    for leaf in trust.member_leaves(host, placed.member.peer_urls, _coming_names(host)):
        chain = pems.get(leaf.cert_file, "")
        bundle = pems.get(leaf.ca_file, "")
        issuer = pki.issuer_of(chain, bundle)
        # A certificate from elsewhere, such as a public CA, is its owner's to renew.
        if chain and not issuer:
            continue
        signer = trust.find_signer(bundle, world, placement)
        if not signer:
            continue
        if (
            has_outdated_issuer(leaf, issuer)
            or trust.leaf_faults(host, leaf, bundle, world.now)
            or trust.is_due(chain, signer, world)
        ):
            wanted.append((leaf, signer))
    return wanted


def _coming_names(host: Host) -> dict[str, str]:
    """A member needs a fitting certificate before it advertises a new URL, or any peer port gets an allow-list."""
    settings = applicable_settings(host)
    return {key: settings[key] or "" for key in (ALLOWED_HOSTNAME, ALLOWED_CN, CLIENT_URLS) if key in settings}


def spread_ca_keys(draft: Draft, placement: Placement) -> None:
    work = []
    for placed in placement.members:
        copies = []
        for ca_file, bundle in trust.trusted_files(placed.host).items():
            copies += signing.missing_ca_keys(placed.host, ca_file, bundle, draft.world)
        signing.borrow(draft, (signer for signer, dummy in copies))
        work.append((placed.host, [operation for dummy, operation in copies]))
    draft.add("Give {hosts} the CA key", work)


def _require_read(joiners: Sequence[Joiner]) -> None:
    """Ask for another observation if a joiner's settings name files that have not been looked for on its host."""
    unread = {}
    for joiner in joiners:
        files = [value for key, value in joiner.values.items() if key in TLS_FILE_KEYS and value]
        others = named_files(joiner.values)
        if not {*files, *others} <= set(joiner.host.node.certificates.sought):
            keys = (*TLS_FILE_KEYS, *others.values())
            unread[joiner.host.name] = {key: value for key, value in joiner.values.items() if key in keys}
    if unread:
        raise NeedCertificates(unread)


def _named_like_the_models(leaf: Leaf, joiner: Joiner, template: Template) -> Leaf:
    """With authentication on, the common name of etcdctl's certificate is the user."""
    if not (leaf.is_for_etcdctl and template.hosts):
        return leaf
    models_file = template.settings.get(leaf.setting, "")
    theirs = trust.first_of(template.hosts[0].node.certificates.pems.get(models_file, ""))
    if not theirs:
        return replace(leaf, common_name="")
    names = (joiner.name, joiner.host.name, joiner.host.node.network.hostname)
    return replace(leaf, common_name=renamed(theirs.common_name, template.model_names, names))


def _given_bundle(world: World, joiners: Sequence[Joiner], leaf: Leaf) -> str:
    """The user's CA, or one on the hosts whose key is there too, as an interrupted run leaves it."""
    if world.options.ca_cert:
        return pki.bundle_of(pki.read_all(world.options.ca_cert))
    present = [joiner.host.node.certificates.pems.get(joiner.values.get(leaf.ca_setting, ""), "") for joiner in joiners]
    for bundle in filter(None, present):
        if world.options.tls == "provided" or any(trust.signer_for(ca, world) for ca in pki.read_all(bundle)):
            return bundle
    return ""


def _fresh_bundle(world: World) -> str:
    if world.options.tls == "provided":
        return ""
    return shared_ca.bundle_for_new_cluster(world) or world.fresh_ca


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
