"""Reading a whole write-ahead log with its checksums: which entries can be trusted, and where it is damaged."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import IO

from .._base import protobuf
from .._base.protobuf import NUMBER, number_in
from .._model.salvage.member_files import LogPiece, LogReport, LogRun
from .disk import size_of_file
from .wal import FIRST_SEGMENT, own_segments
from .wal_records import (
    CRC,
    ENTRY,
    HIGHEST_TERM,
    METADATA,
    SECTOR,
    SNAPSHOT,
    STATE,
    RaftEntry,
    WalBreak,
    WalRecord,
    checked_records,
    entries_from,
    entry_head,
    usual_number,
)

# A record's type is not under its CRC, so the data must have the very form of that type.
_STATE = re.compile(rb"\x08" + NUMBER + rb"\x10" + NUMBER + rb"\x18" + NUMBER)
_TWO_NUMBERS = re.compile(rb"\x08" + NUMBER + rb"\x10" + NUMBER)
# The fields of a change of the member list, and two of its types. Promoting a learner adds a voter.
_CHANGE_TYPE = 2
_CHANGE_MEMBER = 3
_ADD_VOTER = 0
_REMOVE = 1


def check_log(
    folder: str, known_voters: Mapping[int, Iterable[int]] | None = None, first_index: int = 0
) -> tuple[LogReport, list[str]]:
    """The report, and a sentence for each damaged segment. `known_voters` has the voters' IDs at some indexes."""
    reading = _Reading()
    paths = segments_from(folder, first_index)
    for path in paths:
        with open(path, "rb") as file:
            reading.read_segment(path, file, is_last=path == paths[-1])
    return reading.report(known_voters or {}), list(reading.damage.values())


def entries_of(pieces: Iterable[LogPiece]) -> Iterator[RaftEntry]:
    """A piece may have been cut to fewer entries than lie at its offset. The checksums are not verified again."""
    for piece in pieces:
        wanted = piece.first
        with open(piece.segment, "rb") as file:
            for entry in entries_from(file, piece.offset, piece.crc):
                if entry.number == wanted:
                    yield entry
                    wanted += 1
                if wanted > piece.last:
                    break
        if wanted <= piece.last:
            raise OSError(f"{piece.segment} has changed while it was read")


def segments_from(folder: str, first_index: int) -> list[str]:
    """Those that may have this entry or a later one."""
    paths = own_segments(folder)
    while len(paths) > 1 and _numbers_in_name(paths[1])[1] <= first_index:
        del paths[0]
    return paths


def _numbers_in_name(segment: str) -> tuple[int, int]:
    sequence, index = os.path.basename(segment)[: -len(".wal")].split("-")
    return int(sequence, 16), int(index, 16)


