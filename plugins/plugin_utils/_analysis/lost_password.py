"""How a lost password can be reset: etcd takes a certificate with the common name root for the user root."""

from __future__ import annotations

from dataclasses import dataclass

from ...module_utils._base.urls import schemes_of, split_list
from ...module_utils._model.members.cluster import rolling_order
from ...module_utils._model.members.quorum import restart_refusal
from ...module_utils._model.settings.tls_files import trusted_ca_file
from ...module_utils._model.settings.value_checks import is_true
from ...module_utils._model.setup import in_force, stop_refusal
from .hosts.placement import PlacedMember, Placement
from .hosts.setups import forces_new_cluster, why_it_cannot_start
from .hosts.world import Host, World
from .tls import trust

NO_WAY = (
    "A lost password can be reset only with the key of the members' CA, in etcd_ca_cert and etcd_ca_key, or through a "
    "member that a systemd unit runs outside a container, and whose settings and program have not changed since it "
    "started."
)


@dataclass(frozen=True)
class PasswordReset:
    # The member through which the password is set.
    placed: PlacedMember
    # The CA that this member trusts. With none, the member is restarted with a listener for a throwaway certificate.
    signer: trust.Signer | None = None
    # Why writes would pause, or an empty string.
    pause: str = ""


def find_password_reset(world: World, placement: Placement) -> PasswordReset | None:
    """The way that disturbs the cluster least."""
    for placed in placement.members:
        signer = _signer_trusted_by(world, placement, placed)
        if signer:
            return PasswordReset(placed, signer)
    cluster = placement.cluster
    candidates = [placed for placed in placement.members if _can_run_with_own_listener(placed)]
    if not candidates:
        return None
    # A stopped member comes first. That costs no quorum, and it is the one that an interrupted reset has left.
    placed = min(candidates, key=lambda one: rolling_order(cluster, one.member))
    return PasswordReset(placed, pause=restart_refusal(cluster, placed.member))


def _signer_trusted_by(world: World, placement: Placement, placed: PlacedMember) -> trust.Signer | None:
    node = placed.host.node
    settings = in_force(node.setup)
    if not placed.member.healthy or placed.member.is_learner:
        return None
    if "https" not in schemes_of(split_list(settings.get("ETCD_LISTEN_CLIENT_URLS", ""))):
        return None
    # With a trusted CA alone, etcd asks for a certificate but does not read the user from it.
    if not is_true(settings.get("ETCD_CLIENT_CERT_AUTH", "")):
        return None
    # In both cases the member might turn away a new certificate from the CA in its file.
    if node.certificates.trust_changed or settings.get("ETCD_CLIENT_CERT_ALLOWED_HOSTNAME"):
        return None
    bundle = node.certificates.pems.get(trusted_ca_file(settings), "")
    return trust.find_signer(bundle, world, placement)


def _can_run_with_own_listener(placed: PlacedMember) -> bool:
    host = placed.host
    node = host.node
    # A learner takes no change of a password.
    if placed.member.is_learner:
        return False
    if not node.setup.unit_file or node.setup.wrapper == "container" or not node.software.binary:
        return False
    if why_it_cannot_start(host) or stop_refusal(node.setup) or forces_new_cluster(host):
        return False
    if not node.setup.pid:
        return not node.failure and not node.suspended
    return placed.member.healthy and not _has_untested_change(host)


def _has_untested_change(host: Host) -> bool:
    """The restart would bring such a change into force, and without a login it could not be tested."""
    node = host.node
    has_new_program = node.software.running_version not in ("", node.software.version)
    has_new_files = bool(node.setup.restart_keys) or node.certificates.trust_changed
    return has_new_program or has_new_files or bool(node.trial)
