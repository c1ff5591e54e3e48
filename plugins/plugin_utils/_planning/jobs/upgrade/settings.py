"""What becomes of a member's settings when it gets another minor of etcd."""

from __future__ import annotations

import json
from collections.abc import Iterator

from .....module_utils._model.releases import series_of
from .....module_utils._model.settings.renamed import (
    GATES,
    gates_unknown_to,
    means_the_same,
    takes_both_forms,
    translated,
)
from .....module_utils._model.versions import minor
from ...._analysis.core.wording import listed
from ...._analysis.hosts.placement import PlacedMember


def translation_for(placed: PlacedMember, target: str) -> dict[str, str | None]:
    """The changes that go along with the new program. There are none if one cannot be made, or would not stay."""
    changes = _needed_changes(placed, target)
    origins = placed.host.node.setup.origins
    is_locked = any(key in origins and origins[key].locked for key in changes)
    if is_locked or _undone_by_inventory(placed, target):
        return {}
    # The inventory may list the same gates in another order, for which `cluster` would restart the member.
    return {key: placed.host.options.settings.get(key) or value for key, value in changes.items()}


def settings_refusals(placed: PlacedMember, target: str) -> Iterator[str]:
    """Which flags the new version lacks is asked of its program, once that has been fetched."""
    name = placed.host.name
    setup = placed.host.node.setup
    for key, value in series_of(target).dropped_values.items():
        if setup.settings.get(key) == value:
            yield f"{name}: etcd {target} has dropped {key}={value}. Take it out of {setup.origins[key].path}."
    if setup.doubled_keys:
        yield (
            f"{name}: {listed(setup.doubled_keys)} are given as both flag and variable, which etcd {target} "
            f"refuses. Take the flags out of {setup.unit_file}."
        )
    gates = gates_unknown_to(target, setup.settings)
    if gates:
        yield (
            f"{name}: etcd {target} has nothing like the feature gate {listed(gates)}. Take it out of {GATES} in "
            f"{setup.origins[GATES].path}."
        )
    elif _undone_by_inventory(placed, target) and not takes_both_forms(target):
        yield (
            f"{name}: etcd_settings has {listed(_undone_by_inventory(placed, target))} in a form that does not fit "
            f"etcd {target}. Put `{json.dumps(_needed_changes(placed, target))}` into etcd_settings, and run again."
        )


def _needed_changes(placed: PlacedMember, target: str) -> dict[str, str | None]:
    if minor(placed.member.version) == minor(target):
        return {}
    return translated(placed.host.node.setup.settings, target)


def _undone_by_inventory(placed: PlacedMember, target: str) -> list[str]:
    """The keys that the next run of `cluster` would change back."""
    desired = placed.host.options.settings
    changes = _needed_changes(placed, target)
    return [key for key, value in changes.items() if key in desired and not means_the_same(key, desired[key], value)]
