"""kubeadm's own copies of the endpoints. Left stale, they come back with the next `kubeadm upgrade`."""

from __future__ import annotations

import glob
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from .._errors import QuorateError
from .._outcome import Diff, Outcome
from .._text.files import read_text, write_file
from .._text.yaml_scan import Node, replace_scalar, scan
from .._urls import same_urls, split_list, valid_urls
from . import kube_api, pod
from .flags import OVERRIDES, SERVERS, EtcdFlags, overrides_in, overrides_text
from .site import Site
from .tls import Tls
from .wanted import shares_address
from .yaml_edit import set_entry, set_list

_OWN_FILES = ("/etc/kubernetes/kubeadm*", "/etc/kubeadm/*", "/run/kubeadm/*")
# A file here may describe any cluster, so it counts only if it names a known endpoint.
_LOOSE_FILES = ("/root/kubeadm*",)
_CONFIG_MAP = "/api/v1/namespaces/kube-system/configmaps/kubeadm-config"
_KEY = "ClusterConfiguration"
_BY_HAND = "Set etcd.external.endpoints there by hand, or the next `kubeadm upgrade` brings the old list back."


@dataclass(frozen=True)
class Copy:
    """What kubeadm's configuration should say. Empty parts are left as they are."""

    endpoints: tuple[str, ...] = ()
    overrides: tuple[tuple[str, tuple[str, ...]], ...] = ()
    tls: Tls = field(default_factory=Tls)
    aliases: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, flags: EtcdFlags, aliases: Mapping[str, str] | None = None) -> Copy:
        """A server that only has a loopback address or a socket does not know the members."""
        remote = any(not url.is_loopback for url in valid_urls(flags.endpoints))
        return cls(flags.endpoints if remote else (), flags.overrides, aliases=aliases or {})

    def matches(self, urls: tuple[str, ...]) -> bool:
        return same_urls(*([self.aliases.get(url, url) for url in _shared(item)] for item in (urls, self.endpoints)))


def _shared(urls: tuple[str, ...]) -> tuple[str, ...]:
    """A loopback address among the members is one host's choice, and no matter for the whole cluster."""
    return tuple(url for url in urls if not any(item.is_loopback for item in valid_urls([url])))


def edited(text: str, source: str, copy: Copy) -> str:
    """A stacked etcd (etcd.local) is left as it is."""

    def external(now: str) -> Node | None:
        return next(filter(None, (root.get("etcd", "external") for root in _configurations(now, source))), None)

    def part(now: str, *keys: str) -> Node:
        found = external(now)
        found = found and found.get(*keys)
        if not found:
            raise QuorateError(f"{source} has no etcd.external.endpoints.")
        return found

    if not external(text):
        return text
    if copy.endpoints and not copy.matches(_listed(text, source)):
        text = set_list(text, lambda now: part(now, "endpoints"), _shared(copy.endpoints))
    for key, path in ("caFile", copy.tls.ca_file), ("certFile", copy.tls.cert_file), ("keyFile", copy.tls.key_file):
        if path:
            text = set_entry(text, part(text), key, path)
    node = _extra_arg(text, source, SERVERS)
    if node and copy.endpoints and not copy.matches(split_list(node.value)):
        text = replace_scalar(text, node, ",".join(_shared(copy.endpoints)))
    node = _extra_arg(text, source, OVERRIDES)
    if node:
        old = EtcdFlags((), tuple(overrides_in(node.value)), ())
        new = EtcdFlags((), tuple((key, dict(copy.overrides).get(key, urls)) for key, urls in old.overrides), ())
        text = text if new.same_as(old) else replace_scalar(text, node, overrides_text(new.overrides))
    return text


def _configurations(text: str, source: str) -> list[Node]:
    return [root for root in scan(text, source) if root.text("kind") == _KEY]


def _listed(text: str, source: str) -> tuple[str, ...]:
    roots = _configurations(text, source)
    return tuple(item.value for root in roots for item in root.elements("etcd", "external", "endpoints"))


def _extra_arg(text: str, source: str, name: str) -> Node | None:
    """extraArgs is a mapping up to v1beta3, and a list of names and values from v1beta4."""
    for root in _configurations(text, source):
        items = [item.get("value") for item in root.elements("apiServer", "extraArgs") if item.text("name") == name]
        return items[-1] if items else root.get("apiServer", "extraArgs", name)
    return None


