"""Decisions about certificates: which a member needs, what is wrong with one, and who can sign."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from ....module_utils._base.urls import split_list, valid_urls
from ....module_utils._model.findings import ERROR, WARNING
from ....module_utils._model.record import Rotation, RotationPhase
from ....module_utils._model.settings.tls_files import (
    CERT_KEYS,
    CLIENT_PAIRS,
    ETCDCTL_CA_KEYS,
    KEY_KEYS,
    REPLACED,
    ca_setting,
    trusted_ca_file,
)
from ....module_utils._model.setup import in_force, with_client_files
from ..core import pki
from ..core.pki import Certificate
from ..hosts.identity import PEER_URLS
from ..hosts.placement import PlacedMember, Placement
from ..hosts.world import Host, World
from .peer_names import ALLOWED_CN, ALLOWED_HOSTNAME

BOTH_USAGES = ("serverAuth", "clientAuth")
_URGENT_DAYS = 1
_URGENT_CA_DAYS = 7


@dataclass(frozen=True)
class Leaf:
    """A certificate that a member's settings call for."""

    cert_file: str
    key_file: str
    # The setting that names the trusted CAs, and its value. Empty where etcd is given none.
    ca_setting: str
    ca_file: str
    names: tuple[str, ...]
    usages: tuple[str, ...]
    is_peer: bool
    # The common name that a new certificate must have.
    common_name: str = ""
    # The setting that names the certificate's file.
    setting: str = ""
    # Where the peer port admits only some certificates, it needs one of these DNS names or common names.
    allowed_names: tuple[str, ...] = ()
    allowed_common_names: tuple[str, ...] = ()

    @property
    def is_client_only(self) -> bool:
        """Whether it is only used as a client certificate. It may then be from a CA that is for clients alone."""
        return self.setting in CLIENT_PAIRS

    @property
    def is_for_etcdctl(self) -> bool:
        """Whether it is etcdctl's certificate, which etcd itself does not need."""
        return self.setting.startswith("ETCDCTL_")


@dataclass(frozen=True)
class Signer:
    ca: Certificate
    # The host and file that hold its key. None for the user's CA, and for one that this run has made.
    holder: Host | None = None
    key_file: str = ""
    is_users: bool = False
    # For an intermediate CA that the members do not trust directly: it, and those between it and their CA.
    chain: str = ""


def leaves(settings: Mapping[str, str], more_names: Sequence[str] = ()) -> list[Leaf]:
    """The certificates that these settings call for. A file that serves both clients and peers is one leaf."""
    found: dict[str, Leaf] = {}
    for setting, key_setting in zip(CERT_KEYS, KEY_KEYS):
        cert_file = settings.get(setting)
        if not cert_file:
            continue
        is_peer = "PEER" in setting
        is_client = setting in CLIENT_PAIRS
        if is_client and (cert_file in found or not settings.get(key_setting)):
            continue
        key_of_ca = ca_setting(settings, is_peer=is_peer)
        names = list(found[cert_file].names) if cert_file in found else []
        if is_peer:
            names += _peer_names(settings)
        elif not is_client:
            names += [*_server_names(settings), *more_names]
        usages: tuple[str, ...] = ("serverAuth",)
        if is_client:
            usages = ("clientAuth",)
        elif is_peer and key_of_ca and not settings.get("ETCD_PEER_CLIENT_CERT_FILE"):
            # The member also presents this certificate when it connects to its peers.
            usages = BOTH_USAGES
        found[cert_file] = Leaf(
            cert_file=cert_file,
            key_file=settings.get(key_setting, ""),
            ca_setting=key_of_ca,
            ca_file=settings.get(key_of_ca, ""),
            names=tuple(dict.fromkeys(names)),
            usages=usages,
            is_peer=is_peer,
            setting=setting,
            allowed_names=split_list(settings.get(ALLOWED_HOSTNAME, "")) if is_peer else (),
            allowed_common_names=split_list(settings.get(ALLOWED_CN, "")) if is_peer else (),
        )
    return list(found.values())


def _peer_names(settings: Mapping[str, str]) -> list[str]:
    """The names and addresses at which peers reach the member over TLS."""
    urls = valid_urls(split_list(settings.get(PEER_URLS, "")))
    return [url.host for url in urls if url.scheme == "https" and not url.is_wildcard]


def _server_names(settings: Mapping[str, str]) -> list[str]:
    """The names and addresses at which clients reach the member over TLS."""
    urls = valid_urls(split_list(settings.get("ETCD_ADVERTISE_CLIENT_URLS", "")))
    secure = [url for url in urls if url.scheme == "https"]
    if not secure:
        # A port that serves both schemes advertises only one of them.
        listening = valid_urls(split_list(settings.get("ETCD_LISTEN_CLIENT_URLS", "")))
        secure_ports = {url.port for url in listening if url.scheme == "https"}
        secure = [url for url in urls if url.port in secure_ports]
    return [url.host for url in secure if not url.is_wildcard]


