"""Mistakes in the inventory and the variables that would otherwise pass without a word."""

from __future__ import annotations

import dataclasses
import difflib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence

from . import accounts
from .options import Options, variable_of
from .wording import listed
from .world import Host

_VARIABLES = (
    *(variable_of(item.name) for item in dataclasses.fields(Options)),
    *("etcd_ca_key", "etcd_auth_password", "etcd_backup_password", "etcd_backup_environment"),
    *accounts.VARIABLES,
)
# Other roles' variables, such as kubespray's etcd_cert_dir and etcd_client_url, are less alike than this.
_ALIKE = 0.88
_OF_OTHER_ROLES = ("etcd_user", "etcd_arch", "etcd_conf_file")
_SHORTEST_ABBREVIATION = 3
# These say something of one host. Each of the others is read once for the whole run.
_OF_A_HOST = {
    *("name", "address", "client_port", "peer_port", "service", "config_file", "data_dir", "settings"),
    *("install", "version", "archive", "archive_checksum", "tls_dir", "tls_names", "reset_stale_data", "start_timeout"),
    *("client_cert_file", "client_key_file", "server_ca_file", "auth_user", "transport", "timeout"),
    *("apiserver_config_file", "apiserver_switch_cluster", "apiserver_timeout", "maintain_reboot_timeout"),
}
# These count for the whole run too. Whichever host's value is taken, the same work is done.
_ONLY_WAITING = ("lock_wait", "lock_ttl")
# The name by which a run says that it has no API servers.
_NO_SERVERS = "none"


def no_such_group(group: str, groups: Mapping[str, Sequence[str]]) -> str:
    cause = f"The group {group} is empty." if group in groups else f"The inventory has no group {group}."
    filled = sorted(name for name, hosts in groups.items() if hosts and name != "all")
    return f"{cause} These groups have hosts: {listed(filled)}." if filled else f"{cause} It has no hosts: check -i."


def near_misses(names: Collection[str]) -> dict[str, str]:
    """The variables that look like one of ours which is not set, each with that one."""
    unset = [variable for variable in _VARIABLES if variable not in names]
    found = {}
    for name in names:
        if name not in (*_VARIABLES, *_OF_OTHER_ROLES) and name[:1].lower() in ("e", "k"):
            plain = name.lower().replace("-", "_")
            swapped = [variable for variable in unset if sorted(variable) == sorted(plain)]
            shortened = [variable for variable in unset if _is_short_for(plain, variable)]
            found[name] = (*swapped, *difflib.get_close_matches(plain, unset, 1, _ALIKE), *shortened)
    return {name: meant[0] for name, meant in found.items() if meant}


def _is_short_for(name: str, variable: str) -> bool:
    """As etcd_backup_repo is for etcd_backup_repository, and etcd_reset_stale for etcd_reset_stale_data."""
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
    for name, meant in dict.fromkeys(pair for host in hosts for pair in host.near_misses.items()):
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
    for name in (item.name for item in dataclasses.fields(Options) if item.name not in (*_OF_A_HOST, *_ONLY_WAITING)):
        value = getattr(hosts[0].options, name)
        others = [host.name for host in hosts if getattr(host.options, name) != value]
        if others:
            yield (
                f"{listed(others)}: {variable_of(name)} is not the same as on {hosts[0].name}, and it counts for the "
                "whole run. Set it once for the group, or give it with -e."
            )
