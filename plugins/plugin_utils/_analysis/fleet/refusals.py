"""Why a run cannot serve the several clusters that etcd_group names."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from itertools import combinations

from ..advice.advice import playbook_words
from ..core.wording import listed
from ..inputs.entry_points import ETCD_ROLE


def one_at_a_time(
    entry_point: str, named: Sequence[str], inventory: Sequence[str], fleet_jobs: Sequence[str]
) -> list[str]:
    """The loop ends at the first failure, so that a bad change reaches no further cluster."""
    # The role kube_apiserver has no playbook of its own.
    playbook = entry_point if entry_point in ETCD_ROLE else "cluster"
    run = shlex.join(playbook_words(f"quorate.etcd.{playbook}", inventory))
    loop = f'(for group in {shlex.join(named)}; do {run} -e "etcd_group=$group" || exit; done)'
    return [
        f"{listed(named)}: Only {listed(fleet_jobs)} serve several clusters in one run. Take one cluster after the "
        f"other, and add your other options to this command: `{loop}`. In a playbook, give each cluster its own play."
    ]


def shared_hosts(named: Sequence[str], groups: Mapping[str, Sequence[str]]) -> list[str]:
    """Ansible gives a host one set of variables, so it cannot stand for the members of two clusters."""
    reasons = []
    for one, other in combinations(named, 2):
        shared = [host for host in groups.get(one, ()) if host in groups.get(other, ())]
        if shared:
            reasons.append(
                f"{listed(shared)}: The groups {one} and {other} both have this host, and a host has only one set of "
                "variables. If it runs two members, give it a second name in the inventory, with the same ansible_host "
                "and its own etcd_service. Otherwise name only one of the two groups in etcd_group."
            )
    return reasons
