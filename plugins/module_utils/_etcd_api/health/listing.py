"""Getting a first member list out of a cluster in any state."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from dataclasses import dataclass, field

from ..._base.background import in_background
from ..._base.errors import QuorateError
from ..._model.connection import Connection
from ..client.connect import connect
from ..client.replies import Listing, member_from
from ..wire.errors import EtcdError
from ..wire.web import fetch

# The first URL is asked alone for this many seconds, and then the others are asked too.
_HEAD_START = 0.1


@dataclass(frozen=True)
class ListingAnswer:
    url: str
    listing: Listing | None = None
    error: str = ""
    silent: bool = False


@dataclass(frozen=True)
class FoundListing:
    listing: Listing
    # The endpoints that gave no answer at all, with the cause.
    silent: dict[str, str] = field(default_factory=dict)


def find_listing(connection: Connection, peer_urls: Sequence[str], peer_connection: Connection) -> FoundListing:
    answers = _until_listed(functools.partial(_ask_client_port, connection), connection.endpoints)
    silent = {answer.url: answer.error for answer in answers if answer.silent}
    if not any(answer.listing for answer in answers):
        answers += _until_listed(functools.partial(_ask_peer_port, peer_connection), peer_urls)
    if answers and answers[-1].listing:
        return FoundListing(answers[-1].listing, silent)
    causes = " ".join(dict.fromkeys(answer.error for answer in answers)) or "There is no endpoint to ask."
    raise QuorateError(f"No member gave the member list. {causes} Check that a voter runs at one of the endpoints.")


def _until_listed(ask: Callable[[str], ListingAnswer], urls: Sequence[str]) -> list[ListingAnswer]:
    """The answers in the order of `urls`, up to the first list. All the dead URLs together cost one time-out."""
    futures = [in_background(functools.partial(ask, url)) for url in urls[:1]]
    done, dummy = wait(futures, _HEAD_START)
    if not any(future.result().listing for future in done):
        futures += [in_background(functools.partial(ask, url)) for url in urls[1:]]
    answers = []
    for future in futures:
        answers.append(future.result())
        if answers[-1].listing:
            break
    return answers


def _ask_client_port(connection: Connection, url: str) -> ListingAnswer:
    with connect(connection, url) as client:
        try:
            listing = client.members()
        except QuorateError as error:
            # etcdctl 3.5 gets no list without quorum, from a member that would still tell its status.
            return ListingAnswer(
                url, error=str(error), silent=not client.has_answered and client.transport != "etcdctl"
            )
    return ListingAnswer(url, listing) if listing.members else ListingAnswer(url, error=f"{url}: it lists no members.")


def _ask_peer_port(connection: Connection, url: str) -> ListingAnswer:
    try:
        listing = listing_at_peer_port(connection, url)
    except QuorateError as error:
        return ListingAnswer(url, error=str(error))
    if not listing.members:
        return ListingAnswer(url, error=f"{url}: it lists no members.")
    return ListingAnswer(url, listing)


def listing_at_peer_port(connection: Connection, url: str, *, verify: bool = True) -> Listing:
    page = fetch(connection, url, "/members", verify=verify)
    try:
        cluster_id = format(int(page.headers.get("X-Etcd-Cluster-ID", ""), 16), "x")
        members = tuple(member_from(entry) for entry in json.loads(page.body))
    except (ValueError, TypeError, LookupError, AttributeError):
        raise EtcdError(url, "this is not the peer port of an etcd member") from None
    return Listing(cluster_id, "", members)
