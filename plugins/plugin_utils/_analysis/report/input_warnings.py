"""Mistakes in the inventory and the variables that would otherwise pass without a word."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from ..core.wording import listed
from ..hosts.world import Host
from ..inputs.role_variables import OPTION_VARIABLES, VARIABLES, Options

# Other roles' variables, such as kubespray's etcd_cert_dir and etcd_client_url, are less alike than this.
_ALIKE = 0.88
_OF_OTHER_ROLES = ("etcd_user", "etcd_arch", "etcd_conf_file")
_SHORTEST_ABBREVIATION = 3
# The name by which a run says that it has no API servers.
_NO_SERVERS = "none"


def no_such_group(group: str, groups: Mapping[str, Sequence[str]]) -> str:
    cause = f"The group {group} is empty." if group in groups else f"The inventory has no group {group}."
    filled = sorted(name for name, hosts in groups.items() if hosts and name != "all")
    if not filled:
        return f"{cause} It has no hosts: check -i."
    return f"{cause} These groups have hosts: {listed(filled)}."


def near_misses(names: Collection[str]) -> dict[str, str]:
    """Map each name that looks like a misspelling of an unset variable to that variable."""
    unset = [variable for variable in VARIABLES if variable not in names]
    found = {}
    for name in names:
        if name in VARIABLES or name in _OF_OTHER_ROLES:
            continue
        # A host has hundreds of variables, and all of ours begin with etcd_ or kube_.
        if name[:1].lower() not in ("e", "k"):
            continue
        guesses = _guesses(name.lower().replace("-", "_"), unset)
        if guesses:
            found[name] = guesses[0]
    return found


def _guesses(name: str, variables: Sequence[str]) -> list[str]:
    """Return the variables that may be meant, the most likely first."""
    swapped = [variable for variable in variables if sorted(variable) == sorted(name)]
    shortened = [variable for variable in variables if _is_short_for(name, variable)]
    return [*swapped, *difflib.get_close_matches(name, variables, 1, _ALIKE), *shortened]


def _is_short_for(name: str, variable: str) -> bool:
    """For example, etcd_backup_repo is short for etcd_backup_repository. A name may also lack one word."""
    words = name.split("_")
    full = variable.split("_")
    if words[0] != full[0]:
        return False
    if len(words) == len(full):
        return all(map(_abbreviates, words, full))
    # What is left of a short name or a file's, such as etcd_port or etcd_cert_file, is common in other roles.
    if len(full) < 4 or full[0] != "etcd" or full[-1] == "file":
        return False
    return any(words == full[:position] + full[position + 1 :] for position in range(1, len(full)))


def _abbreviates(short: str, word: str) -> bool:
    """It is the word, or has its first letter and some of the others in their order, as `repo` and `pwd` do."""
    if len(short) < _SHORTEST_ABBREVIATION:
        return short == word
    return re.match(".*".join(map(re.escape, short)), word) is not None


def input_warnings(hosts: Sequence[Host]) -> Iterator[str]:
    pairs: list[tuple[str, str]] = []
    for host in hosts:
        pairs.extend(host.near_misses.items())
    for name, meant in dict.fromkeys(pairs):
        where = listed(dict.fromkeys(host.name for host in hosts if name in host.near_misses))
        yield f"{where}: The variable {name} is not one of quorate.etcd's, and is ignored. Did you mean {meant}?"


def input_errors(options: Options, groups: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """`options` are those that count for the run."""
    if options.apiserver_group not in (*groups, Options.apiserver_group, _NO_SERVERS):
        yield (
            f"{options.group}: This run would skip the API servers. {no_such_group(options.apiserver_group, groups)} "
            f"Correct kube_apiserver_group, or set it to {_NO_SERVERS}."
        )


def differing_options(hosts: Sequence[Host]) -> Iterator[str]:
    """`hosts` are those of etcd's group that are in the play. A run can follow only one of their values."""
    for field, variable in OPTION_VARIABLES.items():
        if variable.per_host:
            continue
        value = getattr(hosts[0].options, field)
        others = [host.name for host in hosts if getattr(host.options, field) != value]
        if others:
            yield (
                f"{listed(others)}: {variable.name} is not the same as on {hosts[0].name}, and it counts for the "
                "whole run. Set it once for the group, or give it with -e."
            )
