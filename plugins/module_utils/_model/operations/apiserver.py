"""Operations on an API server's host. `path` is the file with its endpoints, or empty to have that found."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..settings.tls_files import TlsFiles
from .base import Operation


@dataclass(frozen=True)
class UpdateApiServer(Operation):
    """Point the server at these endpoints, and see it ready on them."""

    runs_in_check_mode = True

    endpoints: tuple[str, ...]
    path: str = ""
    # Every URL that is or was the cluster's.
    member_urls: tuple[str, ...] = ()
    # A file that is not given stays as it is.
    tls: TlsFiles = field(default_factory=TlsFiles)
    switch_cluster: bool = False
    # Without it the files are edited, and nothing is dialled or restarted.
    rollout: bool = True
    restart: bool = False
    wait: float = 180
    kubeadm_config: str = ""
    # The member on its own host is going, so loopback endpoints are given up.
    leave_loopback: bool = False
    # The cluster is changing its scheme. This one is for all that leads to it, also loopback and a load balancer.
    scheme: str = ""


@dataclass(frozen=True)
class StopApiServer(Operation):
    """It stays stopped, also across a reboot."""

    path: str


@dataclass(frozen=True)
class StartApiServer(Operation):
    """Returns when the server is ready or, with a `wait` of 0, at once."""

    path: str
    wait: float


@dataclass(frozen=True)
class AwaitApiServer(Operation):
    """Returns when the server is ready again, after the one member that it knows has been away."""

    path: str
    wait: float

    @property
    def would_change(self) -> bool:
        return False


@dataclass(frozen=True)
class SwapInClientCertificate(Operation):
    """Make the certificate in `candidate` the server's own, unless etcd refuses it and takes the present one."""

    path: str
    candidate: str
    endpoints: tuple[str, ...]
    # The CA file that the server is about to get, if any.
    ca_file: str = ""


@dataclass(frozen=True)
class WriteApiServerCa(Operation):
    """Write the CA file that the server is to use. If it uses that file now, the old text goes into its journal."""

    path: str
    ca_file: str
    text: str
