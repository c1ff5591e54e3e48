"""The bucket `meta` of a database, in which etcd notes how far it has applied its log and compacted its history."""

from __future__ import annotations

META_BUCKET = b"meta"
INDEX_KEY = b"consistent_index"
TERM_KEY = b"term"
FINISHED_COMPACTION_KEY = b"finishedCompactRev"
SCHEDULED_COMPACTION_KEY = b"scheduledCompactRev"
COMPACTION_KEYS = (FINISHED_COMPACTION_KEY, SCHEDULED_COMPACTION_KEY)


def stored_number(stored: bytes) -> int:
    """An index, a term, or the main part of a revision."""
    return int.from_bytes(stored[:8], "big")
