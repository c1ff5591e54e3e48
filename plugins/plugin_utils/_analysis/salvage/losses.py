"""What rebuilt data holds, and what is or may be lost, in sentences for the operator."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....module_utils._model.members.cluster import quorum
from ....module_utils._model.salvage.member_files import OPEN_END, Revisions
from ....module_utils._model.salvage.rebuilt import LOST_LEASE_SECONDS, Prefix, Rebuilt
from ....module_utils._model.salvage.recipes import BaseKind
from ..core.wording import counted, duration, listed
from .choice import Forecast, Holder, agreeing_with, joint_lineage

NOTHING_IS_LOST = "Nothing is lost"
UNLESS_PUT_BACK = "That holds unless somebody has put back older files or an older disk, which the files cannot show."
_NAMED_RANGES = 10


def missing_entries(reach: int, holders: Sequence[Holder]) -> int:
    """How many committed entries some member is known to have had after this one."""
    return max(max((holder.files.highest_index for holder in holders), default=0) - reach, 0)


def witnesses_of_every_write(rebuilt: Rebuilt, holders: Sequence[Holder]) -> list[str]:
    """The hosts whose logs prove that the data has every acknowledged write, or none if there is no such proof.

    A write is acknowledged once a majority has it. So logs that are whole at their end prove it, if every majority
    includes one of them.
    """
    if rebuilt.has_holes or rebuilt.is_apart_from_logs or missing_entries(rebuilt.reach, holders):
        return []
    lineage = joint_lineage(holders)
    if rebuilt.reach < lineage.last_index:
        return []
    used = {one.host for one in lineage.pieces}
    whole = [holder for holder in holders if holder.name in used and _has_whole_end(holder)]
    furthest = max(whole, key=lambda holder: holder.files.log.last_index, default=None)
    voters = set(furthest.files.log.voters) if furthest else set()
    unheard = voters - {holder.member_id for holder in whole}
    return [holder.name for holder in whole] if voters and len(unheard) < quorum(len(voters)) else []


def is_unchecked(rebuilt: Rebuilt, founder: Holder, holders: Sequence[Holder]) -> bool:
    """Whether a flipped bit in a stored value could have gone unseen. Another member's equal database rules it out."""
    if not rebuilt.unchecked_revision:
        return False
    trees = (tree for tree in founder.files.trees if tree.is_whole and tree.revision == rebuilt.unchecked_revision)
    return not any(len(agreeing_with(tree, holders)) > 1 for tree in trees)


def what_came_back(rebuilt: Rebuilt, founder: Holder, holders: Sequence[Holder]) -> list[str]:
    return [
        f"The data comes from {_source(rebuilt.kind, rebuilt.base, founder.name, rebuilt.log_hosts)}.",
        f"It has the revision {rebuilt.revision} and {keys_by_prefix(rebuilt.keys, rebuilt.largest_prefixes)}.",
        *_of_holes(rebuilt),
        *_of_changed_writes(rebuilt, founder, holders),
        *_of_last_writes(rebuilt, founder, holders),
    ]


def keys_by_prefix(keys: int, largest: Sequence[Prefix]) -> str:
    prefixes = [f"{one.keys} under {one.text}" for one in largest if one.text]
    return f"{counted(keys, 'key')}, with {listed(prefixes)}" if prefixes else counted(keys, "key")


def what_would_come_back(forecast: Forecast, holders: Sequence[Holder]) -> str:
    recipe = forecast.recipe
    base = recipe.backup.name if recipe.backup else recipe.tree.path if recipe.tree else ""
    log_hosts = tuple(dict.fromkeys(one.host for one in recipe.entries))
    sentences = [f"A salvage would begin with {_source(recipe.kind, base, forecast.holder.name, log_hosts)}."]
    missing = missing_entries(recipe.reach, holders)
    if recipe.tree and recipe.tree.lost:
        sentences.append(f"Unless a log or a backup has them, it lacks the writes of {_ranges(recipe.tree.lost)}.")
    elif missing:
        sentences.append(f"It would lack the last {_entries(missing)}.")
    else:
        sentences.append("That brings back every write that the files show.")
    return " ".join(sentences)


def _has_whole_end(holder: Holder) -> bool:
    log = holder.files.log
    return log.has_clean_end and log.last_index >= holder.files.highest_index


