"""What the next `kubeadm upgrade` would change, because kubeadm's ConfigMap describes etcd wrongly."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping

from .....module_utils._model.findings import WARNING, Finding
from .....module_utils._model.kubernetes.kubeadm_flags import breaks_kubeadm_upgrade, differences
from .....module_utils._model.releases import FEATURE_GATES
from .....module_utils._model.settings.renamed import translated
from .....module_utils._model.settings.setting_keys import flag_of, key_of
from .....module_utils._model.versions import minor
from ...advice.advice import Advice, run
from ...core.wording import listed
from ...hosts.kubeadm_config import (
    all_members_are_seen,
    stacked_flags,
    stacked_hosts,
    wrongly_says_external,
    wrongly_says_stacked,
)
from ...hosts.placement import Placement
from ...hosts.world import Host, World

_SUBJECT = "The ConfigMap kubeadm-config"


def of_config_map(world: World, placement: Placement, server: Host) -> Iterator[Finding]:
    """Every API server gives the same finding, which is then listed once."""
    apiserver = server.apiserver
    group = world.options.group
    if apiserver.cluster_id != placement.cluster.id or apiserver.kubeadm_etcd_args is None:
        return
    if wrongly_says_stacked(server, placement):
        cause = f"{_SUBJECT} has etcd.local, so `kubeadm upgrade` would bring a stacked etcd back."
        yield Finding(WARNING, "kubeadm-config-differs", group, cause, *run("cluster", world))
    elif wrongly_says_external(server, placement):
        endpoints = listed(apiserver.kubeadm_endpoints or ())
        cause = f"{_SUBJECT} has etcd.external, so `kubeadm upgrade` would point the API servers at {endpoints}."
        yield Finding(WARNING, "kubeadm-config-differs", group, cause, *run("cluster", world))
    elif not apiserver.kubeadm_endpoints:
        yield from _of_flags(world, placement, apiserver.kubeadm_etcd_args)


def _of_flags(world: World, placement: Placement, extra_args: Mapping[str, str]) -> Iterator[Finding]:
    hosts = stacked_hosts(placement)
    # A change that is still on trial may be undone, and has a finding of its own.
    if not hosts or not all_members_are_seen(placement) or any(host.node.trial for host in hosts):
        return
    yield from _of_outdated_names(world, hosts[0], extra_args)
    differing = differences(stacked_flags(hosts), extra_args)
    if not differing:
        return
    details = "; ".join(
        f"--{name} is {value or 'unset'} on the members, and {extra_args.get(name) or 'unset'} there"
        for name, value in differing.items()
    )
    cause = f"{_SUBJECT} differs from etcd's manifests, which `kubeadm upgrade` would rewrite from it: {details}."
    yield Finding(WARNING, "kubeadm-config-differs", world.options.group, cause, *_fix_for_flags(world, differing))


def _of_outdated_names(world: World, host: Host, extra_args: Mapping[str, str]) -> Iterator[Finding]:
    """A flag that the members lack is among the differences instead."""
    version = host.node.software.version
    settings = host.node.setup.settings
    outdated = [flag_of(key) for key in settings if breaks_kubeadm_upgrade(flag_of(key), version)]
    if minor(version) >= FEATURE_GATES:
        text = "To give the members and the ConfigMap the new form, run {command}."
        advice = run("cluster", world, text, etcd_settings=json.dumps(translated(settings, version)))
    else:
        # kubeadm itself writes these into the manifests.
        outdated = [name for name in outdated if extra_args.get(name)]
        as_they_are = json.dumps({key_of(name): settings[key_of(name)] for name in outdated})
        text = "To take it out of the ConfigMap, with no restart, run {command}."
        advice = run("cluster", world, text, etcd_settings=as_they_are)
    if outdated:
        cause = (
            f"A later etcd has another form of {listed(f'--{name}' for name in outdated)}. `kubeadm upgrade` drops "
            "the old one or, if the ConfigMap kubeadm-config has it, starts an etcd that exits on it."
        )
        yield Finding(WARNING, "kubeadm-config-differs", world.options.group, cause, *advice)


def _fix_for_flags(world: World, differing: Mapping[str, str | None]) -> Advice:
    """The members have these values already, so `cluster` changes the ConfigMap alone."""
    otherwise = "If the ConfigMap is right, put its values in etcd_settings instead."
    settings = json.dumps({key_of(name): value for name, value in differing.items()})
    # Ansible would take these for a template.
    if any(mark in settings for mark in ("{{", "{%", "{#")):
        return Advice(f"Correct etcd.local.extraArgs with `kubectl -n kube-system edit cm kubeadm-config`. {otherwise}")
    text = f"To keep the members' values, with no restart, run {{command}}. {otherwise}"
    return run("cluster", world, text, etcd_settings=settings)
