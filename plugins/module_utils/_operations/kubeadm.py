"""Changing kubeadm's ConfigMap, and restarting its controllers."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from .._apiserver import controllers
from .._apiserver.kubeadm import etcd_local, kubeadm
from .._apiserver.kubeadm.config_map import LABEL, ApiNotReadyError, edit_config_map
from .._apiserver.source import discover
from .._apiserver.source.flag_source import FlagSource
from .._base.errors import QuorateError
from .._base.masking import masked
from .._base.outcome import Diff, Outcome
from .._base.poll import attempts
from .._model.kubernetes.kubeadm_flags import names_another_etcd
from .._model.operations.kubeadm import (
    DeclareEtcdExternal,
    DescribeExternalEtcd,
    DescribeStackedEtcd,
    KeepFlagsInKubeadm,
    RestartControllers,
)
from .step.context import Context
from .step.table import handles

_UNCHANGED = "The kubeadm-config ConfigMap was not changed"


@handles(KeepFlagsInKubeadm)
def keep_flags_in_kubeadm(context: Context, operation: KeepFlagsInKubeadm) -> Outcome:
    def change(text: str) -> str:
        return etcd_local.with_extra_args(text, operation.flags)

    consequence = "The members have the settings, and the next `kubeadm upgrade` would drop them."
    return _edit(context, discover.require(operation.path), change, operation.wait, consequence)


@handles(DeclareEtcdExternal)
def declare_etcd_external(context: Context, operation: DeclareEtcdExternal) -> Outcome:
    source = discover.require(operation.path)

    def change(text: str) -> str:
        return etcd_local.as_external(text, operation.endpoints, source.tls)

    return _edit(context, source, change, operation.wait, "The next `kubeadm upgrade` would bring a stacked etcd back.")


@handles(DescribeStackedEtcd)
def describe_stacked_etcd(context: Context, operation: DescribeStackedEtcd) -> Outcome:
    def change(text: str) -> str:
        if names_another_etcd(etcd_local.external_endpoints(text), operation.member_urls):
            text = etcd_local.as_local(text, operation.data_dir)
        return etcd_local.with_members_flags(text, operation.flags)

    return _describe(context, discover.require(operation.path), change, operation.wait)


@handles(DescribeExternalEtcd)
def describe_external_etcd(context: Context, operation: DescribeExternalEtcd) -> Outcome:
    source = discover.require(operation.path)
    copy = replace(kubeadm.KubeadmEndpoints.of(source.flags), tls=source.tls)
    if not copy.endpoints:
        # A loopback address does not tell the other control planes where etcd is.
        return Outcome()

    def change(text: str) -> str:
        return kubeadm.edited(etcd_local.as_external(text, copy.endpoints, copy.tls), LABEL, copy)

    return _describe(context, source, change, operation.wait)


@handles(RestartControllers)
def restart_controllers(context: Context, operation: RestartControllers) -> Outcome:
    return controllers.restart_controllers(operation.wait)


def _describe(context: Context, source: FlagSource, change: Callable[[str], str], wait: float) -> Outcome:
    """A login that is missing or has expired must not keep a restore unfinished, as that stops the backups."""
    if not kubeadm.made_by_kubeadm(source):
        return Outcome()
    consequence = "It may describe etcd as it was at another time, and the next `kubeadm upgrade` would apply that."
    try:
        before, after = _edited(context, source, lambda text: text and change(text), wait)
    except ApiNotReadyError as cause:
        raise QuorateError(f"{_UNCHANGED}: {cause}. {consequence} Fix this and run again.") from None
    except QuorateError as cause:
        fix = "Fix this, and quorate.etcd.status then shows what differs."
        return Outcome(warnings=(f"{_UNCHANGED}: {cause}. {consequence} {fix}",))
    return _outcome(before, after)


def _edit(context: Context, source: FlagSource, change: Callable[[str], str], wait: float, consequence: str) -> Outcome:
    try:
        before, after = _edited(context, source, change, wait)
    except QuorateError as cause:
        raise QuorateError(f"{_UNCHANGED}: {cause}. {consequence} Fix this and run again.") from None
    if not before:
        return Outcome(warnings=("The cluster has no kubeadm-config ConfigMap, so kubeadm is not told of this.",))
    return _outcome(before, after)


def _edited(context: Context, source: FlagSource, change: Callable[[str], str], wait: float) -> tuple[str, str]:
    """The text before and after. An API server that is not ready yet gets `wait` seconds."""
    for left in attempts(0 if context.check_mode else wait, 0.5):
        try:
            texts = edit_config_map(source, change, write=not context.check_mode)
            break
        except ApiNotReadyError:
            if not left:
                raise
    return texts


def _outcome(before: str, after: str) -> Outcome:
    if after == before:
        return Outcome()
    return Outcome(True, (f"Brought {LABEL} up to date.",), diffs=(Diff(LABEL, masked(before), masked(after)),))
