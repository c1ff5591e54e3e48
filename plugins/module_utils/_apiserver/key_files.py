"""Reading the files with which this host's API server encrypts its data, signs tokens and knows its clients."""

from __future__ import annotations

import base64
import json
import os
import socket
import time
import zlib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from urllib.parse import quote

from .._base.errors import QuorateError
from .._formats.flags import flag_values, last_flag_value
from .._formats.yaml_scan import scan
from .._model.backups.control_plane_files import NODE, SHARED, ControlPlaneFiles
from .source.flag_source import FlagSource

_ENCRYPTION_FLAG = "encryption-provider-config"
_SIGNING_FLAG = "service-account-signing-key-file"
# These name CAs. kubeadm keeps a CA's key beside it as NAME.key, and cfssl as NAME-key.pem.
_CA_FLAGS = ("client-ca-file", "requestheader-client-ca-file")
# kubeadm issues these for each node, and refuses to set up a node for which they are not valid.
_NODE_FILES = (
    "apiserver",
    "apiserver-kubelet-client",
    "front-proxy-client",
    "etcd/server",
    "etcd/peer",
    "etcd/healthcheck-client",
)
# kubeadm's own files take about 35 KiB. The limit keeps whatever else lies in that folder from crowding them out.
_MOST_BYTES = 192 << 10


@dataclass(frozen=True)
class KeyFiles:
    summary: ControlPlaneFiles
    # The content of each file, by its name in a backup.
    contents: dict[str, bytes] = field(repr=False)
    # The paths of the files for which there was no room.
    left_out: tuple[str, ...] = ()

    def to_bytes(self) -> bytes:
        contents = {name: base64.b64encode(content).decode() for name, content in self.contents.items()}
        return zlib.compress(json.dumps([asdict(self.summary), contents, self.left_out]).encode())

    @classmethod
    def from_bytes(cls, packed: bytes) -> KeyFiles:
        summary, contents, left_out = json.loads(zlib.decompress(packed))
        summary["known_keys"] = tuple(summary["known_keys"])
        decoded = {name: base64.b64decode(text) for name, text in contents.items()}
        return cls(ControlPlaneFiles(**summary), decoded, tuple(left_out))


def read_key_files(source: FlagSource) -> KeyFiles:
    """Fail if the encryption configuration or the signing key is missing, because an older copy is then better."""
    encryption_config = _on_host(source, last_flag_value(source.args, _ENCRYPTION_FLAG))
    signing_key = _on_host(source, last_flag_value(source.args, _SIGNING_FLAG))
    pki = os.path.dirname(signing_key) if os.path.basename(signing_key) == "sa.key" else ""
    contents = {SHARED + path: _read(path) for path in (encryption_config, signing_key) if path}
    left_out = []
    for path in dict.fromkeys((*_named_by_flags(source), *_files_below(pki))):
        name = _name_in_backup(path, pki)
        if name in contents or not os.path.isfile(path):
            continue
        if sum(map(len, contents.values())) + os.path.getsize(path) > _MOST_BYTES:
            left_out.append(path)
        else:
            contents[name] = _read(path)
    keys = configured_keys(contents[SHARED + encryption_config]) if encryption_config else ()
    summary = ControlPlaneFiles(socket.gethostname(), int(time.time()), encryption_config, signing_key, keys)
    return KeyFiles(summary, contents, tuple(left_out))


def key_label(provider: str, name: str) -> str:
    """PROVIDER:NAME, in characters that a terminal and restic's tags can take."""
    return f"{provider}:{quote(name.partition(':')[0], safe='', errors='replace')}"


def configured_keys(content: bytes) -> tuple[str, ...]:
    """The keys that an EncryptionConfiguration names. A parser's error could quote a secret, so none is raised."""
    labels = []
    try:
        for root in scan(content.decode()):
            providers = [one for resource in root.elements("resources") for one in resource.elements("providers")]
            for kind, settings in (entry for provider in providers for entry in provider.entries):
                names = [settings.text("name"), *(key.text("name") for key in settings.elements("keys"))]
                labels += [key_label(kind.value, name) for name in names if name]
    except (QuorateError, ValueError):
        return ()
    return tuple(dict.fromkeys(labels))


def _on_host(source: FlagSource, path: str) -> str:
    if path and not os.path.isabs(path):
        raise QuorateError(f"{source.path} names the file {path}, which is no absolute path.")
    return path and os.path.normpath(source.on_host(path))


def _named_by_flags(source: FlagSource) -> Iterator[str]:
    for flag in (*_CA_FLAGS, "service-account-key-file"):
        for path in filter(os.path.isabs, flag_values(source.args, flag)):
            yield _on_host(source, path)
            if flag in _CA_FLAGS:
                stem = os.path.splitext(_on_host(source, path))[0]
                yield from (f"{stem}.key", f"{stem}-key.pem")


def _files_below(pki: str) -> list[str]:
    """List the smallest files first, so that a large file does not use up the room for a key."""
    if not pki:
        return []
    paths = [os.path.join(folder, name) for folder, dummy, names in os.walk(pki) for name in names]
    return sorted(filter(os.path.isfile, paths), key=os.path.getsize)


def _name_in_backup(path: str, pki: str) -> str:
    is_per_node = bool(pki) and os.path.splitext(os.path.relpath(path, pki))[0] in _NODE_FILES
    return (NODE if is_per_node else SHARED) + path


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise QuorateError(f"{path} cannot be read: {error.strerror}.") from None