def member_leaves(host: Host, peer_urls: Sequence[str], coming: Mapping[str, str] | None = None) -> list[Leaf]:
    """A member's certificates, with etcdctl's if that exists. `coming` holds settings that the member will get."""
    settings = {**with_client_files(host.node.setup), **(coming or {}), PEER_URLS: ",".join(peer_urls)}
    found = leaves(settings, host.options.tls_names)
    return [leaf for leaf in found if not leaf.is_for_etcdctl or host.node.certificates.pems.get(leaf.cert_file)]


def faults(
    chain: str, bundle: str, now: float, *, key_matches: bool, names: Iterable[str] = (), usages: Iterable[str] = ()
) -> list[str]:
    """Why a certificate does not work today. Each completes "The certificate ..."."""
    certificate = first_of(chain)
    if not certificate:
        return ["is missing or unreadable"]
    found = []
    if certificate.out_of_date(now):
        found.append(certificate.out_of_date(now))
    if not key_matches:
        found.append("does not match its key file")
    if bundle and not pki.issuer_of(chain, bundle):
        found.append("is from a CA that the cluster does not trust")
    missing_names = [name for name in names if not certificate.covers(name)]
    if missing_names:
        found.append(f"does not cover the name {', '.join(missing_names)}")
    missing_usages = [usage for usage in usages if usage not in certificate.usages]
    if missing_usages:
        found.append(f"lacks the usage {', '.join(missing_usages)}")
    return found


def leaf_faults(host: Host, leaf: Leaf, bundle: str, now: float) -> list[str]:
    files = host.node.certificates
    chain = files.pems.get(leaf.cert_file, "")
    public_key = files.public_keys.get(leaf.key_file)
    certificate = first_of(chain)
    # On a host without openssl, the public key is unknown. Only etcd itself then checks the pair.
    matching = public_key == "" or (certificate is not None and public_key == certificate.public_key)
    found = faults(chain, bundle, now + host.clock_offset, key_matches=matching, names=leaf.names, usages=leaf.usages)
    if certificate and leaf.common_name and certificate.common_name != leaf.common_name:
        found.append(f"lacks the common name {leaf.common_name}")
    if certificate:
        found += why_not_admitted(certificate, leaf)
    return found


def fatal_faults(host: Host, leaf: Leaf, now: float) -> list[str]:
    """The faults with which the member would not start again, or would find no peer that accepts it.

    They do not show while it runs, because its peers stay connected. A missing name is not one of them, as it harms
    only the clients that use that name.
    """
    if leaf.is_for_etcdctl:
        return []
    bundle = host.node.certificates.pems.get(leaf.ca_file, "") if leaf.is_peer else ""
    return leaf_faults(host, replace(leaf, names=(), usages=()), bundle, now)


def severity_of_expiry(end: float, now: float, *, is_ca: bool = False) -> str:
    """The severity for a certificate that is due for renewal.

    A CA is urgent sooner, because its rotation takes two runs, with work on every client in between.
    """
    days = _URGENT_CA_DAYS if is_ca else _URGENT_DAYS
    return ERROR if end - now <= days * pki.DAY else WARNING


def why_not_admitted(certificate: Certificate, leaf: Leaf) -> list[str]:
    """Why a peer port with this leaf's settings would turn it away. Each completes "The certificate ..."."""
    found = []
    if leaf.allowed_names and not any(certificate.covers(name.lower()) for name in leaf.allowed_names):
        found.append(f"lacks the DNS name {' or '.join(leaf.allowed_names)}")
    if leaf.allowed_common_names and certificate.common_name not in leaf.allowed_common_names:
        found.append(f"lacks the common name {' or '.join(leaf.allowed_common_names)}")
    return found


def own_chains(placed: PlacedMember) -> list[str]:
    pems = placed.host.node.certificates.pems
    return [pems.get(leaf.cert_file, "") for leaf in member_leaves(placed.host, placed.member.peer_urls)]


def expired_cas(world: World, placed: PlacedMember) -> list[Certificate]:
    """The CAs of the member's certificates that are no longer valid."""
    pems = placed.host.node.certificates.pems
    leaves = member_leaves(placed.host, placed.member.peer_urls)
    bundles = ((pems.get(leaf.cert_file, ""), pems.get(leaf.ca_file, "")) for leaf in leaves if not leaf.is_for_etcdctl)
    expired = []
    for chain, bundle in bundles:
        # A CA may have been issued again for its old key, and lie in the file twice.
        issuers = [ca for ca in pki.read_all(bundle) if pki.issuer_of(chain, ca.pem)]
        if all(ca.not_after <= world.now for ca in issuers):
            expired += issuers
    return list(dict.fromkeys(expired))


