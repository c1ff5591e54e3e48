"""Setting a lost password, with a certificate for root that lasts some minutes."""

from __future__ import annotations

from contextlib import ExitStack

from .._base.errors import QuorateError
from .._base.outcome import Outcome, did
from .._etcd_api.health.peer_hashes import differing_peers
from .._etcd_api.health.survey import survey
from .._etcd_api.health.watch import LoginRejectedError
from .._etcd_api.membership.membership import wait_caught_up
from .._etcd_api.root_certificate import root_connection, set_password_as_root
from .._member.data.datadir import find_data
from .._member.service.local_member import peer_urls_of
from .._member.service.private_listener import ListenerFiles, private_listener, remove_private_listener
from .._member.service.start_stop import start_etcd, stop_etcd
from .._model.accounts import checked_password
from .._model.members.match import existing
from .._model.members.quorum import restart_refusal
from .._model.operations.password_reset import SetPasswordAsRoot, SetPasswordOnPrivateListener
from .._model.settings.corruption_checks import has_initial_check, without_initial_check
from .._model.setup import Setup
from .restart import data_differs, require_space_to_start
from .step.context import Context
from .step.table import handles


@handles(SetPasswordAsRoot)
def reset_password(context: Context, operation: SetPasswordAsRoot) -> Outcome:
    own = context.connection()
    password = checked_password(own.password, own.user)
    urls = [url for url in own.endpoints if url.startswith("https:")]
    with root_connection(urls, own.ca_cert, operation.certificate, context.secrets["root_key"]) as connection:
        set_password_as_root(connection, operation.member_id, own.user, password, context.wait)
    return _await_new_login(context, operation.member_id)


@handles(SetPasswordOnPrivateListener)
def reset_password_on_private_listener(context: Context, operation: SetPasswordOnPrivateListener) -> Outcome:
    user = context.local.given.user
    password = checked_password(context.local.given.password, user)
    setup = context.local.setup()
    data = find_data(setup, context.local.data_dir)
    if data.member_id != operation.member_id:
        raise QuorateError(f"This host no longer holds the member {operation.member_id}. Run again.")
    _require_restart_is_safe(context, setup, operation)
    files = ListenerFiles(operation.ca, operation.server_certificate, context.secrets["server_key"])
    root_key = context.secrets["root_key"]
    remove_private_listener(setup)
    stop_etcd(setup)
    try:
        with ExitStack() as stack:
            listener = stack.enter_context(private_listener(setup, data, files, 2 * context.wait))
            connection = stack.enter_context(
                root_connection([listener.url], listener.ca_file, operation.certificate, root_key)
            )
            set_password_as_root(
                connection, operation.member_id, user, password, context.wait, listener.require_running
            )
    except QuorateError as error:
        raise QuorateError(f"{error} The member is started again as usual.") from None
    finally:
        start_etcd(setup)
    return _await_new_login(context, operation.member_id)


def _require_restart_is_safe(context: Context, setup: Setup, operation: SetPasswordOnPrivateListener) -> None:
    """The usual checks need a login. Without one, only the peer ports give the member list and the data's hashes.

    The leadership is not handed over, which etcd does itself when it stops.
    """
    if not setup.pid:
        return
    require_space_to_start(context, setup)
    connection = context.connection(setup)
    cluster = survey(connection, peer_urls=peer_urls_of(setup))
    member = existing(cluster, operation.member_id)
    refusal = restart_refusal(cluster, member)
    if refusal and not operation.allow_downtime:
        raise QuorateError(refusal)
    if not has_initial_check(setup.settings):
        return
    others = [peer.label for peer in differing_peers(connection.for_peers, cluster, member, peer_urls_of(setup))]
    if others:
        # No member can be replaced without a login, so the password has to come first.
        raise QuorateError(
            f"{data_differs(others)} Set {without_initial_check(setup.settings)} in {setup.config_file}, restart "
            f"the service {setup.service}, and run again. Then quorate.etcd.status shows whose data is wrong. Turn "
            "the check on again afterwards."
        )


def _await_new_login(context: Context, member_id: str) -> Outcome:
    user = context.local.given.user
    setup = context.local.setup()
    try:
        wait_caught_up(
            context.connection(setup, starting=True),
            member_id=member_id,
            cluster_id=context.cluster_id,
            wait=context.wait,
        )
    except LoginRejectedError as error:
        raise QuorateError(
            f"The password of {user} was set, and the login is still rejected. {error} If {user} was created with "
            "--no-password, it cannot have one. Then give its certificate in etcd_client_cert_file."
        ) from None
    except QuorateError as error:
        raise QuorateError(
            f"The password of {user} was reset, and the member does not serve. {error} Run quorate.etcd.status with "
            "the new password."
        ) from None
    return did(f"Reset the password of {user}.")
