"""The place where one API server's flags are written, in whatever form."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable, Optional

from .._errors import QuorateError
from .._launch import reader
from .._outcome import Problem
from .._text.flags import Flag
from .flags import OVERRIDES, SERVERS, EtcdFlags, endpoints_in, last, spelled
from .tls import Tls

# Gives a file's text, or None if there is no such file.
Reader = Callable[[str], Optional[str]]


@dataclass(frozen=True)
class Site:
    form: str
    # The file that holds the endpoints.
    path: str
    # The flags under kube-apiserver's names for them, from the files as a reader gives them.
    parse: Callable[[Reader], tuple[Flag, ...]]
    # The flags as the files have them now.
    args: tuple[str, ...]
    # The service that runs it. Empty for a static pod, and for a file that no known service reads.
    unit: str = ""
    # Where kubelet reads the manifest. It differs from `path` while the pod is held.
    manifest: str = ""
    # Paths as the server sees them, each with the path on the host.
    mounts: tuple[tuple[str, str], ...] = ()
    user: str = ""
    held: bool = False
    problems: tuple[Problem, ...] = ()

    @property
    def flags(self) -> EtcdFlags:
        return EtcdFlags.of(self.args)

    @property
    def tls(self) -> Tls:
        return Tls(*map(self.on_host, self.flags.tls_files))

    @property
    def port(self) -> str:
        return last(self.args, "secure-port", "6443")

    def on_host(self, path: str) -> str:
        return translated(path, self.mounts) or path


def translated(path: str, prefixes: tuple[tuple[str, str], ...]) -> str:
    """`path` with the longest matching prefix exchanged. Empty when none matches."""
    for old, new in sorted(prefixes, key=lambda pair: -len(pair[0])):
        if path == old or path.startswith(old.rstrip("/") + "/"):
            return new.rstrip("/") + path[len(old.rstrip("/")) :]
    return ""


def site_of(form: str, parse: Callable[[Reader], tuple[Flag, ...]]) -> Site | None:
    """None if the flags do not say where etcd is."""
    flags = parse(reader())
    for flag in flags:
        text = flag.value.value if flag.value and flag.name in (SERVERS, OVERRIDES) else ""
        unresolved = "$" in text and not (form == "k3s" and endpoints_in(text) == (text,))
        if unresolved or (flag.name in (SERVERS, OVERRIDES) and flag.words[-1].computed):
            raise QuorateError(
                f"{flag.words[0].text.place}: --{flag.name} is computed when the server starts, so it cannot be read "
                "or changed. Write the endpoints out."
            )
    servers = next((flag for flag in flags if flag.name == SERVERS), None)
    if not servers:
        return None
    return Site(
        form, (servers.value or servers.words[0].text).path or servers.words[0].text.path, parse, spelled(flags)
    )
