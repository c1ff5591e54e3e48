"""The place where one API server's flags are written, in whatever form."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Callable

from ..._base.errors import QuorateError
from ..._base.files import Reader, reader
from ..._formats.flags import Flag, last_flag_value, spelled
from ..._model.findings import Problem
from ..._model.settings.tls_files import TlsFiles
from ..._runtime.interface import Runtime
from .flags import OVERRIDES, SERVERS, EtcdFlags, endpoints_in


@dataclass(frozen=True)
class FlagSource:
    form: str
    # The file that holds the endpoints.
    path: str
    # Parses the flags from the files that a reader gives, and names them as kube-apiserver does.
    parse: Callable[[Reader], tuple[Flag, ...]]
    # The flags as the files have them now.
    args: tuple[str, ...]
    # What runs it. None for a file that no known service reads.
    runtime: Runtime | None = None
    user: str = ""
    problems: tuple[Problem, ...] = ()

    @property
    def flags(self) -> EtcdFlags:
        return EtcdFlags.of(self.args)

    @property
    def tls(self) -> TlsFiles:
        return TlsFiles(*map(self.on_host, self.flags.tls_files))

    @property
    def port(self) -> str:
        return last_flag_value(self.args, "secure-port", "6443")

    @property
    def health_key(self) -> str:
        """The key that its own health check reads. With authentication on, it may have no right outside its prefix."""
        return f"/{last_flag_value(self.args, 'etcd-prefix', '/registry').strip('/')}/health"

    @property
    def kept_stopped(self) -> bool:
        return bool(self.runtime and self.runtime.kept_stopped)

    def on_host(self, path: str) -> str:
        return self.runtime.on_host(path) if self.runtime else path

    def inside(self, path: str) -> str:
        """The path at which the server sees a file of the host. A file that is not mounted yet will keep its path."""
        return (self.runtime and self.runtime.inside(path)) or path

    def reread(self) -> FlagSource:
        """The same server, as its files are now."""
        fresh = flag_source_of(self.form, self.parse) or self
        return replace(self, path=fresh.path, args=fresh.args)


def flag_source_of(
    form: str, parse: Callable[[Reader], tuple[Flag, ...]], runtime: Runtime | None = None
) -> FlagSource | None:
    """Return None if the flags do not say where etcd is."""
    flags = parse(reader())
    for flag in flags:
        if flag.name in (SERVERS, OVERRIDES) and _is_computed(flag, form):
            raise QuorateError(
                f"{flag.words[0].text.place}: --{flag.name} is computed when the server starts, so it cannot be read "
                "or changed. Write the endpoints out."
            )
    servers = next((flag for flag in flags if flag.name == SERVERS), None)
    if not servers:
        return None
    return FlagSource(
        form,
        (servers.value or servers.words[0].text).path or servers.words[0].text.path,
        parse,
        spelled(flags),
        runtime,
    )


def _is_computed(flag: Flag, form: str) -> bool:
    text = flag.value.value if flag.value else ""
    # k3s takes an SQL address, whose password may have a dollar sign.
    has_variable = "$" in text and not (form == "k3s" and endpoints_in(text) == (text,))
    return has_variable or bool(flag.words[-1].computed)
