"""Pointing this host's API server at a cluster's endpoints."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

from .._base.errors import QuorateError
from .._base.outcome import Diff, Outcome, did
from .._model.kubernetes.apiserver import ApiServer
from .._model.kubernetes.desired_endpoints import (
    DesiredEndpoints,
    address,
    desired_endpoints,
    is_local_only,
    shares_address,
    uses_cluster,
    uses_load_balancer,
)
from .._model.members.match import spelled_id
from .._model.settings.tls_files import TlsFiles
from . import rollback_journal
from .checks import answering_cluster, check_tls_paths, checked_endpoints
from .kubeadm import kubeadm
from .observe import described, shown
from .other_clusters import require_still_served
from .probe import identified, probe
from .proof import refusal_of
from .rollout import is_owed, is_running, roll_out, working_runtime
from .source import discover
from .source.flag_source import FlagSource
from .source.flags import EtcdFlags
from .source.rewrite import rewrite

_PROBE_SECONDS = 5
_SWITCH = "If it is meant to move, set switch_cluster (kube_apiserver_switch_cluster in the role)."


@dataclass(frozen=True)
class _TargetCluster:
    """The cluster that the server is to use."""

    endpoints: tuple[str, ...]
    id: str
    member_urls: tuple[str, ...]


def update(
    *,
    endpoints: Sequence[str],
    path: str = "",
    cluster_id: str = "",
    member_urls: Sequence[str] = (),
    ca_file: str = "",
    cert_file: str = "",
    key_file: str = "",
    switch_cluster: bool = False,
    rollout: bool = True,
    restart: bool = False,
    wait: float = 180,
    kubeadm_config: str = "",
    leave_loopback: bool = False,
    scheme: str = "",
    check_mode: bool = False,
) -> Outcome:
    cluster = _TargetCluster(checked_endpoints(endpoints), spelled_id(cluster_id) or cluster_id, tuple(member_urls))
    given = TlsFiles(ca_file, cert_file, key_file)
    check_tls_paths(given)
    source = discover.require(path)
    server = described(source)
    outcome = Outcome()
    if rollout and (switch_cluster or _can_be_examined(server)):
        server, cluster, outcome = _examine(source, server, cluster, given)
    if leave_loopback and is_local_only(server) and server.cluster_id in ("", cluster.id):
        goal = DesiredEndpoints(cluster.endpoints, server.overrides, follows=True, switches=False)
        verdict = Outcome()
    else:
        goal, verdict = _decide(server, cluster, switch=switch_cluster, dialled=rollout, scheme=scheme)
    if scheme and rollout:
        _require_answer(source, server, goal, given)
    ours = goal.follows or uses_cluster(
        server, cluster_id=cluster.id, member_urls=cluster.member_urls + cluster.endpoints
    )
    given = given if ours else TlsFiles()
    if rollout and server.overrides and _coming_files(source, given) != source.tls:
        staying = (urls for urls in server.endpoint_lists if urls in (goal.endpoints, *goal.overrides))
        require_still_served(source, staying, _coming_files(source, given))
    flags = _flags(source, goal, given)
    copy = replace(kubeadm.KubeadmEndpoints.of(flags, server.aliases), tls=given)
    copy = copy if goal.follows else replace(copy, endpoints=())
    if kubeadm_config:
        kubeadm.check_named_file(kubeadm_config, copy)

    may_start = rollout and not source.kept_stopped
    live = may_start and (is_running(source) or rollback_journal.exists(source))
    owed = False
    if live:
        owed = restart or (ours and is_owed(source))
    outcome += verdict + _apply(source, flags, given, live=live, owed=owed, force=restart, wait=wait, check=check_mode)
    if rollout and not live and flags != source.flags:
        outcome += Outcome(notes=("The API server is not running, and gets the change when it starts.",))
    if ours:
        known = (*server.endpoints, *cluster.endpoints, *cluster.member_urls)
        files = [kubeadm_config] if kubeadm_config else kubeadm.usual_files(source, known)
        for file in files:
            outcome += kubeadm.update_file(file, copy, check_mode)
        if may_start and not leave_loopback and kubeadm.made_by_kubeadm(source):
            outcome += kubeadm.update_config_map(source, copy, check_mode)
    return outcome + Outcome(values={"endpoints": list(shown(goal.endpoints)), "path": source.path})


def _can_be_examined(server: ApiServer) -> bool:
    """A server that has endpoints, and none that can be dialled, is judged by its files alone."""
    return not server.endpoints or any(map(address, sum(server.overrides, server.endpoints)))


def _examine(
    source: FlagSource, server: ApiServer, cluster: _TargetCluster, given: TlsFiles
) -> tuple[ApiServer, _TargetCluster, Outcome]:
    """Dial the new endpoints and the old ones, with the certificates that the server will have."""
    tls = _coming_files(source, given)
    old_urls = sum(server.overrides, server.endpoints)
    answers = probe((*cluster.endpoints, *old_urls), tls, source.health_key, _PROBE_SECONDS)
    before = dict(answers)
    if tls != source.tls:
        # Another cluster may answer to the old certificates only.
        silent = [url for url in old_urls if url in answers and not answers[url].serves]
        before.update(probe(silent, source.tls, source.health_key, _PROBE_SECONDS))
    server = identified(server, before)
    try:
        found, warnings = answering_cluster({url: answers[url] for url in cluster.endpoints}, cluster.id)
    except QuorateError:
        if _is_behind_proxy(server, cluster) and not any(answers[url].cluster_id for url in cluster.endpoints):
            return server, cluster, Outcome()
        raise
    members = [member for url in cluster.endpoints for member in answers[url].members]
    listed = tuple(url for member in members for url in (*member.client_urls, *member.peer_urls))
    return server, _TargetCluster(cluster.endpoints, found, cluster.member_urls + listed), Outcome(warnings=warnings)


def _coming_files(source: FlagSource, given: TlsFiles) -> TlsFiles:
    return TlsFiles(*(new or old for new, old in zip(astuple(given), astuple(source.tls))))


def _require_answer(source: FlagSource, server: ApiServer, goal: DesiredEndpoints, given: TlsFiles) -> None:
    """A load balancer that passes plain HTTP on need not pass TLS on."""
    for old, new in zip((server.endpoints, *server.overrides), (goal.endpoints, *goal.overrides)):
        cause = refusal_of(new, _coming_files(source, given), source.health_key) if new != old else ""
        if cause:
            raise QuorateError(
                f"The API server cannot connect to etcd at {', '.join(new)} ({cause}), so it keeps its endpoints. A "
                "load balancer must pass TCP on unchanged. Correct that, and run again."
            )


def _is_behind_proxy(server: ApiServer, cluster: _TargetCluster) -> bool:
    """A server that reaches the cluster through a balancer needs no path to the members themselves."""
    goal = desired_endpoints(
        server, endpoints=cluster.endpoints, cluster_id=cluster.id, member_urls=cluster.member_urls
    )
    return uses_load_balancer(server, goal, cluster.id)


def _decide(
    server: ApiServer, cluster: _TargetCluster, *, switch: bool, dialled: bool, scheme: str
) -> tuple[DesiredEndpoints, Outcome]:
    goal = desired_endpoints(
        server,
        endpoints=cluster.endpoints,
        cluster_id=cluster.id,
        member_urls=cluster.member_urls,
        switch=switch,
        scheme=scheme,
    )
    old = ", ".join(shown(server.endpoints))
    if goal.switches and not switch and server.endpoints:
        if server.cluster_id:
            raise QuorateError(
                f"The API server uses cluster {server.cluster_id} at {old}, but the endpoints belong to cluster "
                f"{cluster.id}. It would no longer see any of its objects. {_SWITCH}"
            )
        if not dialled and not cluster.member_urls:
            warning = (
                f"No endpoint was contacted, so it is not known whether {old} and the new endpoints are the same "
                "cluster."
            )
            return goal, Outcome(warnings=(warning,))
        if dialled or not all(url and url.is_loopback for url in map(address, server.endpoints)):
            raise QuorateError(
                f"The API server's endpoints ({old}) {'do not answer and ' if dialled else ''}are not this cluster's "
                f"members, so it may use another cluster. If they were members, give them in member_urls. {_SWITCH}"
            )
        goal = replace(goal, endpoints=server.endpoints, follows=False)
    if goal.follows or scheme or any(shares_address(urls, cluster.endpoints) for urls in goal.overrides):
        return goal, Outcome()
    return goal, Outcome(
        notes=(f"The API server reaches its data through {old}, which is not a list of members, so it is not changed.",)
    )


def _flags(source: FlagSource, goal: DesiredEndpoints, given: TlsFiles) -> EtcdFlags:
    old = source.flags
    files = tuple(
        flag if not path or path == source.on_host(flag) else source.inside(path)
        for path, flag in zip(astuple(given), old.tls_files)
    )
    if bool(files[1]) != bool(files[2]) and files != old.tls_files:
        raise QuorateError("The API server would have a client certificate or a key, but not both. Give both files.")
    return EtcdFlags(goal.endpoints, tuple(zip((key for key, dummy in old.overrides), goal.overrides)), files)


def _apply(
    source: FlagSource,
    flags: EtcdFlags,
    given: TlsFiles,
    *,
    live: bool,
    owed: bool,
    force: bool,
    wait: float,
    check: bool,
) -> Outcome:
    edits = rewrite(source, flags)
    if source.runtime:
        edits = source.runtime.with_access_to([path for path in astuple(given) if path], edits)
    shadows = tuple(f"{problem.cause} {problem.remedy}" for problem in source.problems)
    restarts = live and bool(edits or owed)
    if shadows and (edits or restarts):
        raise QuorateError(" ".join(shadows))
    outcome = Outcome(warnings=shadows, values={"restarted": restarts})
    if edits:
        files = ", ".join(edit.path for edit in edits)
        outcome += Outcome(True, (f"Updated {files}.",), diffs=(Diff(files, str(source.flags), str(flags)),))
    if restarts:
        working_runtime(source)
        outcome += did("Restarted kube-apiserver.")
    if restarts and not check:
        outcome += roll_out(source, edits, force=force, wait=wait)
    elif not check:
        for edit in edits:
            edit.apply()
        if edits and source.runtime:
            source.runtime.note_edits()
    return outcome
