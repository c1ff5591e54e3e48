"""Joining the readable parts of the members' logs into the one log that the cluster agreed on.

Raft gives the rules. Two logs that have an entry with the same index and term are the same up to that entry. And the
log with the highest term, and then the highest index, has every entry that a client was told is written.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from .member_files import LogPiece, LogReport, LogRun


@dataclass(frozen=True)
class HostPiece:
    host: str
    piece: LogPiece


@dataclass(frozen=True)
class Lineage:
    # They may overlap. Of those that have an entry, the first is used.
    pieces: tuple[HostPiece, ...] = ()
    # The last entry that some log shows to be committed. Later ones may have been acknowledged all the same.
    commit: int = 0
    starts_empty: bool = False

    @property
    def last_index(self) -> int:
        return max((one.piece.last for one in self.pieces), default=0)

    def after(self, index: int, term: int = 0) -> list[HostPiece]:
        """The entries that follow this one, up to the first that no log has. The term is 0 if it is not known."""
        following: list[HostPiece] = []
        while True:
            found = next((one for one in self.pieces if one.piece.first <= index + 1 <= one.piece.last), None)
            # Entries of an earlier term are from a leader that lost.
            if not found or found.piece.term < term:
                return following
            following.append(HostPiece(found.host, replace(found.piece, first=index + 1)))
            index = found.piece.last
            term = found.piece.term

    def up_to(self, index: int) -> list[HostPiece]:
        """This entry and those before it, back to the last that no log has."""
        earlier: list[HostPiece] = []
        while True:
            found = next((one for one in self.pieces if one.piece.first <= index <= one.piece.last), None)
            if not found:
                return earlier[::-1]
            earlier.append(HostPiece(found.host, replace(found.piece, last=index)))
            index = found.piece.first - 1


def lineage_of(logs: Mapping[str, LogReport]) -> Lineage:
    """An earlier host's entries are preferred. A log whose committed entries contradict theirs is left out."""
    runs: list[tuple[str, LogRun]] = []
    # For each term, the first and the last of its entries that are known to belong.
    known: dict[int, tuple[int, int]] = {}
    for host, log in logs.items():
        committed = [piece for run in log.runs for piece in _cut(run, run.commit)]
        if not any(_contradicts(piece, known) for piece in committed):
            runs += ((host, run) for run in log.runs)
            _learn(known, committed)
    _follow(known, [run for dummy, run in runs])
    ends = (piece for dummy, run in runs for piece in run.pieces if not _contradicts(piece, known))
    newest = max(ends, key=lambda piece: (piece.term, piece.last), default=None)
    if newest:
        _learn(known, [newest])
        _follow(known, [run for dummy, run in runs])
    return Lineage(
        tuple(HostPiece(host, piece) for host, run in runs for piece in _cut(run, _end_of_agreement(run, known))),
        max((run.commit for dummy, run in runs), default=0),
        any(logs[host].starts_empty for host, dummy in runs),
    )


def _follow(known: dict[int, tuple[int, int]], runs: Sequence[LogRun]) -> None:
    """Learn the entries that precede a known one in some run, until there are no more."""
    before = None
    while before != known:
        before = dict(known)
        for run in runs:
            _learn(known, _cut(run, _end_of_agreement(run, known)))


def _learn(known: dict[int, tuple[int, int]], pieces: Iterable[LogPiece]) -> None:
    for piece in pieces:
        first, last = known.get(piece.term, (piece.first, piece.last))
        known[piece.term] = (min(first, piece.first), max(last, piece.last))


def _end_of_agreement(run: LogRun, known: Mapping[int, tuple[int, int]]) -> int:
    """One leader wrote all entries of a term, so those before a known one belong too."""
    for piece in reversed(run.pieces):
        dummy, last = known.get(piece.term, (0, 0))
        if last >= piece.first:
            return min(last, piece.last)
    return 0


def _contradicts(piece: LogPiece, known: Mapping[int, tuple[int, int]]) -> bool:
    """In one log, the terms never fall."""
    for term, (first, last) in known.items():
        if (term < piece.term and last >= piece.first) or (term > piece.term and first <= piece.last):
            return True
    return False


def _cut(run: LogRun, last: int) -> list[LogPiece]:
    return [replace(piece, last=min(piece.last, last)) for piece in run.pieces if piece.first <= last]
