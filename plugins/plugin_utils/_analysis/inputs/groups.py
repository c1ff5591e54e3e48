"""etcd_group, which names the inventory group of one cluster, or the groups of a fleet."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from ....module_utils._base.errors import QuorateError
from .conversion import words_in
from .role_variables import Options

GROUP_VARIABLE = "etcd_group"


def named_groups(given: Any) -> tuple[str, ...]:
    try:
        return words_in("" if given is None else given) or (Options.group,)
    except QuorateError as error:
        raise QuorateError(f"{GROUP_VARIABLE}: {error}") from None


def own_group(named: Sequence[str], groups_of_host: Collection[str]) -> str:
    """The group of a host's own cluster. A host that is in none of them, such as an API server, gets the first."""
    return next((group for group in named if group in groups_of_host), named[0])
