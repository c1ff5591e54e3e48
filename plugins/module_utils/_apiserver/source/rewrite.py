"""The edits that give an API server other endpoints and certificate files."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from ..._base.files import FileEdit
from ..._formats.flag_edit import FlagEditor
from ..._formats.flags import flag_values
from . import k3s
from .flag_source import FlagSource
from .flags import OVERRIDES, SERVERS, TLS_FLAGS, EtcdFlags, endpoints_in, overrides_in, overrides_text


def rewrite(source: FlagSource, goal: EtcdFlags) -> tuple[FileEdit, ...]:
    """The edits that give the server these flags."""
    editor = FlagEditor(source.parse)
    old = source.flags
    if goal.endpoints != old.endpoints:
        lists = [endpoints_in(value) for value in flag_values(source.args, SERVERS)]
        for index, urls in reversed(list(enumerate(_shared_out(lists, goal.endpoints)))):
            if not urls:
                editor.remove(SERVERS, index)
            elif urls != lists[index]:
                editor.change(SERVERS, index, ",".join(urls))
    overrides = iter(goal.overrides)
    for index, value in enumerate(flag_values(source.args, OVERRIDES)):
        new = list(itertools.islice(overrides, len(overrides_in(value))))
        if new != overrides_in(value):
            editor.change(OVERRIDES, index, overrides_text(new))
    for name, before, after in zip(TLS_FLAGS, old.tls_files, goal.tls_files):
        if after != before and flag_values(source.args, name):
            editor.change(name, -1, after)
        elif after != before:
            editor.add(
                name, after, beside=SERVERS, spellings=k3s.spellings(name, after) if source.form == "k3s" else ()
            )
    return editor.edits


def _shared_out(lists: Sequence[tuple[str, ...]], wanted: Sequence[str]) -> list[tuple[str, ...]]:
    """Spread the wanted endpoints over a flag that is given several times.

    Each occurrence keeps its endpoints that are still wanted. New endpoints go to the occurrences that have become
    empty, and the rest to the last one.
    """
    kept = [tuple(url for url in urls if url in wanted) for urls in lists]
    new = [url for url in wanted if not any(url in urls for urls in kept)]
    for index, urls in enumerate(kept):
        if not urls and new:
            kept[index] = (new.pop(0),)
    kept[-1] += tuple(new)
    return kept
