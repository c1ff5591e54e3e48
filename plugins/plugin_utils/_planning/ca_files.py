"""Steps that change which CAs the members' files trust, and where the CAs' keys lie."""

from __future__ import annotations

from ...module_utils._model.operations.base import Operation
from ...module_utils._model.operations.controller import CopyCaKey
from ...module_utils._model.operations.tls import WriteCertificates
from ...module_utils._model.record import Rotation
from ...module_utils._model.tls_files import ca_key_files
from .._analysis import pki, trust
from .._analysis.pki import Certificate
from .._analysis.placement import PlacedMember, Placement
from .._analysis.world import Host, Refusal
from . import signing
from .steps import Draft


def add_new_ca(draft: Draft, placement: Placement, rotation: Rotation) -> list[PlacedMember]:
    """Returns the members that need a restart to trust it."""
    new, signer = new_ca_of(draft, rotation)
    draft.change_record(rotation=rotation)
    work, changed = [], []
    for placed in placement.members:
        host, files = placed.host, trust.trusted_files(placed.host)
        bundles = {
            path: pki.bundle_of([*pki.read_all(text), new])
            for path, text in files.items()
            if new not in pki.read_all(text)
        }
        lacks_key = not signer.is_users and new.public_key not in host.node.certificates.public_keys.values()
        keys = [CopyCaKey(ca=new.pem, path=ca_key_files(path)[2]) for path in files if lacks_key]
        signing.borrow(draft, [signer] if keys else [])
        # The key goes first and the record next, so that whichever host an interrupted run reached can lead the next.
        work.append((host, [*keys, *draft.recording(host), *_writing(bundles)]))
        changed += [placed] if bundles or _owes_restart(host) else []
    draft.add("Add the new CA to the files of {hosts}", work)
    return changed


def drop_old_cas(draft: Draft, placement: Placement, rotation: Rotation, title: str) -> list[PlacedMember]:
    """Drop the old CAs from the members' files. Returns the members that need a restart to stop trusting them."""
    new, signer = new_ca_of(draft, rotation)
    work, changed = [], []
    for placed in placement.members:
        host = placed.host
        kept = {
            path: pki.bundle_of([new, *(ca for ca in pki.read_all(text) if ca.fingerprint not in rotation.old)])
            for path, text in trust.trusted_files(host).items()
        }
        bundles = {path: text for path, text in kept.items() if text != host.node.certificates.pems.get(path)}
        keys = _key_moves(host, new)
        signing.borrow(draft, [signer] if keys else [])
        work.append((host, [*_writing(bundles), *keys]))
        changed += [placed] if bundles or _owes_restart(host) else []
    draft.add(title, work)
    return changed


def drop_new_ca(draft: Draft, placement: Placement, new: Certificate) -> list[PlacedMember]:
    """Returns the members that need a restart to stop trusting it."""
    work, changed = [], []
    for placed in placement.members:
        files = trust.trusted_files(placed.host).items()
        bundles = {
            path: pki.bundle_of(ca for ca in pki.read_all(text) if ca != new)
            for path, text in files
            if new in pki.read_all(text)
        }
        work.append((placed.host, _writing(bundles)))
        changed += [placed] if bundles or _owes_restart(placed.host) else []
    draft.add("Drop the new CA from the files of {hosts}", work)
    return changed


def _owes_restart(host: Host) -> bool:
    return host.node.certificates.trust_changed or not host.node.setup.pid


def new_ca_of(draft: Draft, rotation: Rotation) -> tuple[Certificate, trust.Signer]:
    new = pki.read_all(rotation.new)[0]
    signer = trust.signer_for(new, draft.world)
    if not signer:
        raise Refusal(
            f"{draft.world.options.group}: The rotation under way is to the CA {new.common_name}, whose key no member "
            "has. Give that CA in etcd_ca_cert and etcd_ca_key."
        )
    return new, signer


def _key_moves(host: Host, new: Certificate) -> list[Operation]:
    places = (ca_key_files(path) for path in trust.trusted_files(host))
    waiting = [files for files in places if host.node.certificates.public_keys.get(files[2]) == new.public_key]
    return [CopyCaKey(ca=new.pem, path=files[0], drop=files[2]) for files in waiting]


def _writing(bundles: dict[str, str]) -> list[Operation]:
    return [WriteCertificates(files=bundles)] if bundles else []
