"""What the engine is told about a job."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from ....module_utils._model.node import Detail
from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.world import World
from ..._analysis.inputs.options import Options
from ..core.steps import Plan
from .job_inputs import JobInput
from .job_results import CLUSTER_STATE, ResultPart

# The parts of the observation that the findings of `status` need, apart from those on speed.
STATUS_DETAILS: tuple[Detail, ...] = (
    "authentication",
    "certificates",
    "compaction",
    "files",
    "peers",
    "permissions",
    "settings",
)


@dataclass(frozen=True)
class Job:
    # A pure function. It raises a Refusal where the job must change nothing.
    plan: Callable[[World, Placement], Plan]
    # It changes the cluster, and so takes the lock.
    locks: bool = True
    # etcd_group may name several clusters, which it then serves side by side. Such a job takes no lock.
    serves_fleet: bool = False
    # Its steps change nothing, so the hosts are not observed again after them.
    only_reads: bool = False
    # The play is on the API servers' group, and etcd's hosts are reached by delegation.
    on_apiservers: bool = False
    # The slower parts of the observation that it needs.
    details: tuple[Detail, ...] = ()
    # The members' data is compared first, unless etcd_verify_data is false.
    compares_data: bool = False
    # What its plan needs beyond the observation and the options.
    inputs: tuple[JobInput, ...] = ()
    # What a run gives at its end, in the order in which it is printed.
    result: tuple[ResultPart, ...] = CLUSTER_STATE

    def details_for(self, options: Options) -> tuple[Detail, ...]:
        return (*self.details, *(detail for job_input in self.inputs for detail in job_input.details(options)))

    @property
    def step_values(self) -> tuple[str, ...]:
        """The keys of the values that the engine keeps from the steps, for the inputs and for the result."""
        return (*self.step_values_for_inputs, *(key for part in self.result for key in part.step_values))

    @property
    def step_values_for_inputs(self) -> tuple[str, ...]:
        return tuple(key for job_input in self.inputs for key in job_input.step_values)
