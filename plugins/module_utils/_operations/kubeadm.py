"""Changing kubeadm's ConfigMap, and restarting its controllers."""

from __future__ import annotations

from collections.abc import Callable

from .._apiserver import controllers, discover, etcd_local
from .._apiserver.config_map import LABEL, ApiNotReadyError, edit_config_map
from .._apiserver.flag_source import FlagSource
from .._base.errors import QuorateError
from .._base.masking import masked
from .._base.outcome import Diff, Outcome
from .._base.poll import attempts
from .._model.operations.kubeadm import DeclareEtcdExternal, KeepFlagsInKubeadm, RestartControllers
from .context import Context
from .table import handles


@handles(KeepFlagsInKubeadm)
def keep_flags_in_kubeadm(context: Context, operation: KeepFlagsInKubeadm) -> Outcome:
    def change(text: str) -> str:
        return etcd_local.with_extra_args(text, operation.flags)

    stake = "The members have the settings, and the next `kubeadm upgrade` would drop them."
    return _edit(context, discover.require(operation.path), change, operation.wait, stake)


@handles(DeclareEtcdExternal)
def declare_etcd_external(context: Context, operation: DeclareEtcdExternal) -> Outcome:
    source = discover.require(operation.path)

    def change(text: str) -> str:
        return etcd_local.as_external(text, operation.endpoints, source.tls)

    return _edit(context, source, change, operation.wait, "The next `kubeadm upgrade` would bring a stacked etcd back.")


@handles(RestartControllers)
def restart_controllers(context: Context, operation: RestartControllers) -> Outcome:
    return controllers.restart_controllers(operation.wait)


def _edit(context: Context, source: FlagSource, change: Callable[[str], str], wait: float, stake: str) -> Outcome:
    for left in attempts(0 if context.check_mode else wait, 0.5):
        try:
            before, after = edit_config_map(source, change, write=not context.check_mode)
            break
        except QuorateError as cause:
            if not left or not isinstance(cause, ApiNotReadyError):
                raise QuorateError(
                    f"The kubeadm-config ConfigMap was not changed: {cause}. {stake} Fix this and run again."
                ) from None
    if not before:
        return Outcome(warnings=("The cluster has no kubeadm-config ConfigMap, so kubeadm is not told of this.",))
    if after == before:
        return Outcome()
    return Outcome(True, (f"Brought {LABEL} up to date.",), diffs=(Diff(LABEL, masked(before), masked(after)),))
