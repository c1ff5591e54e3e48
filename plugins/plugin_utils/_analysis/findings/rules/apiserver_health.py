"""An API server that does not serve, and the certificates without which nobody can use it."""

from __future__ import annotations

from collections.abc import Iterator

from .....module_utils._model.findings import ERROR, WARNING, Finding
from .....module_utils._model.kubernetes.apiserver import EXITING, NOT_READY, NOT_STARTED, STOPPED, Outage
from ...advice.advice import Advice, run
from ...core import pki
from ...core.wording import listed
from ...hosts.kubeadm import place_beside
from ...hosts.placement import Placement
from ...hosts.world import LEFT_OUT, Host, World
from ...tls import trust

_CAUSES = {
    STOPPED: "kube-apiserver is stopped.",
    EXITING: "kube-apiserver keeps exiting.",
    NOT_STARTED: "kube-apiserver should run, and has no process.",
}
# kubelet may wait for minutes before it starts a server again that has kept exiting.
_RENEW_WITH_KUBEADM = (
    "Run `kubeadm certs renew all && systemctl restart kubelet` there. Once the API server answers, restart the "
    "scheduler and the controller manager, which read their certificates only at their start: `cd /etc/kubernetes && "
    "mv manifests/kube-scheduler.yaml manifests/kube-controller-manager.yaml . && sleep 20 && "
    "mv kube-scheduler.yaml kube-controller-manager.yaml manifests/`. Replace your copies of admin.conf too."
)


def of_unseen_server(host: Host) -> Finding:
    if host.presence == LEFT_OUT:
        cause = f"This API server {host.absence}."
        return Finding(WARNING, "pending", host.name, cause, "Run again with this host included.")
    cause = f"This host {host.absence}, so its kube-apiserver may be down."
    fix = "Bring the host back. If it is gone for good, take it out of the inventory and of the load balancer."
    return Finding(ERROR, "apiserver-down", host.name, cause, fix)


def of_outage(world: World, placement: Placement, host: Host) -> Iterator[Finding]:
    outage = host.apiserver.outage
    if host.apiserver.kept_stopped:
        yield from _of_held_server(world, placement, host)
    elif outage and outage.state == NOT_READY and outage.running_for < host.options.apiserver_timeout:
        cause = f"kube-apiserver started {outage.running_for:.0f} s ago, and is not ready yet: {outage.failed_checks}."
        yield Finding(WARNING, "pending", host.name, cause, "Run again in a few minutes.")
    elif outage:
        yield Finding(ERROR, "apiserver-down", host.name, _cause_of(outage), _fix_for_outage(outage))


def _cause_of(outage: Outage) -> str:
    if outage.state == NOT_READY:
        cause = f"kube-apiserver has run for {outage.running_for:.0f} s, and is not ready: {outage.failed_checks}."
    else:
        cause = _CAUSES[outage.state]
    if outage.last_words:
        return f"{cause} Its log says: {outage.last_words.rstrip('.')}."
    return cause


def _fix_for_outage(outage: Outage) -> str:
    start = outage.start_hint or "No systemd service or static pod is known to run it, so start it yourself."
    if outage.state == STOPPED and not outage.last_words:
        return start
    if outage.state == STOPPED:
        return f"If its log shows why it has stopped, fix that first. {start}"
    return f"Fix the cause, which its log on that host shows. {start}"


def _of_held_server(world: World, placement: Placement, host: Host) -> Iterator[Finding]:
    """While a stacked member is away, or has been removed, its API server is meant to stay stopped."""
    place = place_beside(host, placement)
    if not place and placement.removal_of(host):
        return
    if place and not (place.member and place.member.healthy):
        return
    advice = run("cluster", world)
    if not place:
        # Nothing on the host tells for which cluster the server is kept stopped.
        start = host.apiserver.outage.start_hint if host.apiserver.outage else ""
        advice = Advice(f"First make sure that no restore of another of its clusters is unfinished. {start}".strip())
    cause = "An interrupted run has stopped kube-apiserver, and has not started it again."
    yield Finding(ERROR, "apiserver-stopped", host.name, cause, *advice)


def of_own_certificates(world: World, host: Host) -> Iterator[Finding]:
    """Report Kubernetes' own certificates that are due for renewal. No playbook renews those."""
    due = {}
    for path, chain in host.apiserver.own_certificates.items():
        certificate = trust.first_of(chain)
        if certificate and trust.is_due(chain, None, world):
            due[path] = certificate.not_after
    if not due:
        return
    first = min(due.values())
    if first <= world.now:
        expired = [path for path, moment in due.items() if moment <= world.now]
        cause = f"These certificates of Kubernetes have expired, the first on {pki.day_of(first)}: {listed(expired)}."
    else:
        cause = f"These certificates of Kubernetes expire soon, the first on {pki.day_of(first)}: {listed(due)}."
    fix = _RENEW_WITH_KUBEADM if host.apiserver.made_by_kubeadm else "Renew them with the tool that issued them."
    yield Finding(trust.severity_of_expiry(first, world.now), "certificate-expiry", host.name, cause, fix)
