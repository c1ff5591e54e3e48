"""The edit that gives a stacked member some settings, as flags in its manifest. kubelet's probes follow them."""

from __future__ import annotations

from collections.abc import Mapping

from ..._base.errors import QuorateError
from ..._base.files import FileEdit, read_text, reader
from ..._formats.flag_edit import FlagEditor
from ..._formats.yaml_edit import set_path
from ..._formats.yaml_scalar import spell
from ..._model.kubernetes.kubelet_probes import METRICS_URLS
from ..._model.settings.setting_keys import CONFIG_FILE, flag_of, is_option
from ..._model.setup import BY_VARIABLE
from ..._runtime.manifest import read_manifest
from ..._runtime.static_pod import StaticPod
from .probes import with_probes_following
from .running import ETCD
from .static_pod import PATH_KEYS, read_static_pod

_CLIENT_URLS = "ETCD_ADVERTISE_CLIENT_URLS"
_ANNOTATION = "kubeadm.kubernetes.io/etcd.advertise-client-urls"


def manifest_edits(path: str, settings: Mapping[str, str | None]) -> tuple[FileEdit, ...]:
    """Plan the edits. Stopping or starting the pod moves its manifest, so plan them again after that."""
    pod = StaticPod(path, ETCD)
    editor = FlagEditor(pod.flags)
    setup = read_static_pod(path)
    for key, value in settings.items():
        if {**setup.variables, **setup.settings}.get(key, "") == (value or ""):
            continue
        try:
            _set(editor, flag_of(key), _as_the_pod_sees(pod, key, value))
        except QuorateError as error:
            cause = str(error).rstrip(".")
            raise QuorateError(f"{key} cannot be changed in {pod.path}: {cause}. Nothing was changed.") from None
    if METRICS_URLS not in settings and _CLIENT_URLS not in settings:
        return editor.edits
    coming = {key: value for key, value in {**setup.settings, **settings}.items() if value}
    before = read_text(pod.path)
    after = reader(editor.edits)(pod.path) or ""
    if METRICS_URLS in settings:
        after = with_probes_following(pod.path, after, coming)
    if _CLIENT_URLS in settings:
        after = _with_annotation(pod.path, after, coming.get(_CLIENT_URLS, ""))
    return (FileEdit(pod.path, before, after),) if after != before else ()


def _with_annotation(path: str, text: str, client_urls: str) -> str:
    """`kubeadm join`, `reset` and `upgrade` find the members by this annotation."""
    annotations = read_manifest(path, text, ETCD).pod.get("metadata", "annotations")
    if not annotations or not client_urls or annotations.text(_ANNOTATION) in ("", client_urls):
        return text
    return set_path(text, annotations, [_ANNOTATION], client_urls)


def _as_the_pod_sees(pod: StaticPod, key: str, value: str | None) -> str | None:
    if key in pod.manifest.variables or not is_option(key):
        raise QuorateError(BY_VARIABLE)
    if key == CONFIG_FILE and value:
        raise QuorateError("it makes etcd ignore every other setting. Make that change by hand")
    if value and key in PATH_KEYS and not pod.inside(value):
        raise QuorateError(f"the pod cannot see {value}. Choose a path in a folder that the manifest mounts")
    return pod.inside(value) if value and key in PATH_KEYS else value


def _set(editor: FlagEditor, name: str, value: str | None) -> None:
    """etcd takes an empty variable for unset, so an empty value takes the flag out."""
    present = [flag for flag in editor.flags if flag.name == name]
    if not value:
        for dummy in present:
            editor.remove(name, -1)
    elif not present:
        # kubeadm sorts the flags, and restarts a pod whose manifest is not the one that it would write.
        later = (flag.name for flag in editor.flags if flag.name > name)
        flag = f"--{name}={value}"
        editor.add(name, value, beside=next(later, "name"), spellings=(spell(flag), flag))
    else:
        editor.change(name, -1, value)
