"""Where etcd is, and how to be let in."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from .settings.tls_files import TlsFiles


@dataclass(frozen=True)
class Connection:
    endpoints: tuple[str, ...] = ("http://127.0.0.1:2379",)
    # Paths of PEM files.
    ca_cert: str = ""
    client_cert: str = ""
    client_key: str = ""
    user: str = ""
    password: str = field(default="", repr=False)
    timeout: float = 5
    # The user has asked for this time-out, so a survey does not shorten it.
    patient: bool = False
    transport: str = "auto"
    # A folder to look in first for etcdctl.
    tools: str = ""
    # The cluster that the login is for, where that is known.
    cluster_id: str = ""
    # If there are any, the login goes to no etcd that shows another member ID.
    member_ids: tuple[str, ...] = ()
    # The files for the members' peer ports, where they are known.
    peer_files: TlsFiles | None = None

    @property
    def tls_files(self) -> TlsFiles:
        return TlsFiles(self.ca_cert, self.client_cert, self.client_key)

    @property
    def for_peers(self) -> Connection:
        return self.with_tls_files(self.peer_files or self.tls_files)

    def for_members(self, cluster_id: str, member_ids: Iterable[str]) -> Connection:
        """A connection to the members on a member list. It has no login if the list is another cluster's."""
        if self.cluster_id not in ("", cluster_id):
            return replace(self, user="", password="")
        return replace(self, member_ids=tuple(dict.fromkeys((*self.member_ids, *member_ids))))

    def with_tls_files(self, files: TlsFiles) -> Connection:
        return replace(self, ca_cert=files.ca_file, client_cert=files.cert_file, client_key=files.key_file)
