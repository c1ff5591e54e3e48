"""The private keys of this cluster that a host holds, and which of them the collection has made."""

from __future__ import annotations

from dataclasses import dataclass

from ....module_utils._model.record import KeysLeft
from ....module_utils._model.settings.tls_files import REPLACED, ca_key_files
from ....module_utils._model.setup import with_client_files
from ..core import pki
from ..core.pki import Certificate
from ..hosts.placement import HostPlace, Placement
from ..hosts.setups import is_stacked
from ..hosts.world import Host
from . import trust


@dataclass(frozen=True)
class HeldKey:
    path: str
    # The member's certificate for it or, for a CA's key, the CA file.
    cert_file: str
    # The CA that has signed that certificate, or whose key it is.
    ca: Certificate
    is_ca: bool
    # The collection has made it. Any other key is the user's, and is never deleted.
    is_made: bool


def present_cas(placement: Placement) -> list[Certificate]:
    """The CAs that the members trust, and the one that a rotation is bringing in."""
    texts = [text for placed in placement.members for text in trust.trusted_files(placed.host).values()]
    rotation = placement.record.rotation
    if rotation and not rotation.is_finished:
        texts.append(rotation.new)
    return list(dict.fromkeys(ca for text in texts for ca in pki.read_all(text)))


def former_cas(placement: Placement) -> list[Certificate]:
    """The CAs that a rotation has replaced, as the members' old CA files show."""
    beside = (placed.host.node.certificates.beside for placed in placement.members)
    kept = (text for files in beside for path, text in files.items() if REPLACED in path)
    present = present_cas(placement)
    return list(dict.fromkeys(ca for text in kept for ca in pki.read_all(text) if ca not in present))


def held_keys(placement: Placement, host: Host) -> list[HeldKey]:
    """This cluster's keys on the host. A stacked member's are left out, because `kubeadm reset` deletes them."""
    if not host.seen or is_stacked(host):
        return []
    files = host.node.certificates
    cas = [*present_cas(placement), *former_cas(placement)]
    keys = {}
    for leaf in trust.leaves(with_client_files(host.node.setup)):
        chain = files.pems.get(leaf.cert_file, "")
        certificate = trust.first_of(chain)
        issuer = pki.issuer_of(chain, pki.bundle_of(cas))
        if certificate and issuer and leaf.key_file in files.public_keys:
            is_made = certificate.is_generated and files.public_keys[leaf.key_file] == certificate.public_key
            keys[leaf.key_file] = HeldKey(leaf.key_file, leaf.cert_file, issuer, is_ca=False, is_made=is_made)
        if not leaf.ca_file:
            continue
        for path in ca_key_files(leaf.ca_file):
            ca = next((ca for ca in cas if ca.public_key == files.public_keys.get(path)), None)
            if ca:
                keys[path] = HeldKey(path, leaf.ca_file, ca, is_ca=True, is_made=ca.is_generated)
    return list(keys.values())


def working_keys(placement: Placement, host: Host) -> list[HeldKey]:
    """The host's keys that the collection has made, and that the cluster still accepts."""
    present = present_cas(placement)
    return [key for key in held_keys(placement, host) if key.is_made and key.ca in present]


def place_of_removed(placement: Placement, left: KeysLeft) -> HostPlace | None:
    """Find the removed host. It may have come into the inventory only after its member was removed."""
    for place in placement.places:
        removal = placement.removal_of(place.host)
        had_that_member = removal and left.member_id and removal.id == left.member_id
        if place.host.name == left.name or had_that_member:
            return place
    return None


def may_still_connect(placement: Placement, left: KeysLeft) -> bool:
    """Whether a removed host may still have keys that work.

    That ends when their CAs are no longer trusted, when the host is a member again, or when it is seen without them.
    """
    if not any(ca.fingerprint in left.cas for ca in present_cas(placement)):
        return False
    place = place_of_removed(placement, left)
    if not place:
        return True
    is_clean = place.host.seen and not working_keys(placement, place.host)
    return not place.member and not is_clean
