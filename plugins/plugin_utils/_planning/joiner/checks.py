"""What is checked before a host joins: its name, its URLs, its ports and its network paths."""

from __future__ import annotations

from collections.abc import Sequence

from ....module_utils._base.urls import remote_urls, schemes_of, valid_urls
from ....module_utils._model.members.cluster import Member
from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.checks import CheckPorts, CheckReach
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.steps_taken import StepKind
from ..._analysis.core.wording import listed
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.identity import CLIENT_URLS, PEER_URLS
from ..._analysis.hosts.world import Host
from ..core.steps import Draft
from .joiner import Joiner
from .urls import EXTRA_LISTENERS


def check_joiners(draft: Draft, joiners: Sequence[Joiner], members: Sequence[Member], peers: Sequence[Host]) -> None:
    """Refuse what can be seen from here, and add the step that tries ports and paths on the hosts."""
    check_identities(joiners, members)
    live = [member for member in members if member.reachable]
    serving = remote_urls(url for member in live for url in (*member.peer_urls, *member.client_urls))
    work: list[tuple[Host, list[Operation]]] = []
    for joiner in joiners:
        others = [other for other in joiners if other is not joiner]
        planned = tuple(url for other in others for url in other.urls(PEER_URLS, CLIENT_URLS))
        listening = joiner.urls("ETCD_LISTEN_PEER_URLS", "ETCD_LISTEN_CLIENT_URLS", *EXTRA_LISTENERS)
        if abilities_of(joiner.host).starts_by_itself and joiner.host.node.setup.enabled:
            # By the time of the check another etcd process may hold the ports, and would be taken for a stranger.
            listening = ()
        ports = CheckPorts(listen_urls=listening, pid=joiner.host.node.setup.pid)
        work.append((joiner.host, [ports, CheckReach(serving=serving, planned=planned)]))
    back = CheckReach(planned=tuple(url for joiner in joiners for url in joiner.urls(PEER_URLS)))
    names = listed(joiner.host.name for joiner in joiners)
    work += [(peer, [back]) for peer in peers]
    draft.add(f"Check the ports and network paths of {names}", work, kind=StepKind.CHECK_JOINERS)


def check_identities(joiners: Sequence[Joiner], members: Sequence[Member]) -> None:
    """Refuse a joiner whose URLs cannot work, or whose name or address belongs to a member or another joiner."""
    names = {member.name: f"the member {member.id}" for member in members}
    places = {
        (url.host, url.port): f"the member {member.label}"
        for member in members
        for url in valid_urls((*member.peer_urls, *member.client_urls))
    }
    reasons = []
    for joiner in joiners:
        own = {(url.host, url.port) for url in valid_urls(joiner.urls(PEER_URLS, CLIENT_URLS)) if not url.is_loopback}
        fault = _url_fault(joiner, alone=len(joiners) + len(members) == 1)
        if not fault and joiner.name in names:
            fault = f"The name {joiner.name} is a duplicate: {names[joiner.name]} has it. Set etcd_name."
        if not fault and own & set(places):
            host, port = min(own & set(places))
            fault = (
                f"The address {host} with port {port} is a duplicate: {places[host, port]} has it. Set etcd_address, "
                "or list each machine once."
            )
        reasons += [f"{joiner.host.name}: {text}" for text in (fault, _scheme_fault(joiner)) if text]
        names.setdefault(joiner.name, joiner.host.name)
        places = {**dict.fromkeys(own, joiner.host.name), **places}
    if reasons:
        raise Refusal(*reasons, code=RefusalCode.BAD_INPUT)


def _url_fault(joiner: Joiner, alone: bool) -> str:
    texts = joiner.urls(PEER_URLS, CLIENT_URLS)
    peers = valid_urls(joiner.urls(PEER_URLS))
    clients = valid_urls(joiner.urls(CLIENT_URLS))
    if not peers or not clients or len(valid_urls(texts)) < len(texts):
        return f"Its URLs ({', '.join(texts)}) are not all of the form SCHEME://HOST:PORT. Fix them."
    if not alone and any(url.is_loopback or url.is_wildcard for url in peers):
        return f"Other hosts cannot reach the peer URL {peers[0]}. Set etcd_address to a real address."
    if {url.port for url in peers} & {url.port for url in clients}:
        return f"The peer URL {peers[0]} is on the client port. Set etcd_peer_port to another port."
    return ""


def _scheme_fault(joiner: Joiner) -> str:
    for side, key in (("PEER_", PEER_URLS), ("", CLIENT_URLS)):
        schemes = schemes_of(joiner.urls(key))
        if key in joiner.host.options.settings and schemes == {"http"} and joiner.values.get(f"ETCD_{side}CERT_FILE"):
            return f"{key} has http URLs, and the cluster uses TLS. Use https, or etcd_tls=disabled."
    return ""
