"""Adding up the keys of a database by their prefixes, in a bounded amount of memory."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from .._model.inspection.space import GroupSpace, ResourceSpace
from .._model.kubernetes.stored_keys import object_key
from .key_counts import LONGEST_NAME, printable

_MOST_PREFIXES = 40_000
# A key with no slash inside, such as session-17, has its first word as its prefix.
_FIRST_WORD = re.compile(rb"/?[A-Za-z]+[-_.:]")
_LISTED = 10
_LISTED_NAMESPACES_OF_A_RESOURCE = 3
# A prefix below another is listed only if it has this share of all keys' size.
_NOTABLE_SHARE = 0.02
# A prefix is left out if a longer one has this share of it.
_NEARLY_ALL = 0.99


@dataclass
class Sizes:
    keys: int = 0
    live: int = 0
    old: int = 0

    @property
    def total(self) -> int:
        return self.live + self.old

    def add(self, other: Sizes) -> None:
        self.keys += other.keys
        self.live += other.live
        self.old += other.old


def prefix_of(key: bytes) -> bytes:
    """The key up to its last slash."""
    end = key.rfind(b"/", 1, LONGEST_NAME)
    if end > 0:
        return key[: end + 1]
    word = _FIRST_WORD.match(key, 0, LONGEST_NAME)
    return word.group() if word else b""


class PrefixSizes:
    def __init__(self) -> None:
        # Each has the keys that are directly below it.
        self._direct: dict[bytes, Sizes] = defaultdict(Sizes)

    def of_key(self, key: bytes) -> Sizes:
        """The sizes to which this key adds."""
        if len(self._direct) > _MOST_PREFIXES:
            self._merge_the_smallest()
        return self._direct[prefix_of(key)]

    def add(self, other: PrefixSizes) -> None:
        for prefix, sizes in other._direct.items():
            self.of_key(prefix).add(sizes)

    @property
    def of_all(self) -> Sizes:
        everything = Sizes()
        for sizes in self._direct.values():
            everything.add(sizes)
        return everything

    def largest_prefixes(self, scale: float) -> tuple[GroupSpace, ...]:
        totals = self._with_longer_prefixes()
        everything = totals.pop(b"", Sizes()).total
        listed = dict(totals)
        for prefix, sizes in totals.items():
            parent = _parent_of(prefix)
            if parent and sizes.total >= _NEARLY_ALL * totals[parent].total:
                listed.pop(parent, None)
        for prefix in list(listed):
            if totals[prefix].total < _NOTABLE_SHARE * everything and any(one in listed for one in _parents_of(prefix)):
                del listed[prefix]
        return _largest({printable(prefix): sizes for prefix, sizes in listed.items()}, scale, _LISTED)

    def largest_resources(self, scale: float) -> tuple[ResourceSpace, ...]:
        by_resource: dict[str, Sizes] = defaultdict(Sizes)
        namespaces: dict[str, dict[str, Sizes]] = defaultdict(lambda: defaultdict(Sizes))
        for resource, namespace, sizes in self._of_kubernetes():
            by_resource[resource].add(sizes)
            if namespace:
                namespaces[resource][namespace].add(sizes)
        return tuple(
            ResourceSpace(
                **vars(one), namespaces=_largest(namespaces[one.name], scale, _LISTED_NAMESPACES_OF_A_RESOURCE)
            )
            for one in _largest(by_resource, scale, _LISTED)
        )

    def largest_namespaces(self, scale: float) -> tuple[GroupSpace, ...]:
        by_namespace: dict[str, Sizes] = defaultdict(Sizes)
        for dummy, namespace, sizes in self._of_kubernetes():
            if namespace:
                by_namespace[namespace].add(sizes)
        return _largest(by_namespace, scale, _LISTED)

    def _of_kubernetes(self) -> Iterable[tuple[str, str, Sizes]]:
        """Each resource is named as kubectl takes it."""
        for prefix, sizes in self._direct.items():
            found = object_key(f"{printable(prefix)}any-name")
            if found:
                yield ".".join(filter(None, (found.resource, found.group))), found.namespace, sizes

    def _with_longer_prefixes(self) -> dict[bytes, Sizes]:
        totals: dict[bytes, Sizes] = defaultdict(Sizes)
        for prefix, sizes in self._direct.items():
            for including in (prefix, *_parents_of(prefix)):
                totals[including].add(sizes)
        return totals

    def _merge_the_smallest(self) -> None:
        """The shorter prefix stays exact. A merged one that comes again is counted from there on."""
        while len(self._direct) > _MOST_PREFIXES // 2:
            by_size = sorted(self._direct, key=lambda prefix: self._direct[prefix].total)
            for prefix in by_size[: len(by_size) * 2 // 3]:
                sizes = self._direct.pop(prefix)
                self._direct[_parent_of(prefix)].add(sizes)


def _parent_of(prefix: bytes) -> bytes:
    return prefix_of(prefix[:-1])


def _parents_of(prefix: bytes) -> list[bytes]:
    """The last one is the empty prefix."""
    parents = []
    while prefix:
        prefix = _parent_of(prefix)
        parents.append(prefix)
    return parents


def _largest(groups: Mapping[str, Sizes], scale: float, count: int) -> tuple[GroupSpace, ...]:
    largest = sorted(groups.items(), key=lambda group: (-group[1].total, group[0]))[:count]
    return tuple(GroupSpace(name, one.keys, int(one.live * scale), int(one.old * scale)) for name, one in largest)
