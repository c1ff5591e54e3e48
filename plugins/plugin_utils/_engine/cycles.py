"""Stopping a run that gets nowhere: plans that undo each other, and more rounds than any job needs."""

from __future__ import annotations

import dataclasses
import hashlib
import json
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import Any

from .._analysis.core.refusal import Refusal, RefusalCode
from .._analysis.core.wording import listed
from .._analysis.hosts.world import World
from .._planning.core.steps import Plan, Step

# A forced replacement needs the most rounds, which are three for each member.
_ROUNDS_FOR_EACH_HOST = 4
_ROUNDS_FOR_THE_CLUSTER = 20
# These fields differ from one round to the next, even where the work is the same.
_CHANGING_FIELDS = frozenset({"now", "serial", "database_size"})

# A digest of each step of one plan.
PlanDigest = tuple[str, ...]


def most_rounds(host_count: int) -> int:
    return _ROUNDS_FOR_THE_CLUSTER + _ROUNDS_FOR_EACH_HOST * host_count


def digest_of(world: World, plan: Plan) -> PlanDigest:
    """It stands for the hosts and their operations. The steps' titles play no part."""
    return tuple(_digest_of_step(world, step) for step in plan.steps)


def require_progress(world: World, earlier: Sequence[PlanDigest], plan: Plan) -> None:
    """Refuse a plan with which the run would go round in a circle. `earlier` are the plans that it has carried out."""
    group = world.options.group
    titles = "; ".join(step.title for step in plan.steps)
    length = _cycle_length([*earlier, digest_of(world, plan)])
    if length == 1:
        raise Refusal(
            f"{group}: These steps were taken, and are needed again: {titles}. Something undoes them. "
            "quorate.etcd.status shows the state.",
            code=RefusalCode.NO_PROGRESS,
        )
    if length:
        raise Refusal(
            f"{group}: The run goes round in a circle of {length} plans, which undo each other. These steps were "
            f"taken, and are needed again: {titles}. quorate.etcd.status shows the state.",
            code=RefusalCode.NO_PROGRESS,
        )
    # A circle in which something is new each time, such as a member's ID, never repeats a plan.
    if len(earlier) >= most_rounds(len(world.hosts)):
        raise Refusal(
            f"{group}: The job has not ended after {len(earlier)} plans, which is more than any job needs. Something "
            f"undoes its steps. The next ones would be: {titles}. quorate.etcd.status shows the state.",
            code=RefusalCode.NO_PROGRESS,
        )


def require_few_observations(hosts: Sequence[str], count: int) -> None:
    """`count` is how often in a row the planner has asked for another observation, and has given no plan."""
    if count > most_rounds(len(hosts)):
        raise Refusal(
            f"{listed(hosts)}: These hosts were observed {count} times in a row, and there is still no plan. Something "
            "keeps changing them. quorate.etcd.status shows the state.",
            code=RefusalCode.NO_PROGRESS,
        )


def _cycle_length(plans: Sequence[PlanDigest]) -> int:
    """The number of plans at the end that repeat the steps just before them, or 0.

    One plan that comes again later is no cycle. The API servers get the same endpoints after each replaced member.
    """
    for length in range(1, len(plans)):
        before = [step for plan in plans[:-length] for step in plan]
        latest = [step for plan in plans[-length:] for step in plan]
        if before[-len(latest) :] == latest:
            return length
    return 0


def _digest_of_step(world: World, step: Step) -> str:
    drawn = [text for text in (world.fresh_token, world.fresh_ca, world.fresh_ca_kept) if text]
    text = json.dumps(_comparable(step.work, drawn), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _comparable(value: Any, drawn: Sequence[str]) -> Any:
    """The value as plain data, without the changing fields and the texts that are drawn anew for each round."""
    if dataclasses.is_dataclass(value):
        names = [field.name for field in dataclasses.fields(value) if field.name not in _CHANGING_FIELDS]
        return {type(value).__name__: {name: _comparable(getattr(value, name), drawn) for name in names}}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Mapping):
        return {key: _comparable(item, drawn) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_comparable(item, drawn) for item in value]
    if isinstance(value, str):
        for text in drawn:
            value = value.replace(text, "")
    return value
