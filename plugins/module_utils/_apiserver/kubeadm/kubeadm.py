"""kubeadm's own copies of the endpoints. If they are stale, the next `kubeadm upgrade` brings old endpoints back."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from ..._base.errors import QuorateError
from ..._base.files import read_text, write_file
from ..._base.outcome import Diff, Outcome
from ..._base.urls import same_urls, split_list, valid_urls
from ..._formats.yaml_edit import set_list, set_path
from ..._formats.yaml_scalar import replace_scalar
from ..._formats.yaml_scan import YamlNode, scan
from ..._model.kubernetes.desired_endpoints import shares_address
from ..._model.settings.tls_files import TlsFiles
from ..._runtime.manifest import manifest_folders
from ..._runtime.static_pod import StaticPod
from ..source.flag_source import FlagSource
from ..source.flags import OVERRIDES, SERVERS, EtcdFlags, overrides_in, overrides_text
from .config_map import KIND, LABEL, edit_config_map

_OWN_FILES = ("/etc/kubernetes/kubeadm*", "/etc/kubeadm/*", "/run/kubeadm/*")
# A file here may describe any cluster, so it counts only if it names a known endpoint.
_LOOSE_FILES = ("/root/kubeadm*",)
_HTTP_ENDPOINTS = "httpEndpoints"
_BY_HAND = "Set etcd.external.endpoints there by hand, or the next `kubeadm upgrade` brings the old list back."


@dataclass(frozen=True)
class KubeadmEndpoints:
    """What kubeadm's configuration should say. Empty parts are left as they are."""

    endpoints: tuple[str, ...] = ()
    overrides: tuple[tuple[str, tuple[str, ...]], ...] = ()
    tls: TlsFiles = field(default_factory=TlsFiles)
    aliases: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, flags: EtcdFlags, aliases: Mapping[str, str] | None = None) -> KubeadmEndpoints:
        """A server that only has a loopback address or a socket does not know the members."""
        remote = any(not url.is_loopback for url in valid_urls(flags.endpoints))
        return cls(flags.endpoints if remote else (), flags.overrides, aliases=aliases or {})

    def matches(self, urls: tuple[str, ...]) -> bool:
        return same_urls(self._comparable(urls), self._comparable(self.endpoints))

    def _comparable(self, urls: tuple[str, ...]) -> list[str]:
        return [self.aliases.get(url, url) for url in _without_loopback(urls)]


def _without_loopback(urls: tuple[str, ...]) -> tuple[str, ...]:
    """A loopback address works on one host only, so it does not belong in the whole cluster's configuration."""
    return tuple(url for url in urls if not any(item.is_loopback for item in valid_urls([url])))


def edited(text: str, label: str, copy: KubeadmEndpoints) -> str:
    """A stacked etcd (etcd.local) is left as it is."""

    def external(now: str) -> YamlNode | None:
        return next(filter(None, (root.get("etcd", "external") for root in _configurations(now, label))), None)

    def part(now: str, *keys: str) -> YamlNode:
        found = external(now)
        found = found and found.get(*keys)
        if not found:
            raise QuorateError(f"{label} has no etcd.external.endpoints.")
        return found

    if not external(text):
        return text
    for_http = _listed(text, label, _HTTP_ENDPOINTS)
    following = _http_endpoints(for_http, _listed(text, label), _without_loopback(copy.endpoints))
    if not same_urls(following, for_http):
        text = set_list(text, lambda now: part(now, _HTTP_ENDPOINTS), following)
    if copy.endpoints and not copy.matches(_listed(text, label)):
        text = set_list(text, lambda now: part(now, "endpoints"), _without_loopback(copy.endpoints))
    for key, path in ("caFile", copy.tls.ca_file), ("certFile", copy.tls.cert_file), ("keyFile", copy.tls.key_file):
        if path and part(text).text(key) != path:
            text = set_path(text, part(text), [key], path)
    node = _extra_arg(text, label, SERVERS)
    if node and copy.endpoints and not copy.matches(split_list(node.value)):
        text = replace_scalar(text, node, ",".join(_without_loopback(copy.endpoints)))
    node = _extra_arg(text, label, OVERRIDES)
    if node:
        old = EtcdFlags((), tuple(overrides_in(node.value)), ())
        wanted = dict(copy.overrides)
        new = EtcdFlags((), tuple((key, wanted.get(key, urls)) for key, urls in old.overrides), ())
        if not new.same_as(old):
            text = replace_scalar(text, node, overrides_text(new.overrides))
    return text


def _configurations(text: str, label: str) -> list[YamlNode]:
    return [root for root in scan(text, label) if root.text("kind") == KIND]


def _listed(text: str, label: str, key: str = "endpoints") -> tuple[str, ...]:
    roots = _configurations(text, label)
    return tuple(item.value for root in roots for item in root.elements("etcd", "external", key))