def _source(kind: BaseKind | None, base: str, host: str, log_hosts: Sequence[str]) -> str:
    logs = f"the log of {listed(log_hosts)}"
    if kind is BaseKind.EMPTY:
        return f"{logs}, which reaches back to the cluster's first write"
    start = {
        BaseKind.BACKUP: f"the backup {base}",
        BaseKind.REWOUND: f"the part of {base} on {host} that lies before its damage",
        BaseKind.MENDED: f"what can be read of {base} on {host}",
    }.get(kind or BaseKind.DATABASE, f"{base} on {host}")
    return f"{start}, with the later entries in {logs}" if log_hosts else start


def _of_holes(rebuilt: Rebuilt) -> Iterator[str]:
    if rebuilt.lost:
        yield (
            f"The data is NOT whole. Writes of {_ranges(rebuilt.lost)} are lost or in doubt. A key that was written "
            "then may be missing or have an older value, and a key that was deleted then may be back."
        )
    if rebuilt.doubtful_keys:
        yield (
            f"{counted(rebuilt.doubtful_keys, 'key')} with a mod revision in those ranges came from free pages or a "
            f"backup, and may have been deleted since. The first: {', '.join(rebuilt.first_doubtful_keys)}."
        )
    if rebuilt.blanked_keys:
        yield (
            f"The values of {counted(rebuilt.blanked_keys, 'key')} end in a blank page, and may be damaged. The "
            f"first: {', '.join(rebuilt.first_blanked_keys)}."
        )
    if rebuilt.has_lost_leases:
        yield f"Leases are lost. Those that keys still have are made again, for {duration(LOST_LEASE_SECONDS)}."
    if rebuilt.has_lost_accounts:
        yield "The users and roles are lost, and authentication is OFF afterwards."


def _of_changed_writes(rebuilt: Rebuilt, founder: Holder, holders: Sequence[Holder]) -> Iterator[str]:
    if rebuilt.corrected_writes:
        yield f"The backup corrects {counted(rebuilt.corrected_writes, 'write')} that the disk has changed."
    if rebuilt.changed_keys and is_unchecked(rebuilt, founder, holders):
        yield (
            f"The disk has probably changed the name or the value of {counted(rebuilt.changed_keys, 'key')}: the log "
            "lacks that write, and has those around it. Such a key is kept, so check it afterwards. The first: "
            f"{', '.join(rebuilt.first_changed_keys)}."
        )


def _of_last_writes(rebuilt: Rebuilt, founder: Holder, holders: Sequence[Holder]) -> Iterator[str]:
    witnesses = witnesses_of_every_write(rebuilt, holders)
    unchecked = is_unchecked(rebuilt, founder, holders)
    missing = missing_entries(rebuilt.reach, holders)
    dropped = joint_lineage(holders).last_index - rebuilt.reach
    later = f"Writes after the revision {rebuilt.revision}"
    if rebuilt.uncommitted:
        yield f"It keeps {_entries(rebuilt.uncommitted)} past the commit index, which may have been acknowledged."
    if rebuilt.is_apart_from_logs:
        yield f"Nothing shows that the members' logs continue this data, so they are not applied. {later} are lost."
    elif missing:
        yield f"It lacks the last {_entries(missing)}. {later} are lost."
    elif dropped > 0:
        yield f"It drops {_entries(dropped)} past the commit index, which may have been acknowledged."
    elif witnesses:
        verdict = "No write is missing" if unchecked else NOTHING_IS_LOST
        yield f"{verdict}: it reaches the end of the log of {listed(witnesses)}, where every acknowledged write is."
        yield UNLESS_PUT_BACK
    else:
        yield f"{later} may be lost: only a lost member, or a damaged end of a log, could have any."
    if unchecked:
        yield (
            f"A database has no checksums. If its disk has changed a key or a value that was written up to the "
            f"revision {rebuilt.unchecked_revision}, that may not show."
        )


def _entries(count: int) -> str:
    return "1 log entry" if count == 1 else f"{count} log entries"


def _ranges(lost: Sequence[Revisions]) -> str:
    """Beyond a few, the last range takes in all others."""
    shown = list(lost[:_NAMED_RANGES])
    shown[-1] = Revisions(shown[-1].first, lost[-1].last)

    def as_text(one: Revisions) -> str:
        if one.last == OPEN_END:
            return f"{one.first} and later"
        return str(one.first) if one.first == one.last else f"{one.first} to {one.last}"

    return f"the revisions {', '.join(map(as_text, shown))}"
