"""Writes into a live cluster that never replace what somebody else has written."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from .client.client import Client
from .wire.errors import EtcdError

# etcd's own limits are 128 operations and 1.5 MiB. Small transactions keep no other client waiting.
_MOST_KEYS = 64
_MOST_BYTES = 256 << 10
_TOO_LARGE = ("too many operations in txn request", "request is too large")


def put_if_absent(client: Client, pairs: Iterable[tuple[bytes, bytes]]) -> dict[bytes, int]:
    """Write keys and values in their order. Return the revision of each key that was absent."""
    written: dict[bytes, int] = {}
    for batch in _batches(pairs):
        written.update(_put_batch(client, batch))
    return written


def _put_batch(client: Client, batch: Sequence[tuple[bytes, bytes]]) -> dict[bytes, int]:
    try:
        revision = client.put_all_if_absent(batch)
    except EtcdError as error:
        if error.reason not in _TOO_LARGE or len(batch) == 1:
            raise
        revision = 0
    if revision:
        return {key: revision for key, dummy in batch}
    if len(batch) == 1:
        return {}
    middle = len(batch) // 2
    return {**_put_batch(client, batch[:middle]), **_put_batch(client, batch[middle:])}


def _batches(pairs: Iterable[tuple[bytes, bytes]]) -> Iterator[list[tuple[bytes, bytes]]]:
    batch: list[tuple[bytes, bytes]] = []
    size = 0
    for key, value in pairs:
        if batch and (len(batch) == _MOST_KEYS or size + len(value) > _MOST_BYTES):
            yield batch
            batch = []
            size = 0
        batch.append((key, value))
        size += len(key) + len(value)
    if batch:
        yield batch