def _http_endpoints(listed: tuple[str, ...], old: tuple[str, ...], new: tuple[str, ...]) -> tuple[str, ...]:
    """The URLs at which kubeadm should ask for /health and /version.

    They are on the members' hosts, often at another port. A list that names only a load balancer stays as it is.
    """
    urls = valid_urls(listed)
    hosts = [url.host for url in valid_urls(new)]
    if not hosts:
        return listed
    listed_hosts = {url.host for url in urls}
    member_hosts = {*hosts, *(url.host for url in valid_urls(old))}
    if not listed_hosts & member_hosts:
        return listed
    if same_urls(listed, old):
        return new
    kept = {url.host: text for text in listed for url in valid_urls([text])}
    return tuple(dict.fromkeys(kept.get(host) or str(replace(urls[0], host=host)) for host in hosts))


def _extra_arg(text: str, label: str, name: str) -> YamlNode | None:
    """extraArgs is a mapping up to v1beta3, and a list of names and values from v1beta4."""
    for root in _configurations(text, label):
        items = [item.get("value") for item in root.elements("apiServer", "extraArgs") if item.text("name") == name]
        return items[-1] if items else root.get("apiServer", "extraArgs", name)
    return None


def _summary(text: str, label: str) -> str:
    """The part of the file that a diff shows. The whole file may hold a bootstrap token."""
    lines = [f"- {url}\n" for url in _listed(text, label)]
    lines += [f"{_HTTP_ENDPOINTS}: {url}\n" for url in _listed(text, label, _HTTP_ENDPOINTS)]
    for root in _configurations(text, label):
        files = {key: root.text("etcd", "external", key) for key in ("caFile", "certFile", "keyFile")}
        lines += [f"{key}: {path}\n" for key, path in files.items() if path]
    extra = {name: _extra_arg(text, label, name) for name in (SERVERS, OVERRIDES)}
    return "".join(["endpoints:\n", *lines, *(f"{name}: {node.value}\n" for name, node in extra.items() if node)])


def _change(label: str, before: str, after: str) -> Outcome:
    diff = Diff(label, _summary(before, label), _summary(after, label))
    return Outcome(True, (f"Brought {label} up to date.",), diffs=(diff,))


def usual_files(source: FlagSource, known: tuple[str, ...]) -> Iterator[str]:
    """Yield no file if kubelet does not load the manifest, which then says nothing about this host's kubeadm."""
    if not _manifest_of(source) or os.path.dirname(_manifest_of(source)) not in manifest_folders():
        return
    for pattern in (*_OWN_FILES, *_LOOSE_FILES):
        for path in sorted(glob.glob(pattern)):
            if not path.endswith((".yaml", ".yml", ".json", ".conf")) or not os.path.isfile(path):
                continue
            try:
                ours = pattern in _OWN_FILES or shares_address(_listed(read_text(path), path), known)
                if ours and KIND in read_text(path):
                    yield path
            except (QuorateError, OSError):
                continue


def check_named_file(path: str, copy: KubeadmEndpoints) -> None:
    """A file that the user names must be editable before anything is changed."""
    if not os.path.isfile(path) or not _configurations(read_text(path), path):
        raise QuorateError(f"{path} is not a file with kubeadm's {KIND}. Correct kubeadm_config, or leave it out.")
    edited(read_text(path), path, copy)


def update_file(path: str, copy: KubeadmEndpoints, check_mode: bool) -> Outcome:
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


def update_config_map(
    source: FlagSource, copy: KubeadmEndpoints, check_mode: bool, timeout: float = 10, *, warn_if_stacked: bool = True
) -> Outcome:
    if not copy.endpoints and not copy.overrides and copy.tls == TlsFiles():
        # This is the case beside a stacked member, whose ConfigMap has no endpoints.
        return Outcome()
    try:
        before, after = edit_config_map(
            source, lambda text: edited(text, LABEL, copy), write=not check_mode, timeout=timeout
        )
    except QuorateError as cause:
        warning = (
            f"The kubeadm-config ConfigMap was not brought up to date: {cause}. Fix this and run again, or the next "
            "`kubeadm upgrade` may bring old etcd flags back."
        )
        return Outcome(warnings=(warning,))
    if after != before:
        return _change(LABEL, before, after)
    return _stacked_warning(before, LABEL, copy) if warn_if_stacked else Outcome()


def _stacked_warning(text: str, label: str, copy: KubeadmEndpoints) -> Outcome:
    if copy.endpoints and any(root.get("etcd", "local") for root in _configurations(text, label)):
        return Outcome(
            warnings=(f"The kubeadm-config ConfigMap describes a stacked etcd and is left alone. {_BY_HAND}",)
        )
    return Outcome()


def made_by_kubeadm(source: FlagSource) -> bool:
    return bool(_manifest_of(source)) and "kubeadm.kubernetes.io/" in read_text(source.path)


def is_stale(source: FlagSource, copy: KubeadmEndpoints, running: bool) -> bool:
    """Only a copy that can be read and edited counts as stale, so that an update can always fix it."""
    if any(update_file(path, copy, check_mode=True).changed for path in usual_files(source, copy.endpoints)):
        return True
    return running and made_by_kubeadm(source) and update_config_map(source, copy, check_mode=True, timeout=1).changed


def _manifest_of(source: FlagSource) -> str:
    """kubeadm makes nothing but static pods."""
    return source.runtime.name if isinstance(source.runtime, StaticPod) else ""
