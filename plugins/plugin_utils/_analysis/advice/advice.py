"""Fixes as data, and the commands that are printed for them."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from ....module_utils._model.findings import Fix
from ..core.refusal import DOWNTIME_CONSENT
from ..hosts.kubeadm import is_mixed
from ..hosts.world import LEFT_OUT, World
from ..inputs.entry_points import changes_members
from ..inputs.options import Options, variable_of

# The options that say which cluster is meant, and how it is reached.
_SELECTORS = (
    *("service", "config_file", "data_dir", "client_port", "peer_port", "tls_dir", "apiserver_config_file"),
    *("client_cert_file", "client_key_file", "server_ca_file", "transport", "timeout"),
)


class Advice(NamedTuple):
    remedy: str
    fix: Fix | None = None


def run(job: str, world: World, text: str = "Run {command}.", **variables: str) -> Advice:
    """Advice that needs no decision."""
    fix = _fix(job, world, variables)
    return Advice(text.replace("{command}", command_of(fix, world)), fix)


def with_inspection(advice: Advice, world: World) -> Advice:
    """For a database that is full, or nearly so."""
    return Advice(f"{advice.remedy} To see what fills the database, run {command('inspect', world)}.", advice.fix)


def command(job: str, world: World, **variables: str) -> str:
    """The command line that runs a playbook on this cluster."""
    return command_of(_fix(job, world, variables), world)


def command_for_settings(world: World, **settings: str | None) -> str:
    """For truth values and numbers."""
    pairs = ", ".join(f"{key}: {'null' if value is None else value}" for key, value in settings.items())
    return f"`{command('cluster', world).strip('`')} -e {shlex.quote(f'{{etcd_settings: {{{pairs}}}}}')}`"


def command_of(fix: Fix, world: World) -> str:
    if fix == world.pausing_fix:
        fix = with_downtime_allowed(fix)
    words = playbook_words(fix.playbook, world.inventory)
    for name, value in fix.variables:
        words += ["-e", _assignment(name, value)]
    return f"`{shlex.join(words)}`"


def playbook_words(playbook: str, inventory: Iterable[str]) -> list[str]:
    words = ["ansible-playbook"]
    for source in inventory:
        words += ["-i", source]
    return [*words, playbook]


def with_downtime_allowed(fix: Fix) -> Fix:
    return replace(fix, variables=(*fix.variables, (DOWNTIME_CONSENT, "true")))


def _fix(job: str, world: World, variables: Mapping[str, str]) -> Fix:
    # On the way out of kubeadm, a change of the members needs the permission that began it.
    leaving = {"etcd_leave_kubeadm": "true"} if is_mixed(world) and changes_members(job) else {}
    return Fix(job, tuple({**variables, **leaving, **_selection(world)}.items()))


def _selection(world: World) -> dict[str, str]:
    """A value that differs between hosts comes from the inventory, and an extra variable would override it."""
    chosen = {"group": world.options.group, "apiserver_group": world.options.apiserver_group}
    for name in _SELECTORS:
        values = {getattr(host.options, name) for host in world.hosts if host.presence != LEFT_OUT}
        left_out = {getattr(host.options, name) for host in world.hosts if host.presence == LEFT_OUT}
        # Hosts outside the play lack its variables. Without the service, the command would mean another cluster.
        if name == "service":
            left_out.discard("")
        if values and len(values | left_out) == 1:
            chosen[name] = values.pop()
    defaults = Options()
    return {variable_of(name): str(value) for name, value in chosen.items() if value != getattr(defaults, name)}


def _assignment(name: str, value: str) -> str:
    """Ansible splits `name=value` at blanks, and takes quotes and backslashes out of it."""
    return f"{name}={value}" if re.fullmatch(r"[\w@%+:,./-]+", value) else json.dumps({name: value})
