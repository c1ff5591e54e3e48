"""etcd.local in kubeadm's ClusterConfiguration, from which `kubeadm upgrade` writes etcd's manifest anew."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ..._base.errors import QuorateError
from ..._formats.yaml_edit import add_entry, append, remove_items, remove_key, set_path
from ..._formats.yaml_scan import YamlNode, scan
from ..._model.kubernetes.kubeadm_flags import StackedFlags, differences, is_kubeadm_default
from ..._model.settings.tls_files import TlsFiles
from .config_map import KIND, LABEL

_LOCAL = ("etcd", "local")
_ARGS = "extraArgs"
# In these API versions, extraArgs is a mapping. In later ones it is a list of names and values.
_WITH_MAPPING = ("v1beta1", "v1beta2", "v1beta3")


def extra_args(text: str) -> dict[str, str]:
    args = _root(text).get(*_LOCAL, _ARGS)
    if not args:
        return {}
    named = {item.text("name"): item.text("value") for item in args.elements()}
    return named or {key.value: value.value for key, value in args.entries}


def with_extra_args(text: str, flags: Mapping[str, str | None]) -> str:
    """A value of None removes the flag. A configuration that names an external etcd stays as it is."""
    if is_external(text):
        return text
    for name, value in flags.items():
        if extra_args(text).get(name) != value:
            text = _without_arg(text, name)
            if value is not None:
                text = _with_arg(text, name, value)
    return text


def is_external(text: str) -> bool:
    return bool(external_endpoints(text))


def external_endpoints(text: str) -> tuple[str, ...]:
    return tuple(item.value for item in _root(text).elements("etcd", "external", "endpoints"))


def as_local(text: str, data_dir: str) -> str:
    if not is_external(text):
        return text
    text = remove_key(text, _root(text), "etcd")
    return add_entry(text, _root(text), "etcd", {"local": {"dataDir": data_dir}})


def with_members_flags(text: str, flags: StackedFlags) -> str:
    """A value that kubeadm writes anyway is left to it, as its next release may choose another."""
    changes = differences(flags, extra_args(text))
    for name, value in changes.items():
        if is_kubeadm_default(name, value):
            changes[name] = None
    return with_extra_args(text, changes)


def as_external(text: str, endpoints: Sequence[str], tls: TlsFiles) -> str:
    """kubeadm refuses a configuration that has both etcd.local and etcd.external."""
    if is_external(text):
        return text
    files = {"caFile": tls.ca_file, "certFile": tls.cert_file, "keyFile": tls.key_file}
    external = {"endpoints": list(endpoints), **{key: path for key, path in files.items() if path}}
    text = remove_key(text, _root(text), "etcd")
    return add_entry(text, _root(text), "etcd", {"external": external})


def _without_arg(text: str, name: str) -> str:
    """Remove the key together with its last entry, because an empty key is neither a list nor a mapping."""
    root = _root(text)
    etcd = root.get("etcd")
    local = root.get(*_LOCAL)
    args = root.get(*_LOCAL, _ARGS)
    if not etcd or not local or not args:
        return text
    if not set(extra_args(text)) - {name}:
        parents = ((local, _ARGS), (etcd, "local"), (root, "etcd"))
        parent, key = next((parent, key) for parent, key in parents if len(parent.entries) > 1)
        return remove_key(text, parent, key)
    if args.kind == "mapping":
        return remove_key(text, args, name)
    return remove_items(text, args, {at for at, item in enumerate(args.elements()) if item.text("name") == name})


def _with_arg(text: str, name: str, value: str) -> str:
    root = _root(text)
    if root.text("apiVersion").endswith(_WITH_MAPPING):
        return set_path(text, root, [*_LOCAL, _ARGS, name], value)
    item = {"name": name, "value": value}
    args = root.get(*_LOCAL, _ARGS)
    return append(text, args, item) if args else set_path(text, root, [*_LOCAL, _ARGS], [item])


def _root(text: str) -> YamlNode:
    for root in scan(text, LABEL):
        if root.text("kind") == KIND:
            return root
    raise QuorateError(f"it holds no {KIND}")
