"""A static pod's manifest: where kubelet looks for it, and what it says."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from .._base.errors import QuorateError
from .._base.files import read_optional, read_text
from .._base.folders import MANIFEST_FOLDER, PARKED_SUFFIX
from .._base.process import find_processes
from .._formats.flags import Flag, find_command, last_flag_value, parse_flags, spelled_argv
from .._formats.traced import Char, Source, Text
from .._formats.words import Word, lookup
from .._formats.yaml_scan import YamlNode, scan
from .._formats.yaml_text import word_of
from .interface import Program


@dataclass(frozen=True)
class Manifest:
    """A pod, and the container in it that runs one program. kubelet reads the first document only."""

    pod: YamlNode
    container: YamlNode
    flags: tuple[Flag, ...] = ()
    variables: dict[str, Text] = field(default_factory=dict)

    @property
    def user(self) -> str:
        return self.container.text("securityContext", "runAsUser") or self.pod.text(
            "spec", "securityContext", "runAsUser"
        )

    @property
    def mounts(self) -> tuple[tuple[str, str], ...]:
        """Paths as the program sees them, each with the path on the host."""
        volumes = {item.text("name"): item.text("hostPath", "path") for item in self.pod.elements("spec", "volumes")}
        return tuple(
            (item.text("mountPath"), os.path.join(volumes[item.text("name")], item.text("subPath")).rstrip("/") or "/")
            for item in self.container.elements("volumeMounts")
            if volumes.get(item.text("name"))
        )


@functools.lru_cache(maxsize=4)
def read_manifest(path: str, text: str, program: Program) -> Manifest:
    """Parse the manifest. If no container runs the program, the result has no flags."""
    file = Source(path, text)
    pod = (scan(text if text.strip() else "{}", path) or scan("{}"))[0]
    for container in pod.elements("spec", "containers"):
        named = ((item.text("name"), item.get("value")) for item in container.elements("env"))
        variables = {name: word_of(value, file).text for name, value in named if value}
        nodes = (*container.elements("command"), *container.elements("args"))
        words = [_expanded(word_of(node, file), variables) for node in nodes]
        unset = {name: Text.of(f"${name}") for word in words for name in re.findall(r"\$\{?(\w+)", word.value)}
        command = find_command(words, [program.name], {**unset, **variables})
        flags = command.flags if command else parse_flags(words)
        runs_program = any(flag.name == program.marker for flag in flags) if program.marker else command
        if runs_program:
            return Manifest(pod, container, flags, variables)
    return Manifest(pod, pod)


def manifest_folders() -> list[str]:
    """Where kubelet looks for static pods."""
    found = []
    configs = ["/var/lib/kubelet/config.yaml"]
    for kubelet in find_processes("kubelet"):
        args = spelled_argv(kubelet.argv)
        found.append(last_flag_value(args, "pod-manifest-path"))
        configs.insert(0, last_flag_value(args, "config"))
    for path in filter(None, configs):
        try:
            found += [root.text("staticPodPath") for root in scan(read_optional(path) or "")]
        except QuorateError:
            continue
    return list(dict.fromkeys(os.path.normpath(path) for path in (*found, MANIFEST_FOLDER) if path))


def parked_path(manifest: str) -> str:
    return os.path.join(os.path.dirname(manifest) + PARKED_SUFFIX, os.path.basename(manifest))


def home_path(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder[: -len(PARKED_SUFFIX)], name) if folder.endswith(PARKED_SUFFIX) else path


def loaded_files(folder: str) -> Iterator[tuple[str, str]]:
    """kubelet loads every file whose name has no leading dot."""
    if not os.path.isdir(folder):
        return
    for name in sorted(os.listdir(folder)):
        path = os.path.join(folder, name)
        if not name.startswith(".") and os.path.isfile(path):
            if not os.access(path, os.R_OK):
                # This raises. A file that this user cannot read may be a manifest, so it must not be skipped.
                read_text(path)
            try:
                yield path, read_text(path)
            except QuorateError:
                continue


def is_manifest(text: str) -> bool:
    return bool(re.search(r"""\bkind["']?\s*:\s*["']?Pod\b""", text))


def _expanded(word: Word, variables: Mapping[str, Text]) -> Word:
    """kubelet replaces $(NAME) with the container's variable."""
    chars: list[Char] = []
    done = 0
    for found in re.finditer(r"(?<!\$)\$\((\w+)\)", word.value):
        if found.group(1) in variables:
            chars += [*word.text.chars[done : found.start()], *lookup(found.group(1), variables).chars]
            done = found.end()
    return replace(word, text=Text((*chars, *word.text.chars[done:]), word.text.anchor)) if done else word


def pod_name(root: YamlNode) -> tuple[str, str]:
    return root.text("metadata", "namespace") or "default", root.text("metadata", "name")


def duplicates_of(path: str, folder: str, root: YamlNode) -> Iterator[str]:
    """Yield the other files in `folder` that define the same pod as `root`."""
    for other, text in loaded_files(folder):
        try:
            if other != path and is_manifest(text) and pod_name(root) in map(pod_name, scan(text)[:1]):
                yield other
        except QuorateError:
            continue
