"""kube-apiserver as a static pod."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from .._errors import QuorateError
from .._launch import reader
from .._outcome import Problem
from .._process import find_processes
from .._text.files import FileEdit, read_optional, read_text
from .._text.flags import Flag, find_command, parse_flags
from .._text.traced import Char, Source, Text
from .._text.words import Word, lookup
from .._text.yaml_scan import Node, scan
from .flags import SERVERS, last, spelled
from .site import Reader, Site, site_of, translated
from .yaml_edit import add_entry, append
from .yaml_text import word_of

FOLDER = "/etc/kubernetes/manifests"
# While the pod is held, its manifest is in a folder of that name beside kubelet's.
HELD_SUFFIX = ".held"
_MENTION = re.compile(r"etcd[-_]servers")


def folders() -> list[str]:
    """Where kubelet looks for static pods."""
    found, configs = [], ["/var/lib/kubelet/config.yaml"]
    for kubelet in find_processes("kubelet"):
        args = spelled(parse_flags([Word.of(word) for word in kubelet.argv]))
        found.append(last(args, "pod-manifest-path"))
        configs.insert(0, last(args, "config"))
    for path in filter(None, configs):
        try:
            found += [root.text("staticPodPath") for root in scan(read_optional(path) or "")]
        except QuorateError:
            continue
    return list(dict.fromkeys(os.path.normpath(path) for path in (*found, FOLDER) if path))


def parked_path(manifest: str) -> str:
    return os.path.join(os.path.dirname(manifest) + HELD_SUFFIX, os.path.basename(manifest))


def home_path(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder[: -len(HELD_SUFFIX)], name) if folder.endswith(HELD_SUFFIX) else path


def manifests(folder: str) -> list[str]:
    """The files that may define an API server: a held one first, then the likeliest to be the real manifest."""
    held = [path for path, _ in _loaded(folder + HELD_SUFFIX) if not os.path.exists(home_path(path))]
    paths = held + [path for path, text in _loaded(folder) if _MENTION.search(text)]
    return sorted(paths, key=lambda path: (path not in held, not path.endswith((".yaml", ".yml", ".json")), len(path)))


def _loaded(folder: str) -> Iterator[tuple[str, str]]:
    """kubelet loads every file whose name has no leading dot."""
    for name in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        path = os.path.join(folder, name)
        if not name.startswith(".") and os.path.isfile(path):
            if not os.access(path, os.R_OK):
                read_text(path)
            try:
                yield path, read_text(path)
            except QuorateError:
                continue


def is_manifest(text: str) -> bool:
    return bool(re.search(r"""\bkind["']?\s*:\s*["']?Pod\b""", text))


def load(path: str) -> Site | None:
    def parse(read: Reader) -> tuple[Flag, ...]:
        return _server(Source(path, read(path) or ""))[2]

    site = site_of("static_pod", parse)
    if not site:
        return None
    root, container, _ = _server(Source(path, read_text(path)))
    manifest = home_path(path)
    problems = tuple(_shadow(other, manifest) for other in _twins(path, os.path.dirname(manifest), root))
    user = container.text("securityContext", "runAsUser") or root.text("spec", "securityContext", "runAsUser")
    mounts = _mounts(root, container)
    return replace(site, manifest=manifest, held=manifest != path, mounts=mounts, user=user, problems=problems)


def _server(source: Source) -> tuple[Node, Node, tuple[Flag, ...]]:
    """The pod, its API server's container and that container's flags. kubelet reads the first document only."""
    root = scan(source.content if source.content.strip() else "{}", source.path)[:1] or scan("{}")
    for container in root[0].elements("spec", "containers"):
        variables = {}
        for item in container.elements("env"):
            value = item.get("value")
            if value:
                variables[item.text("name")] = word_of(value, source).text
        nodes = (*container.elements("command"), *container.elements("args"))
        words = [_expanded(word_of(node, source), variables) for node in nodes]
        names = [name for word in words for name in re.findall(r"\$\{?(\w+)", word.value)]
        command = find_command(
            words, ["kube-apiserver"], {**{name: Text.of(f"${name}") for name in names}, **variables}
        )
        flags = command.flags if command else parse_flags(words)
        if any(flag.name == SERVERS for flag in flags):
            return root[0], container, flags
    return root[0], root[0], ()


def _expanded(word: Word, variables: Mapping[str, Text]) -> Word:
    """kubelet replaces $(NAME) with the container's variable."""
    chars: list[Char] = list(word.text.chars)
    for found in reversed(list(re.finditer(r"(?<!\$)\$\((\w+)\)", word.value))):
        if found.group(1) in variables:
            chars[found.start() : found.end()] = lookup(found.group(1), variables).chars
    return replace(word, text=Text(tuple(chars), word.text.anchor))


def _mounts(root: Node, container: Node) -> tuple[tuple[str, str], ...]:
    volumes = {item.text("name"): item.text("hostPath", "path") for item in root.elements("spec", "volumes")}
    return tuple(
        (item.text("mountPath"), os.path.join(volumes[item.text("name")], item.text("subPath")).rstrip("/") or "/")
        for item in container.elements("volumeMounts")
        if volumes.get(item.text("name"))
    )


def pod_name(root: Node) -> tuple[str, str]:
    return root.text("metadata", "namespace") or "default", root.text("metadata", "name")


def _twins(path: str, folder: str, root: Node) -> Iterator[str]:
    for other, text in _loaded(folder):
        try:
            if other != path and is_manifest(text) and pod_name(root) in map(pod_name, scan(text)[:1]):
                yield other
        except QuorateError:
            continue


def _shadow(other: str, manifest: str) -> Problem:
    return Problem(
        "shadowed-manifest",
        f"{other} defines the same pod as {manifest}, and kubelet loads both, so an edit may have no effect.",
        f"Move {other} out of {os.path.dirname(other)}.",
    )


def inside(site: Site, path: str) -> str:
    """The name under which the server sees a file of the host. Empty when no volume holds it."""
    if site.form != "static_pod":
        return path
    seen = translated(path, tuple((host, own) for own, host in site.mounts))
    return seen if seen and site.on_host(seen) == path else ""


def with_volumes(site: Site, edits: tuple[FileEdit, ...], paths: list[str]) -> tuple[FileEdit, ...]:
    """`edits`, and a read-only volume at the same path for each folder of `paths` that the pod cannot see."""
    text = reader(edits)(site.path) or ""
    unseen = sorted({os.path.dirname(path) for path in paths if not inside(site, path)})
    for folder in unseen:
        root, container, _ = _server(Source(site.path, text))
        if folder.count("/") < 2 or folder in [item.text("mountPath") for item in container.elements("volumeMounts")]:
            raise QuorateError(
                f"The pod in {site.path} cannot see {folder}, and mounting it would hide the container's own folder. "
                "Put the certificates in a folder of their own, such as /etc/kubernetes/pki."
            )
        taken = {item.text("name") for item in root.elements("spec", "volumes")}
        name = next(name for name in (f"etcd-client-{at}" for at in range(1, len(taken) + 2)) if name not in taken)
        text = _with_item(text, container, "volumeMounts", {"mountPath": folder, "name": name, "readOnly": True})
        spec = scan(text, site.path)[0].get("spec") or root
        text = _with_item(text, spec, "volumes", {"hostPath": {"path": folder, "type": "Directory"}, "name": name})
    return (FileEdit(site.path, read_text(site.path), text),) if unseen else edits


def _with_item(text: str, mapping: Node, key: str, item: Mapping[str, object]) -> str:
    sequence = mapping.get(key)
    return append(text, sequence, item) if sequence else add_entry(text, mapping, key, [item])