def unused_cas(world: World, placement: Placement) -> list[Certificate]:
    """The CAs that are trusted beside the members' own, and have signed no certificate that this run can see."""
    chains = [server.apiserver.cert_pem for server in world.observed_servers or ()]
    for placed in placement.members:
        chains += own_chains(placed)
        chains += (text for path, text in placed.host.node.certificates.beside.items() if REPLACED not in path)
    leaf_chains = [chain for chain in dict.fromkeys(chains) if any(not one.is_ca for one in pki.read_all(chain))]
    unused = []
    for bundle in dict.fromkeys(text for placed in placement.members for text in trusted_files(placed.host).values()):
        cas = pki.read_all(bundle)
        used = [ca for ca in cas if any(pki.issuer_of(chain, ca.pem) for chain in leaf_chains)]
        # A root CA signs through an intermediate one.
        used += [ca for ca in cas if any(other.signed_by(ca) for other in used)]
        if used:
            unused += [ca for ca in cas if ca not in used]
    return list(dict.fromkeys(unused))


def dropped_cas(rotation: Rotation | None) -> tuple[str, ...]:
    """The fingerprints of the CAs that clients and members are to stop using now."""
    if rotation and rotation.phase == RotationPhase.CANCELLING:
        return tuple(ca.fingerprint for ca in pki.read_all(rotation.new))
    return rotation.old if rotation and rotation.phase in (RotationPhase.FINISHING, RotationPhase.REPLACING) else ()


def is_due(chain: str, signer: Signer | None, world: World) -> bool:
    certificate = first_of(chain)
    ca = signer.ca if signer else None
    return bool(certificate and certificate.is_due(world.now, world.options.cert_renew_days, ca))


def first_of(chain: str) -> Certificate | None:
    return next(iter(pki.read_all(chain)), None)


def signer_for(ca: Certificate, world: World) -> Signer | None:
    if world.options.tls == "provided" or ca.not_after <= world.now:
        return None
    if ca == first_of(world.options.ca_cert):
        return Signer(ca, is_users=True)
    if ca in (first_of(world.fresh_ca), first_of(world.fresh_ca_kept)):
        return Signer(ca)
    for host in world.seen:
        for path, public_key in host.node.certificates.public_keys.items():
            if public_key == ca.public_key:
                return Signer(ca, host, path)
    return None


def find_signer(bundle: str, world: World, placement: Placement) -> Signer | None:
    """A CA of the bundle whose key can be had. In a rotation that is the new CA, once every member trusts it."""
    choices = list(pki.read_all(bundle))
    rotation = placement.record.rotation
    new = first_of(rotation.new) if rotation and not rotation.is_finished else None
    if new in choices and new:
        choices.remove(new)
        trusted = rotation and rotation.phase not in (RotationPhase.SPREADING, RotationPhase.CANCELLING)
        choices = [new] if trusted else choices
    return next(filter(None, _signers(choices, world, placement)), None)


def _signers(trusted: Sequence[Certificate], world: World, placement: Placement) -> Iterator[Signer | None]:
    """The user's intermediate CA comes first, and one that the members show in their chains last."""

    def intermediate(links: Sequence[Certificate]) -> Signer | None:
        chain = pki.bundle_of(itertools.takewhile(lambda link: link not in trusted, links))
        signer = signer_for(links[0], world) if pki.issuer_of(chain, pki.bundle_of(trusted)) else None
        return signer and replace(signer, chain=chain)

    yield intermediate(pki.read_all(world.options.ca_cert))
    yield from (signer_for(ca, world) for ca in trusted)
    for placed in placement.members:
        for chain in own_chains(placed):
            yield intermediate(pki.read_all(chain)[1:])


def trusted_files(host: Host) -> dict[str, str]:
    """A member's CA files, each with its content."""
    paths = (leaf.ca_file for leaf in leaves(in_force(host.node.setup)) if leaf.ca_file)
    return {path: host.node.certificates.pems.get(path, "") for path in paths}


def trusted_files_and_copies(host: Host) -> dict[str, str]:
    """A member's CA files, and also etcdctl's if that holds the same CAs as the member's first one."""
    files = trusted_files(host)
    pems = host.node.certificates.pems
    own = set(pki.read_all(next(iter(files.values()), "")))
    if not own:
        return files
    for key in ETCDCTL_CA_KEYS:
        path = host.node.setup.variables.get(key)
        if path in pems and set(pki.read_all(pems[path])) == own:
            files[path] = pems[path]
    return files


def client_bundle(placement: Placement) -> str:
    """The CAs by which the members know their clients."""
    for placed in placement.members:
        settings = in_force(placed.host.node.setup)
        path = trusted_ca_file(settings)
        if path in placed.host.node.certificates.pems:
            return placed.host.node.certificates.pems[path]
    return ""


def server_chains(placement: Placement) -> list[str]:
    nodes = [placed.host.node for placed in placement.members]
    chains = (node.certificates.pems.get(in_force(node.setup).get("ETCD_CERT_FILE", "")) for node in nodes)
    return [chain for chain in chains if chain]
