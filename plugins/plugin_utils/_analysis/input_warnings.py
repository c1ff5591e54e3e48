"""Mistakes in the inventory and the variables that would otherwise pass without a word."""

from __future__ import annotations

import dataclasses
import difflib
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
_OF_OTHER_ROLES = ("etcd_user",)
# These say something of one host. Each of the others is read once for the whole run.
_OF_A_HOST = {
    *("name", "address", "client_port", "peer_port", "service", "config_file", "data_dir", "settings"),
    *("install", "version", "archive", "archive_checksum", "tls_dir", "tls_names", "reset_stale_data", "start_timeout"),
    *("client_cert_file", "client_key_file", "server_ca_file", "auth_user", "transport", "timeout"),
    *("apiserver_config_file", "apiserver_switch_cluster", "apiserver_timeout", "maintain_reboot_timeout"),
}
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
            found.update(dict.fromkeys([name], (*swapped, *difflib.get_close_matches(plain, unset, 1, _ALIKE))))
    return {name: meant[0] for name, meant in found.items() if meant}


def input_warnings(hosts: Sequence[Host], options: Options, groups: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """`options` are those that count for the run."""
    for name, meant in dict.fromkeys(pair for host in hosts for pair in host.near_misses.items()):
        where = listed(dict.fromkeys(host.name for host in hosts if name in host.near_misses))
        yield f"{where}: The variable {name} is not one of quorate.etcd's, and is ignored. Did you mean {meant}?"
    if options.apiserver_group not in (*groups, Options.apiserver_group, _NO_SERVERS):
        yield (
            f"{options.group}: No API server is managed by this run. {no_such_group(options.apiserver_group, groups)} "
            f"Correct kube_apiserver_group, or set it to {_NO_SERVERS}."
        )


def differing_options(hosts: Sequence[Host]) -> Iterator[str]:
    """`hosts` are those of etcd's group that are in the play. The first one's variables count for the run."""
    for name in (item.name for item in dataclasses.fields(Options) if item.name not in _OF_A_HOST):
        value = getattr(hosts[0].options, name)
        others = [host.name for host in hosts if getattr(host.options, name) != value]
        if others:
            shown = "" if name == "ca_cert" else f" ({','.join(value) if isinstance(value, tuple) else value})"
            yield (
                f"{listed(others)}: {variable_of(name)} is not the same as on {hosts[0].name}, whose "
                f"value{shown if value not in ('', ()) else ''} is used for this run. Set it once, for the whole "
                "group."
            )
