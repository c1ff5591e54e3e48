"""All that a run has to say of one cluster. The overview of a fleet and the run's files are made from it."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..inputs.options import Options


@dataclass(frozen=True)
class ClusterReport:
    group: str
    options: Options = field(default_factory=Options)
    # What the run prints for it.
    lines: tuple[str, ...] = ()
    # Why the job was refused, or has stopped. Then there is no result.
    reasons: tuple[str, ...] = ()
    # etcd_result, as JSON.
    result: str = "{}"
    fails: bool = True
    # Texts for a file that has several parts, by their names.
    attachments: dict[str, str] = field(default_factory=dict)

    @cached_property
    def data(self) -> dict[str, Any]:
        return dict(json.loads(self.result))
