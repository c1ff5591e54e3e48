"""What comes before any member stops: the checks, certificates for both addresses, and the note in the record."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .....module_utils._base.urls import split_list, valid_urls
from .....module_utils._model.operations.base import Operation
from .....module_utils._model.operations.checks import CheckPorts, CheckReach
from .....module_utils._model.record import AddressMove, MovedMember
from ...._analysis.core import pki
from ...._analysis.core.refusal import Refusal, RefusalCode
from ...._analysis.core.wording import listed
from ...._analysis.hosts.move import LISTENERS, Move
from ...._analysis.hosts.moves import lacks_voters
from ...._analysis.hosts.placement import Placement
from ...._analysis.tls import trust
from ...core import signing
from ...core.editing import require_editable
from ...core.guards import require_sound
from ...core.steps import Draft
from ...roll import rolling

_KEPT_CLIENT_URLS = 20


def prepare(draft: Draft, placement: Placement, moves: Sequence[Move]) -> None:
    """It adds no step once an earlier round or run has done this."""
    world = draft.world
    due = [move for move in moves if move.is_due]
    reasons = [f"{move.host.name}: {move.refusal}" for move in due if move.refusal]
    reasons += [reason for move in due for reason in _pinned_settings(move)]
    reasons += _duplicates(placement, moves)
    if reasons:
        raise Refusal(*reasons, code=RefusalCode.BAD_INPUT)
    if lacks_voters(world, placement):
        require_sound(world, placement, "no-quorum")
    for move in due:
        require_editable(move.placed, move.lacking())
        rolling.check_restartable(move.host, move.lacking())

    noted = _noted(draft, due)
    if noted != draft.record.address_move:
        _check_hosts(draft, moves)
        draft.change_record(address_move=noted)
    work = []
    for move in moves:
        issuing = _issuing(draft, placement.with_moved_members, move, moves) if move.is_due else []
        work.append((move.host, [*issuing, *draft.recording(move.host)]))
    has_certificates = any(len(operations) > 1 for dummy, operations in work)
    title = "Note the move on {hosts}" + (", and issue certificates for both addresses" if has_certificates else "")
    draft.add(title, work)


def _pinned_settings(move: Move) -> Iterator[str]:
    for key, value in move.host.options.settings.items():
        changing = move.listening if key in LISTENERS else move.advertised
        old = [url.host for url in valid_urls(split_list(value or "")) if url.host in changing]
        if old and key in move.settings():
            yield (
                f"{move.host.name}: {key} in etcd_settings has the old address {old[0]}, so the next run of "
                "quorate.etcd.cluster would undo the move. Correct it, or take it out."
            )


def _duplicates(placement: Placement, moves: Sequence[Move]) -> Iterator[str]:
    """The peer URL of a member that is down may be free by now. That of one which runs is not."""
    observed = {move.member.id for move in moves}
    others = [member for member in placement.cluster.members if member.id not in observed]
    holders = {
        url: member.label for member in others if member.reachable or member.is_learner for url in member.peer_urls
    }
    for move in moves:
        for url in move.peer_urls:
            if url in holders and not move.refusal:
                yield (
                    f"{move.host.name}: Its peer URL would be {url}, which {holders[url]} has too. Give each host an "
                    "etcd_address of its own."
                )
            holders.setdefault(url, move.host.name)


def _noted(draft: Draft, due: Sequence[Move]) -> AddressMove:
    """A finished move stays in the record for the members that this one leaves alone."""
    earlier = draft.record.address_move or AddressMove(())
    entries = {}
    for moved in earlier.members:
        if draft.cluster.member(moved.id):
            entries[moved.id] = replace(moved, old_addresses=()) if earlier.finished else moved
    for move in due:
        before = entries.get(move.member.id, MovedMember("", "", (), ()))
        addresses = [*before.old_addresses, *(old for old, new in move.advertised.items() if new == move.address)]
        urls = [*before.old_client_urls, *(url for url in move.member.client_urls if url not in move.client_urls)]
        entries[move.member.id] = MovedMember(
            id=move.member.id,
            address=move.address,
            old_addresses=tuple(dict.fromkeys(old for old in addresses if old != move.address)),
            old_client_urls=tuple(dict.fromkeys(urls))[-_KEPT_CLIENT_URLS:],
        )
    return AddressMove(tuple(entries.values()))


def _check_hosts(draft: Draft, moves: Sequence[Move]) -> None:
    work = []
    for move in moves:
        checks: list[Operation] = []
        settings = move.settings()
        listeners = [url for key in LISTENERS if key in move.lacking() for url in split_list(settings[key])]
        if listeners:
            checks.append(CheckPorts(tuple(listeners), move.host.node.setup.pid))
        peers = [url for other in moves if other is not move and other.is_due for url in other.peer_urls]
        if peers:
            checks.append(CheckReach(planned=tuple(peers)))
        work.append((move.host, checks))
    draft.add("Check the new addresses from {hosts}", work)


def _issuing(draft: Draft, placement: Placement, move: Move, moves: Sequence[Move]) -> list[Operation]:
    """A new certificate keeps the key and the names of the old one. The peers check both until the move has ended."""
    host = move.host
    pems = host.node.certificates.pems
    new_names = set(move.advertised.values())
    wanted = []
    for leaf in trust.member_leaves(host, move.peer_urls, move.settings()):
        chain = pems.get(leaf.cert_file, "")
        certificate = trust.first_of(chain)
        missing = [name for name in leaf.names if name in new_names and not (certificate and certificate.covers(name))]
        if not missing:
            continue
        bundle = pems.get(leaf.ca_file, "")
        signer = trust.find_signer(bundle, draft.world, placement)
        if not signer or not pki.issuer_of(chain, bundle):
            raise Refusal(
                f"{host.name}: {leaf.cert_file} does not cover {listed(missing)}, and no key of its CA is at hand. Put "
                "a certificate there that covers both the old and the new address, or give the CA in etcd_ca_cert and "
                "etcd_ca_key.",
                code=RefusalCode.HOST_NOT_READY,
            )
        wanted.append((leaf, signer))
    signing.borrow(draft, (signer for dummy, signer in wanted))
    peers = [url for other in moves if other is not move for url in other.peer_urls]
    return signing.issuing(draft.world, host, wanted, peers)
