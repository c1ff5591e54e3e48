"""Steps that take the cluster's private keys from a removed host, and the record of those that it may still have."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ....module_utils._model.operations.private_files import DeleteKeys
from ....module_utils._model.record import KeysLeft
from ..._analysis.advice.advice import command
from ..._analysis.core import pki
from ..._analysis.core.steps_taken import StepKind, was_taken
from ..._analysis.core.wording import listed
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.world import Host
from ..._analysis.tls import trust
from ..._analysis.tls.removed_keys import (
    HeldKey,
    former_cas,
    held_keys,
    may_still_connect,
    place_of_removed,
    present_cas,
    working_keys,
)
from ..core.steps import Draft
from ..core.targets import Target, missed_restore
from .certificates import spread_ca_keys


def note_keys_left(draft: Draft, placement: Placement, targets: Sequence[Target]) -> None:
    """A host is noted before its removal, and struck off only once it has been seen without its keys."""
    entries = [left for left in draft.record.keys_left if may_still_connect(placement, left)]
    cas = tuple(ca.fingerprint for ca in present_cas(placement))
    for target in targets:
        if cas and _may_have_keys(placement, target):
            name = target.place.host.name if target.place else _label(target)
            known = next((left for left in entries if left.name == name), KeysLeft(name, "", ()))
            entries = [left for left in entries if left != known]
            entries.append(KeysLeft(name, target.member.id if target.member else known.member_id, cas))
    draft.change_record(keys_left=tuple(sorted(entries, key=lambda left: left.name)))


def _label(target: Target) -> str:
    return (target.member.name or target.member.id) if target.member else ""


def _may_have_keys(placement: Placement, target: Target) -> bool:
    if target.place and target.place.host.seen:
        return bool(working_keys(placement, target.place.host))
    # `rotate_ca` does not replace kubeadm's CA.
    if any(abilities_of(place.host).has_kubeadms_ca for place in placement.places if place.member):
        return False
    if not target.member:
        return missed_restore(placement, target)
    return target.member.started or bool(target.place)


def has_deletion(draft: Draft) -> bool:
    """Only the next observation shows whether the host has kept a key for another of its programs."""
    return any(step.kind is StepKind.DELETE_KEYS for step in draft.steps)


def delete_keys(draft: Draft, placement: Placement, host: Host, staying: Placement, *, for_good: bool) -> None:
    """`staying` has the places of the members that stay. A host that does not go `for_good` is to join again."""
    keys = held_keys(placement, host)
    provided = [key.path for key in keys if not key.is_made and key.ca in present_cas(placement)]
    if for_good and provided:
        draft.warn(
            f"{host.name}: This host can still connect to the cluster with {listed(provided)}, which this collection "
            "did not make and so does not delete. Delete that yourself."
        )
    if was_taken(draft.world.taken, StepKind.DELETE_KEYS, host.name):
        # What is left now is a key that the host still needs.
        return
    made = [key for key in keys if key.is_made]
    if not for_good:
        made = [key for key in made if _can_be_made_again(draft, placement, key)]
    last_copies = []
    for key in made:
        if key.is_ca and not _hand_over(draft, staying, key):
            last_copies.append(key)
    if for_good and last_copies:
        draft.warn(
            f"{host.name}: {listed(key.path for key in last_copies)} is not deleted, as no other member has this CA's "
            "key. Copy it to the same path on a member, and run this again."
        )
    to_delete = [key for key in made if key not in last_copies]
    if not to_delete:
        return
    cas = [*(key.ca for key in to_delete if key.is_ca), *(ca for ca in former_cas(placement) if ca.is_generated)]
    deleting = DeleteKeys(
        own_keys={key.path: key.cert_file for key in to_delete if not key.is_ca},
        ca_keys={key.path: key.cert_file for key in to_delete if key.is_ca},
        ca_public_keys=tuple(dict.fromkeys(ca.public_key for ca in cas)),
    )
    paths = [key.path for key in to_delete]
    draft.add("Delete the private keys on {hosts}", [(host, [deleting])], details=paths, kind=StepKind.DELETE_KEYS)


def _can_be_made_again(draft: Draft, placement: Placement, key: HeldKey) -> bool:
    """A host that is to join again would be stuck without a key that the join cannot give it."""
    if placement.record.tls_move:
        # A join during that move certifies only the URLs that are https already.
        return False
    signer = trust.find_signer(key.ca.pem, draft.world, placement)
    if key.is_ca:
        return bool(signer and not signer.is_users and key.ca.spreads)
    return bool(signer)


def _hand_over(draft: Draft, staying: Placement, key: HeldKey) -> bool:
    """Whether the CA outlives this copy of its key. Where every member should have the key, they get it first."""
    if key.ca in former_cas(staying) or key.ca == trust.first_of(draft.world.options.ca_cert):
        return True
    hosts = [placed.host for placed in staying.members]
    if any(key.ca.public_key in host.node.certificates.public_keys.values() for host in hosts):
        return True
    is_trusted = any(key.ca in pki.read_all(text) for host in hosts for text in trust.trusted_files(host).values())
    if not (key.ca.spreads and is_trusted and trust.signer_for(key.ca, draft.world)):
        return False
    spread_ca_keys(draft, staying)
    return True


def say_rotation_is_due(draft: Draft, placement: Placement) -> None:
    """For the hosts that keep their keys after this plan."""
    planned = [step.as_taken for step in draft.steps]
    for left in draft.record.keys_left:
        place = place_of_removed(replace(placement, record=draft.record), left)
        name = place.host.name if place else left.name
        if not was_taken(planned, StepKind.DELETE_KEYS, name):
            draft.warn(
                f"{name}: Its keys were not deleted, so whoever has them can connect to the cluster. A new CA is due: "
                f"run {command('rotate_ca', draft.world)}."
            )