def _summary(text: str, source: str) -> str:
    """For the diff. The whole file may hold a bootstrap token."""
    lines = [f"- {url}\n" for url in _listed(text, source)]
    for root in _configurations(text, source):
        files = {key: root.text("etcd", "external", key) for key in ("caFile", "certFile", "keyFile")}
        lines += [f"{key}: {path}\n" for key, path in files.items() if path]
    extra = {name: _extra_arg(text, source, name) for name in (SERVERS, OVERRIDES)}
    return "".join(["endpoints:\n", *lines, *(f"{name}: {node.value}\n" for name, node in extra.items() if node)])


def _change(source: str, before: str, after: str) -> Outcome:
    diff = Diff(source, _summary(before, source), _summary(after, source))
    return Outcome(True, (f"Brought {source} up to date.",), diffs=(diff,))


def usual_files(site: Site, known: tuple[str, ...]) -> Iterator[str]:
    """None for a manifest that kubelet does not load, which says nothing about this host's kubeadm."""
    if not site.manifest or os.path.dirname(site.manifest) not in pod.folders():
        return
    for pattern in (*_OWN_FILES, *_LOOSE_FILES):
        for path in sorted(glob.glob(pattern)):
            if not path.endswith((".yaml", ".yml", ".json", ".conf")) or not os.path.isfile(path):
                continue
            try:
                ours = pattern in _OWN_FILES or shares_address(_listed(read_text(path), path), known)
                if ours and _KEY in read_text(path):
                    yield path
            except (QuorateError, OSError):
                continue


def check_named_file(path: str, copy: Copy) -> None:
    """A file that the user names must be editable before anything is changed."""
    if not os.path.isfile(path) or not _configurations(read_text(path), path):
        raise QuorateError(f"{path} is not a file with kubeadm's {_KEY}. Correct kubeadm_config, or leave it out.")
    edited(read_text(path), path, copy)


def update_file(path: str, copy: Copy, check_mode: bool) -> Outcome:
    try:
        before = read_text(path)
        after = edited(before, path, copy)
        if after == before:
            return Outcome()
        if not check_mode:
            write_file(path, after)
    except (QuorateError, OSError) as error:
        return Outcome(warnings=(f"kubeadm's file was not updated. {error} {_BY_HAND}",))
    return _change(path, before, after)


def update_config_map(site: Site, copy: Copy, check_mode: bool, timeout: float = 10) -> Outcome:
    source, cause = "the kubeadm-config ConfigMap", "this host has no admin kubeconfig"
    # Another control-plane host may write between the read and the write, so each login gets a second try.
    for login in [login for login in kube_api.admin_logins() for _ in range(2)]:
        status, body = kube_api.request(site, login, _CONFIG_MAP, timeout=timeout)
        if status == 404:
            return Outcome()
        if status == 200:
            try:
                config_map = json.loads(body)
                before = config_map.get("data", {}).get(_KEY, "")
                after = edited(before, source, copy)
            except (QuorateError, ValueError) as error:
                cause = str(error).rstrip(".")
                break
            if after == before:
                return _stacked_warning(before, source, copy)
            config_map["data"][_KEY] = after
            if not check_mode:
                status, body = kube_api.request(site, login, _CONFIG_MAP, config_map, timeout=timeout)
            if status == 200:
                return _change(source, before, after)
        if not status and "certificate" not in body:
            cause = f"the API server is silent ({body})"
            break
        cause = f"the API server refused the admin kubeconfig or the change ({status or body})"
    return Outcome(warnings=(f"The kubeadm-config ConfigMap was not brought up to date: {cause}. {_BY_HAND}",))


def _stacked_warning(text: str, source: str, copy: Copy) -> Outcome:
    if copy.endpoints and any(root.get("etcd", "local") for root in _configurations(text, source)):
        return Outcome(
            warnings=(f"The kubeadm-config ConfigMap describes a stacked etcd and is left alone. {_BY_HAND}",)
        )
    return Outcome()


def made_by_kubeadm(site: Site) -> bool:
    return site.form == "static_pod" and "kubeadm.kubernetes.io/" in read_text(site.path)


def is_stale(site: Site, copy: Copy, running: bool) -> bool:
    """Only a copy that can be read and edited counts, so that an update can always end the staleness."""
    if any(update_file(path, copy, check_mode=True).changed for path in usual_files(site, copy.endpoints)):
        return True
    return running and made_by_kubeadm(site) and update_config_map(site, copy, check_mode=True, timeout=1).changed
