"""Whether another etcd program could start with this member's settings and log."""

from __future__ import annotations

from collections.abc import Sequence

from ..._base.errors import QuorateError
from ..._base.outcome import Outcome
from ..._model.node import Data
from ..._model.operations.upgrade import FetchEtcd
from ..._model.releases import panics_on_v2_requests
from ..._model.settings.renamed import keys_in_place_of, translated
from ..._model.setup import Setup
from ..host.known_settings import dropped_settings, has_flag
from ..host.software import version_of
from .v2_requests import would_replay_v2_request

_NOTHING_CHANGED = "No member has got another version in this run."


def check_takeover(setup: Setup, data: Data, program: str, operation: FetchEtcd) -> Outcome:
    version = version_of(program)
    if not version:
        # A package's program may need libraries that only come with the package.
        return Outcome(warnings=("The new etcd cannot be run before it is installed, so its flags were not checked.",))
    if panics_on_v2_requests(version) and would_replay_v2_request(data):
        raise QuorateError(
            f"This member's log still has entries of etcd 3.5, on which etcd {version} would panic at its start. "
            f"{operation.log_fix} {_NOTHING_CHANGED}"
        )
    reasons = []
    for key in dropped_settings(setup, program):
        successors = keys_in_place_of(key, setup.settings[key], version)
        lacking = [successor for successor in successors if not has_flag(program, successor)]
        if lacking:
            reasons.append(
                f"etcd {version} has neither {key} nor {' nor '.join(lacking)}, which would take its place. Take that "
                f"setting out of {setup.origins[key].path}."
            )
        elif key not in operation.translated:
            reasons.append(_to_change_by_hand(setup, key, successors, version))
    if reasons:
        raise QuorateError(f"{' '.join(reasons)} Then run again. {_NOTHING_CHANGED}")
    return Outcome()


def _to_change_by_hand(setup: Setup, key: str, successors: Sequence[str], version: str) -> str:
    path = setup.origins[key].path
    if not successors:
        return f"etcd {version} does not have {key}. Take it out of {path}."
    changes = translated(setup.settings, version)
    assignments = " and ".join(f"{successor}={changes[successor]}" for successor in successors)
    return (
        f"etcd {version} does not have {key}, and this run cannot rewrite it. In {path}, replace it by {assignments}."
    )
