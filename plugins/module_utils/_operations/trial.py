"""A change on trial: recording how to roll it back, testing it, and keeping it or rolling it back."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from .._base.errors import QuorateError
from .._base.outcome import Outcome, did, refusing
from .._base.urls import valid_urls
from .._etcd_api.client.connect import connect
from .._etcd_api.health.proof import failure_to_serve, lasting_refusal
from .._etcd_api.health.survey import survey
from .._etcd_api.wire.errors import EtcdError
from .._etcd_api.wire.web import fetch
from .._member.service.local_member import own_endpoints
from .._member.state.trial_journal import end_journal, read_journal, write_journal
from .._model.members.match import existing
from .._model.operations.trial import (
    BeginTrial,
    KeepChange,
    ProveApiServer,
    ProveMember,
    ProvePeerCertificate,
    RollBackChange,
)
from .._model.setup import in_force
from .step.context import Context
from .step.table import handles

# The key that etcd's own health check reads.
_KEY = "health"


@handles(BeginTrial)
def begin_trial(context: Context, operation: BeginTrial) -> Outcome:
    from .._member.data.datadir import find_data
    from .._member.service.rollback import prepare_rollback

    setup = context.local.setup()
    write_journal(setup.service, prepare_rollback(setup, find_data(setup, context.local.data_dir).member_id, operation))
    return Outcome()


@handles(ProveMember)
def prove_member(context: Context, operation: ProveMember) -> Outcome:
    setup = context.local.setup()
    connection = context.connection(setup)
    journal = read_journal(setup.service)
    behind_nat = journal and not journal.reached_itself and not operation.from_elsewhere
    own = own_endpoints(in_force(setup))

    def ask() -> str:
        cluster = survey(connection, alarms=False, thorough=False)
        member = existing(cluster, operation.member_id)
        to_members = connection.for_members(cluster.id, cluster.member_ids)
        urls = [
            str(url)
            for url in valid_urls(member.client_urls)
            if not (operation.from_elsewhere and (url.is_loopback or url.is_wildcard))
        ]
        cause = f"It advertises {', '.join(member.client_urls) or 'no URL'}, which no other host can use."
        # No certificate covers a wildcard address, so such a member is tried where it listens.
        has_wildcard = not operation.from_elsewhere and any(url.is_wildcard for url in valid_urls(urls))
        if behind_nat or has_wildcard:
            urls += own
        for url in urls:
            cause = failure_to_serve(
                partial(connect, to_members, url), _KEY, write=operation.write, member_id=member.id
            )
            if not cause:
                break
        return cause

    return refusing("", lasting_refusal(ask))


@handles(ProvePeerCertificate)
def prove_peer_certificate(context: Context, operation: ProvePeerCertificate) -> Outcome:
    connection = context.local.peer_connection(context.local.setup())

    def ask() -> str:
        # Only a peer that hears the certificate and then hangs up has refused it.
        for url in operation.peer_urls:
            with suppress(QuorateError):
                try:
                    fetch(connection, url, "/version", verify=False)
                except EtcdError as error:
                    if error.contact == "answered":
                        return str(error)
        return ""

    return refusing("A peer refuses its certificate. ", lasting_refusal(ask))


@handles(ProveApiServer)
def prove_apiserver(context: Context, operation: ProveApiServer) -> Outcome:
    from .._apiserver.proof import apiserver_refusal

    cause = apiserver_refusal(
        operation.path, operation.endpoints, operation.advertised, operation.controls, operation.write
    )
    return refusing("The API server cannot connect with its certificates. ", cause)


@handles(KeepChange)
def keep_change(context: Context, operation: KeepChange) -> Outcome:
    end_journal(context.local.setup().service)
    return Outcome()


@handles(RollBackChange)
def roll_back_change(context: Context, operation: RollBackChange) -> Outcome:
    from .._member.service.rollback import roll_back_trial
    from .restart import restart_with_rollback

    setup = context.local.setup()
    journal = read_journal(setup.service)
    note = "The change cannot be undone, and is still in effect there. Fix that on the host first."

    def roll_back() -> None:
        nonlocal note
        if journal:
            note = f"{roll_back_trial(setup, journal)}The change was undone."

    try:
        if journal and journal.can_roll_back:
            if operation.restart and setup.pid and journal.has_restarted(setup):
                restart_with_rollback(
                    context, setup, operation.member_id, operation.allow_downtime, rollback=None, change=roll_back
                )
            else:
                roll_back()
        if not operation.restart:
            return Outcome(changed=True)
        end_journal(setup.service)
    except QuorateError as error:
        raise QuorateError(f"{operation.refusal} Undoing the change failed: {error}".strip()) from None
    if operation.refusal:
        raise QuorateError(
            f"With {journal.change if journal else 'the change'}, this member does not serve clients. "
            f"{operation.refusal} {note} No other member was changed. Correct it and run again."
        )
    return did(note)