class _Reading:
    def __init__(self) -> None:
        self.damage: dict[str, str] = {}
        self._runs: list[LogRun] = []
        # The open run. The `last` of its last piece is brought up to date only when that piece ends.
        self._pieces: list[LogPiece] = []
        self._last = 0
        self._commit = 0
        self._highest = 0
        self._member_changes: dict[int, bytes] = {}
        self._is_restored = False
        self._has_clean_end = False
        self._segment = ""
        # The CRC at the end of the last record, or None after a break.
        self._crc: int | None = None

    def read_segment(self, path: str, file: IO[bytes], is_last: bool) -> None:
        sequence, dummy = _numbers_in_name(path)
        if self._segment and sequence != _numbers_in_name(self._segment)[0] + 1:
            self._note_break(self._segment, f"The segment of the log that follows {self._segment} is missing.")
        previous = self._segment
        self._segment = path
        end = 0
        # Only what follows a break shows whether it is a torn write.
        torn: WalBreak | None = None
        for item in checked_records(file):
            if torn:
                self._note_damage(torn)
                torn = None
            if isinstance(item, WalBreak):
                if item.may_be_torn and is_last:
                    torn = item
                else:
                    self._note_damage(item)
                continue
            if not item.start and self._crc not in (None, item.crc):
                self._note_break(previous, f"{previous} ends before the next segment of the log begins.")
            self._crc = item.crc
            end = item.end
            if not self._take(item):
                self._note_damage(WalBreak(item.start, "a record has the wrong type"))
        if not end:
            self._note_break(path, f"{path} is empty.")
        # etcd fills its last segment with zeros in advance. If they begin with a sector, that may have been blanked.
        has_blank_rest = end < size_of_file(file) and end % SECTOR != 0
        self._has_clean_end = self._crc is not None and not torn and has_blank_rest

    def report(self, known_voters: Mapping[int, Iterable[int]]) -> LogReport:
        # The records after the last damage may hold no entry.
        has_clean_end = self._has_clean_end and bool(self._pieces or not self.damage)
        self._close_run()
        runs = tuple(self._runs)
        pieces = runs[0].pieces if runs else ()
        # The raft snapshot of a restore lies before the first leader's entries, so damage cannot have hidden it.
        has_start = bool(pieces) and pieces[0].first == 1 and pieces[-1].term > 1
        starts_empty = has_start and pieces[0].segment.endswith(FIRST_SEGMENT) and not self._is_restored
        return LogReport(runs, starts_empty, has_clean_end, self._highest, self._voters(known_voters))

    def _take(self, record: WalRecord) -> bool:
        """Return whether the data fits the record's type."""
        if record.kind == ENTRY:
            return self._take_entry(record)
        if record.kind == STATE:
            return self._take_state(record.data)
        if record.kind == SNAPSHOT:
            return self._take_snapshot(record.data)
        if record.kind == METADATA:
            return bool(_TWO_NUMBERS.fullmatch(record.data))
        return record.kind == CRC and not record.data

    def _take_entry(self, record: WalRecord) -> bool:
        head = entry_head(record.data)
        if not head:
            return False
        index, term, member_change = head
        piece = self._pieces[-1] if self._pieces else None
        if not piece or index != self._last + 1 or piece.term != term or piece.segment != self._segment:
            self._begin_piece(index, term, record)
        self._last = index
        if member_change:
            self._member_changes[index] = member_change
        return True

    def _begin_piece(self, index: int, term: int, record: WalRecord) -> None:
        """An entry replaces the one that has its index, and all after that."""
        if index > self._last + 1:
            self._close_run()
        self._end_piece()
        while self._pieces and self._pieces[-1].first >= index:
            self._pieces.pop()
        if self._pieces:
            self._pieces[-1] = replace(self._pieces[-1], last=index - 1)
        if index <= self._last:
            self._commit = min(self._commit, index - 1)
            self._member_changes = {at: change for at, change in self._member_changes.items() if at < index}
        self._pieces.append(LogPiece(term, index, index, self._segment, record.start, record.crc_before))

    def _take_state(self, data: bytes) -> bool:
        found = _STATE.fullmatch(data)
        if not found or not 0 < usual_number(found.group(1)) < HIGHEST_TERM:
            return False
        commit = number_in(found.group(3))
        self._highest = max(self._highest, commit)
        # A higher index was committed on a leader whose entries this member has not got, and may contradict.
        if commit <= self._last:
            self._commit = commit
        return True

    def _take_snapshot(self, data: bytes) -> bool:
        found = _TWO_NUMBERS.match(data)
        if not found or number_in(found.group(2)) >= HIGHEST_TERM:
            return False
        index, term = map(number_in, found.groups())
        self._highest = max(self._highest, index)
        self._is_restored |= index > 0 and term == 1
        self._end_piece()
        # A leader sends a snapshot in place of the entries that a member lacks, or has from a leader that lost.
        is_own = any(piece.term == term and piece.first <= index <= piece.last for piece in self._pieces)
        if not is_own and self._pieces and index >= self._pieces[0].first:
            self._close_run()
        return True

    def _note_damage(self, found: WalBreak) -> None:
        self._note_break(self._segment, f"{self._segment} is damaged: at byte {found.offset} {found.cause}.")

    def _note_break(self, path: str, sentence: str) -> None:
        self.damage.setdefault(path, sentence)
        self._close_run()
        self._crc = None

    def _end_piece(self) -> None:
        if self._pieces:
            self._pieces[-1] = replace(self._pieces[-1], last=self._last)

    def _close_run(self) -> None:
        self._end_piece()
        if self._pieces:
            self._runs.append(LogRun(tuple(self._pieces), self._commit))
        self._pieces = []
        self._last = 0
        self._commit = 0

    def _voters(self, known_voters: Mapping[int, Iterable[int]]) -> tuple[str, ...]:
        """They are counted from the earliest point after which no change can be hidden by damage."""
        known = {0: (), **known_voters}
        starts = [index for index in known if self._runs and index + 1 >= self._runs[-1].pieces[0].first]
        if not starts:
            return ()
        voters = set(known[min(starts)])
        for index, change in sorted(self._member_changes.items()):
            fields = dict(protobuf.fields(change)) if index > min(starts) else {}
            member = int(fields.get(_CHANGE_MEMBER, 0))
            if fields.get(_CHANGE_TYPE) == _ADD_VOTER:
                voters.add(member)
            elif fields.get(_CHANGE_TYPE) == _REMOVE:
                voters.discard(member)
        return tuple(sorted(f"{voter:x}" for voter in voters))
