"""Finding deleted keys as they last were, and putting back those of the deletion that is confirmed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..._etcd_api.client.client import Client
from ..._etcd_api.conditional_writes import put_if_absent
from ..._model.kubernetes.stored_keys import key_of_namespace
from ..._model.undelete import Deletion, Selection, StoredObject, Undeleted
from .deletions import ALREADY_BACK, DeletedKey, Span, deleted_in, described, find_spans, is_terminating
from .key_history import KeyHistory
from .sources import Sources

_LISTED_DELETIONS = 5
# Beside the newest deletions, the largest is listed. It is sought among so many.
_WEIGHED_DELETIONS = 200


def undelete(sources: Sources, selection: Selection, confirm: str, cluster_id: str, client: Client) -> Undeleted:
    found = Undeleted()
    for depth, dummy in enumerate(sources.deepen()):
        history = KeyHistory(selection, sources.databases)
        found = Undeleted(notes=tuple(sources.notes), lacks_log=sources.lacks_log)
        if selection.namespace and is_terminating(history):
            return replace(found, is_terminating=True)
        if confirm:
            span = Span(*map(int, confirm.split("-")[:2]))
            keys = deleted_in(history, span)
            deletion = described(history, span, keys, cluster_id)
            if deletion.confirm == confirm:
                return _put_back(history, keys, client, replace(found, confirmed=deletion))
        found = replace(found, deletions=_listed(history, cluster_id))
        if not confirm and found.deletions and _is_enough(history, found.deletions[0], depth):
            break
    if selection.namespace and found.deletions and not _has_namespace(history, found.deletions[0]):
        return replace(found, notes=(*found.notes, "The namespace itself cannot come back, so create it first."))
    return found


def _listed(history: KeyHistory, cluster_id: str) -> tuple[Deletion, ...]:
    """Only those that have a key to put back."""
    spans = find_spans(history)[:_WEIGHED_DELETIONS]
    deletions = [described(history, span, deleted_in(history, span), cluster_id) for span in spans]
    useful = [deletion for deletion in deletions if deletion.to_put_back.count]
    largest = max(useful, key=lambda deletion: deletion.to_put_back.count, default=None)
    return tuple(one for number, one in enumerate(useful) if number < _LISTED_DELETIONS or one is largest)


def _is_enough(history: KeyHistory, newest: Deletion, depth: int) -> bool:
    """The live history alone may show a small, recent deletion, and hide the one that is meant."""
    if not history.selection.namespace:
        return depth > 0
    if history.is_present(key_of_namespace(history.selection.namespace).encode()):
        return depth > 0
    # A history that has the namespace as it was before has all that was in it.
    return _has_namespace(history, newest)


def _has_namespace(history: KeyHistory, deletion: Deletion) -> bool:
    """Whether it exists now, or would come back with this deletion."""
    key = key_of_namespace(history.selection.namespace).encode()
    coming = deleted_in(history, Span(deletion.first, deletion.last))
    return history.is_present(key) or any(one.key == key and not one.skipped for one in coming)


def _put_back(history: KeyHistory, keys: Sequence[DeletedKey], client: Client, found: Undeleted) -> Undeleted:
    def pairs() -> Iterator[tuple[bytes, bytes]]:
        return ((one.key, history.value_of(one.key, one.put)) for one in keys if not one.skipped)

    written = put_if_absent(client, pairs())
    if not history.selection.namespace:
        return replace(found, written=len(written))
    # A run may have been stopped before it read them back.
    earlier = {one.key: history.writes[one.key][-1].revision for one in keys if one.skipped == ALREADY_BACK}
    objects = tuple(StoredObject(key.decode(), revision) for key, revision in {**earlier, **written}.items())
    return replace(found, written=len(written), objects=objects)
