"""Steps that change which CAs the members' files trust, and where the CAs' keys lie."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Dict

from .....module_utils._model.operations.base import Operation
from .....module_utils._model.operations.controller import CopyCaKey
from .....module_utils._model.operations.tls import SetCaKeyAside, WriteCertificates
from .....module_utils._model.record import Rotation
from .....module_utils._model.settings.tls_files import ca_key_files
from ...._analysis.core import pki
from ...._analysis.core.pki import Certificate
from ...._analysis.core.refusal import Refusal, RefusalCode
from ...._analysis.hosts.placement import PlacedMember, Placement
from ...._analysis.hosts.world import Host
from ...._analysis.tls import trust
from ...core import signing
from ...core.steps import Draft
from ...roll import rolling

# The new text of each CA file that changes, by the host's name.
CaFiles = Dict[str, Dict[str, str]]


def note_new_ca(draft: Draft, placement: Placement, rotation: Rotation) -> None:
    """The key goes first and the record next, so that whichever host an interrupted run reached can lead the next."""
    new, signer = new_ca_of(draft, rotation)
    keys = {placed.host.name: _key_copies(placed.host, rotation, signer) for placed in placement.members}
    signing.borrow(draft, [signer] if any(keys.values()) else [])
    hosts = [placed.host for placed in placement.members]
    if not new.spreads:
        draft.add(
            "Give the new CA's key to {hosts}, which had the old one's", [(one, keys.pop(one.name)) for one in hosts]
        )
    draft.change_record(rotation=rotation)
    draft.add("Note the new CA on {hosts}", [(one, [*keys.get(one.name, ()), *draft.recording(one)]) for one in hosts])


def with_ca(placement: Placement, new: Certificate) -> CaFiles:
    return _changed(placement, lambda cas: cas if new in cas else (*cas, new))


def with_ca_alone(placement: Placement, new: Certificate, old: Collection[str]) -> CaFiles:
    """A CA that is neither the new one nor among the fingerprints `old` stays."""
    return _changed(placement, lambda cas: (new, *(ca for ca in cas if ca.fingerprint not in old)))


def without_ca(placement: Placement, new: Certificate) -> CaFiles:
    return _changed(placement, lambda cas: tuple(ca for ca in cas if ca != new))


def roll_trust(draft: Draft, placement: Placement, files: CaFiles, why: str) -> None:
    """A member gets its files in its own turn, so that a change which is undone there reaches no other."""
    rolling.restart(draft, placement, owing_restart(placement, files), why, files)


def write_at_once(draft: Draft, placement: Placement, files: CaFiles, title: str) -> None:
    hosts = (placed.host for placed in placement.members if files[placed.host.name])
    draft.add(title, [(host, [WriteCertificates(files[host.name])]) for host in hosts])


def owing_restart(placement: Placement, files: CaFiles) -> list[PlacedMember]:
    def owes(host: Host) -> bool:
        return bool(files[host.name]) or host.node.certificates.trust_changed or not host.node.setup.pid

    return [placed for placed in placement.members if owes(placed.host)]


def move_keys(draft: Draft, placement: Placement, rotation: Rotation) -> None:
    """The new key takes the old one's name, and a key that nothing replaces is set aside."""
    new, signer = new_ca_of(draft, rotation)
    work = [(placed.host, _key_moves(placed, new, rotation)) for placed in placement.members]
    copies = any(isinstance(operation, CopyCaKey) for dummy, operations in work for operation in operations)
    signing.borrow(draft, [signer] if copies else [])
    draft.add("Replace the old CA's key on {hosts}", work)


def new_ca_of(draft: Draft, rotation: Rotation) -> tuple[Certificate, trust.Signer]:
    new = pki.read_all(rotation.new)[0]
    signing.require_valid(draft.world, new)
    signer = trust.signer_for(new, draft.world)
    if not signer:
        raise Refusal(
            f"{draft.world.options.group}: A rotation to the CA {new.common_name} is under way, but no member has "
            "that CA's key. Give that CA in etcd_ca_cert and etcd_ca_key.",
            code=RefusalCode.BAD_INPUT,
        )
    return new, signer


def _changed(placement: Placement, change: Callable[[tuple[Certificate, ...]], tuple[Certificate, ...]]) -> CaFiles:
    def of(host: Host) -> dict[str, str]:
        trusted = {path: pki.read_all(text) for path, text in trust.trusted_files_and_copies(host).items()}
        texts = {path: pki.bundle_of(change(cas)) for path, cas in trusted.items()}
        return {path: text for path, text in texts.items() if text != pki.bundle_of(trusted[path])}

    return {placed.host.name: of(placed.host) for placed in placement.members}


def _key_copies(host: Host, rotation: Rotation, signer: trust.Signer) -> list[Operation]:
    halves = host.node.certificates.public_keys
    new = signer.ca
    if signer.is_users or new.public_key in halves.values():
        return []
    copies: list[Operation] = []
    for path, text in trust.trusted_files(host).items():
        old = {ca.public_key for ca in pki.read_all(text) if ca.fingerprint in rotation.old}
        if new.spreads or old & set(halves.values()):
            *dummy, waiting = ca_key_files(path)
            copies.append(CopyCaKey(ca=new.pem, path=waiting))
    return copies


def _key_moves(placed: PlacedMember, new: Certificate, rotation: Rotation) -> list[Operation]:
    host = placed.host
    halves = host.node.certificates.public_keys
    own = {leaf.key_file for leaf in trust.member_leaves(host, placed.member.peer_urls)}
    moves: list[Operation] = []
    for path, text in trust.trusted_files(host).items():
        *names, waiting = ca_key_files(path)
        staying = {ca.public_key for ca in pki.read_all(text) if ca.fingerprint not in rotation.old and ca != new}
        free = [name for name in names if name not in own and halves.get(name) not in staying]
        taken = [name for name in free if halves.get(name)]
        if halves.get(waiting) == new.public_key:
            targets = taken or free[:1]
            moves += [CopyCaKey(new.pem, name, drop=waiting if name == targets[-1] else "") for name in targets]
        else:
            moves += [SetCaKeyAside(name) for name in taken if halves[name] != new.public_key]
    return list(dict.fromkeys(moves))
