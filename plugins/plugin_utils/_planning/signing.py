"""The operations that issue certificates and hand out CA keys."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from ...module_utils._model.operations.base import Operation
from ...module_utils._model.operations.controller import BorrowCaKey, CertificateRequest, CopyCaKey, IssueCertificates
from ...module_utils._model.operations.tls import LetServiceRead
from ...module_utils._model.tls_files import ca_key_files
from .._analysis import pki
from .._analysis.trust import BOTH_USAGES, Leaf, Signer, first_of, signer_for
from .._analysis.world import Host, World
from .steps import Draft


def borrow(draft: Draft, signers: Iterable[Signer]) -> None:
    """Have the keys that lie on members at hand for the steps that follow."""
    taken = [operation for step in draft.steps for work in step.work.values() for operation in work]
    for signer in signers:
        operation = BorrowCaKey(ca=signer.ca.pem, path=signer.key_file)
        if signer.holder and operation not in taken:
            taken.append(operation)
            draft.add("Read the CA key from {hosts}", [(replace(signer.holder, off_limits=False), [operation])])


def issuing(host: Host, wanted: Sequence[tuple[Leaf, Signer]], peers: Sequence[str]) -> list[Operation]:
    """A member's certificates serve as client certificates too: etcd's gateway needs that, and so do we.

    They get no common name unless they had one, because with authentication on the gateway refuses those that do.
    """
    requests = []
    for leaf, signer in wanted:
        old = first_of(host.node.certificates.pems.get(leaf.cert_file, ""))
        old = old if old and host.node.data.exists else None
        owned = filter(None, map(host.node.network.own_address, leaf.names))
        requests.append(
            CertificateRequest(
                cert_file=leaf.cert_file,
                key_file=leaf.key_file,
                ca=signer.ca.pem,
                common_name=leaf.common_name or (old.common_name if old else ""),
                unit=host.name,
                names=(*leaf.names, *(old.names if old else ()), *owned, "localhost", "127.0.0.1", "::1"),
                usages=BOTH_USAGES,
            )
        )
    issue = IssueCertificates(tuple(requests), host.options.cert_days, tuple(peers))
    return [issue, LetServiceRead(tuple(leaf.key_file for leaf, _ in wanted))] if requests else []


def missing_ca_keys(host: Host, ca_file: str, bundle: str, world: World) -> list[tuple[Signer, Operation]]:
    """A CA that this collection made keeps its key on every member, so that losing any host loses nothing."""
    copies: list[tuple[Signer, Operation]] = []
    for position, ca in enumerate(pki.read_all(bundle)):
        signer = signer_for(ca, world) if ca.ours else None
        if signer and not signer.is_users and ca.public_key not in host.node.certificates.public_keys.values():
            path = ca_key_files(ca_file)[2 if position else 0]
            copies.append((signer, CopyCaKey(ca=ca.pem, path=path)))
    return copies
