"""What kubeadm's ConfigMap must say of stacked members, so that `kubeadm upgrade` leaves them as they are."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..._base.urls import split_list, valid_urls
from ..releases import FEATURE_GATES
from ..settings.own_settings import is_own
from ..settings.renamed import keys_in_place_of
from ..settings.setting_keys import key_of, needs_restart
from ..versions import dotted, minor
from .desired_endpoints import address, shares_address

# What one release of kubeadm or another writes unasked, beside a member's name, addresses, folder and certificates.
_KUBEADM_DEFAULTS = {
    "client-cert-auth": ("true",),
    "peer-client-cert-auth": ("true",),
    "snapshot-count": ("10000",),
    "listen-metrics-urls": ("http://127.0.0.1:2381", "http://[::1]:2381"),
    "experimental-initial-corrupt-check": ("true",),
    "experimental-watch-progress-notify-interval": ("5s",),
    "feature-gates": ("InitialCorruptCheck=true",),
    "watch-progress-notify-interval": ("5s",),
}


@dataclass(frozen=True)
class StackedFlags:
    """The flags in the members' manifests, by their names without dashes."""

    # Those that all members have with one value.
    shared: Mapping[str, str] = field(default_factory=dict)
    # Those for which the ConfigMap's one value cannot stand, such as flags that differ between members.
    ignored: tuple[str, ...] = ()


def is_kubeadm_default(name: str, value: str | None) -> bool:
    return value in _KUBEADM_DEFAULTS.get(name, ())


def breaks_kubeadm_upgrade(name: str, version: str) -> bool:
    """Whether this flag in the ConfigMap would stop the etcd that a later `kubeadm upgrade` brings after `version`.

    For etcd 3.6 kubeadm writes the new forms of its own flags, and etcd exits if it gets both. etcd 3.7 exits on any
    old form.
    """
    if not keys_in_place_of(key_of(name), "true", dotted(FEATURE_GATES)):
        return False
    return name in _KUBEADM_DEFAULTS or minor(version) >= FEATURE_GATES


def differences(flags: StackedFlags, extra_args: Mapping[str, str]) -> dict[str, str | None]:
    """Each flag that `kubeadm upgrade` would change, with the members' value, or with None if they lack it."""
    found = {}
    for name in sorted({*flags.shared, *extra_args} - set(flags.ignored)):
        value = flags.shared.get(name)
        kept = extra_args.get(name) or None
        if value == kept or not _is_setting(name, value or kept or ""):
            continue
        if kept or not is_kubeadm_default(name, value):
            found[name] = value
    return found


def names_another_etcd(endpoints: Sequence[str], member_urls: Sequence[str]) -> bool:
    """For etcd.external.endpoints. Static pods that were set up apart from `kubeadm init` are rightly listed there."""
    is_local = any(url and url.is_loopback for url in map(address, endpoints))
    return bool(endpoints) and not is_local and not shares_address(endpoints, member_urls)


def _is_setting(name: str, value: str) -> bool:
    """What identifies a member is none, and neither is what etcd reads at its first start alone."""
    if name in _KUBEADM_DEFAULTS:
        return True
    if name.startswith("listen-"):
        # kubeadm writes the node's own address here, and never 0.0.0.0.
        return any(url.is_wildcard for url in valid_urls(split_list(value)))
    return needs_restart(key_of(name)) and not is_own(key_of(name))
