"""The operations that issue certificates and hand out CA keys."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.controller import BorrowCaKey, CertificateRequest, CopyCaKey, IssueCertificates
from ....module_utils._model.operations.tls import LetServiceRead
from ....module_utils._model.settings.tls_files import ca_key_files
from ..._analysis.core import pki
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.world import Host, World
from ..._analysis.tls.trust import BOTH_USAGES, Leaf, Signer, first_of, signer_for
from .steps import Draft


def borrow(draft: Draft, signers: Iterable[Signer]) -> None:
    """Have the keys that lie on members at hand for the steps that follow."""
    for signer in signers:
        require_valid(draft.world, signer.ca)
        if signer.holder:
            draft.add_once("Read the CA key from {hosts}", signer.holder, BorrowCaKey(signer.ca.pem, signer.key_file))


def require_valid(world: World, ca: pki.Certificate) -> None:
    """Each host judges a certificate by its own clock, so a new one must be valid by all of them."""
    for name, now in world.clocks.items():
        if ca.out_of_date(now):
            raise Refusal(
                f"{name}: The CA {ca.common_name} {ca.out_of_date(now)}, and this host's clock says "
                f"{pki.minute_of(now)}. Correct the clock, or use a CA that is valid now.",
                code=RefusalCode.HOST_NOT_READY,
            )
        if now - world.earliest >= world.options.cert_days * pki.DAY:
            raise Refusal(
                f"{name}: This host's clock says {pki.minute_of(now)}, and another's {pki.minute_of(world.earliest)}, "
                "so no new certificate would be valid on both. Correct the clocks.",
                code=RefusalCode.HOST_NOT_READY,
            )


def issuing(world: World, host: Host, wanted: Sequence[tuple[Leaf, Signer]], peers: Sequence[str]) -> list[Operation]:
    """The operations that issue these certificates on the host.

    A member's certificates serve as client certificates too, which etcd's gateway and this collection need. They get
    no common name unless they had one, because with authentication on the gateway refuses a certificate that has one.
    """
    requests = []
    for leaf, signer in wanted:
        old = _certificate_to_follow(host, leaf)
        owned = filter(None, map(host.node.network.own_address, leaf.names))
        names = (*leaf.names, *(old.names if old else ()), *owned, "localhost", "127.0.0.1", "::1")
        requests.append(
            CertificateRequest(
                cert_file=leaf.cert_file,
                key_file=leaf.key_file,
                ca=signer.ca.pem,
                common_name=_common_name(host, leaf, old),
                unit=host.name,
                names=(*names, *_name_for_the_peer_port(leaf, names)),
                usages=leaf.usages if leaf.is_for_etcdctl else BOTH_USAGES,
                chain=signer.chain,
            )
        )
    if not requests:
        return []
    issue = IssueCertificates(tuple(requests), world.options.cert_days, world.earliest, tuple(peers))
    keys = tuple(leaf.key_file for leaf, dummy in wanted if not leaf.is_for_etcdctl)
    return [issue, LetServiceRead(keys)]


def _certificate_to_follow(host: Host, leaf: Leaf) -> pki.Certificate | None:
    """The present certificate, whose names the new one keeps. On an empty host it may be a copy of another's."""
    if host.node.data.exists or abilities_of(host).has_kubeadms_ca:
        return first_of(host.node.certificates.pems.get(leaf.cert_file, ""))
    return None


def _common_name(host: Host, leaf: Leaf, old: pki.Certificate | None) -> str:
    kept = leaf.common_name or (old.common_name if old else "")
    if not leaf.allowed_common_names:
        return kept
    own = (name for name in (kept, host.name, host.node.network.hostname) if name in leaf.allowed_common_names)
    return next(own, leaf.allowed_common_names[0])


def _name_for_the_peer_port(leaf: Leaf, names: Sequence[str]) -> tuple[str, ...]:
    if any(pki.covers(names, name.lower()) for name in leaf.allowed_names):
        return ()
    return leaf.allowed_names[:1]


def missing_ca_keys(host: Host, ca_file: str, bundle: str, world: World) -> list[tuple[Signer, Operation]]:
    """A CA that this collection made keeps its key on every member, so that losing any host loses nothing.

    So does kubeadm's, which the control planes would otherwise take along when the cluster leaves them.
    """
    kubeadms = _kubeadms_keys_to_copy(world, host)
    present = host.node.certificates.public_keys.values()
    copies: list[tuple[Signer, Operation]] = []
    for position, ca in enumerate(pki.read_all(bundle)):
        if not ca.spreads and ca.public_key not in kubeadms:
            continue
        signer = signer_for(ca, world)
        if signer and not signer.is_users and ca.public_key not in present:
            # A second CA in the file is the new one of a rotation.
            usual_path, dummy, next_path = ca_key_files(ca_file)
            copies.append((signer, CopyCaKey(ca=ca.pem, path=next_path if position else usual_path)))
    return copies


def _kubeadms_keys_to_copy(world: World, host: Host) -> set[str]:
    """The public halves of the CA keys on the control planes, if the cluster is moving from there to this host."""
    if not world.options.leave_kubeadm or abilities_of(host).has_kubeadms_ca:
        return set()
    holders = [other for other in world.seen if abilities_of(other).has_kubeadms_ca]
    return {half for holder in holders for half in holder.node.certificates.public_keys.values()}
