# SPDX-License-Identifier: GPL-3.0-or-later
"""The controller's share of etcd_certificate: judge what the host has, and sign."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.plugins.action import ActionBase

from ..module_utils._base.errors import QuorateError
from ..module_utils._base.masking import without_credentials
from ..module_utils._model.operations.base import Operation
from ..module_utils._model.operations.tls import LetServiceRead, MakeKeys, WriteCertificates
from ..modules.etcd_certificate import ARGUMENTS
from ..plugin_utils._analysis.core import pki
from ..plugin_utils._analysis.inputs.options import Options
from ..plugin_utils._analysis.tls.trust import faults, first_of
from ..plugin_utils._engine.ansible_internals import shell_of
from ..plugin_utils._engine.task import Task


class ActionModule(ActionBase):
    def run(self, tmp: Any = None, task_vars: Any = None) -> dict[str, Any]:
        super().run(tmp, task_vars)
        params = self._validated_params()
        task = Task(self, task_vars)
        try:
            ca = _checked_ca(params)
            params["names"] = [pki.normal_name(name) for name in params["names"]]
            paths = {name: str(self._task.args[name]) for name in ("path", "key_path")}
            found = self._execute_module("quorate.etcd.etcd_certificate", paths, task_vars=task_vars)
            if found.get("failed"):
                return dict(found)
            task.result.update({key: found[key] for key in ("ansible_facts", "warnings") if key in found})
            result = _ensure(task, params, ca, found)
        except QuorateError as error:
            return {**task.result, "failed": True, "msg": f"{task.target}: {without_credentials(str(error))}"}
        finally:
            self._remove_tmp_path(shell_of(self._connection).tmpdir)
        if result["reasons"] and self._task.diff:
            after = _summary(result["certificate"]) if not task.check_mode else "A new certificate\n"
            headers = dict.fromkeys(("before_header", "after_header"), found["path"])
            result["diff"] = {**headers, "before": _summary(found["certificate"]), "after": after}
        return result

    def _validated_params(self) -> dict[str, Any]:
        specification = dict(ARGUMENTS)
        key = self._task.args.get("signer_key")
        if key is not None and not isinstance(key, str):
            # ansible-core 2.15 cannot validate a no_log option that is still Vault's object.
            specification["signer_key"] = {"type": "raw", "required": True}
        dummy, params = self.validate_argument_spec(specification)
        return {**params, "signer_key": str(params["signer_key"])}


def _checked_ca(params: Mapping[str, Any]) -> pki.Certificate:
    if not 0 <= params["renew_days"] < params["days"]:
        raise QuorateError("Give renew_days of 0 or more and days above it, or every run would renew.")
    if not params["usages"] or len(params["common_name"].encode()) > 64:
        raise QuorateError("Give at least one usage, and a common_name of 64 bytes at most.")
    ca = first_of(params["signer_cert"])
    if not ca or not ca.is_ca:
        raise QuorateError("signer_cert does not begin with a CA's certificate. Give its PEM text, not a path.")
    if ca.public_key != pki.public_half(params["signer_key"]):
        raise QuorateError("signer_key is not the key of signer_cert. Give the pair that belongs together.")
    return ca


def _ensure(task: Task, params: Mapping[str, Any], ca: pki.Certificate, found: Mapping[str, Any]) -> dict[str, Any]:
    pem = str(found["certificate"])
    key_path = str(found["key_path"])
    now = float(found["clock"])
    if ca.out_of_date(now):
        raise QuorateError(f"signer_cert {ca.out_of_date(now)}. Give a CA that is valid, and check this host's clock.")
    reasons = _reasons(params, ca, pem, str(found["public_key"]), now)
    if not task.check_mode:
        work: list[Operation] = []
        if params["owner"]:
            work.append(LetServiceRead(paths=(key_path,), user=params["owner"]))
        if reasons:
            made = task.call([MakeKeys((key_path,))], Options())
            pem = pki.issue(
                ca,
                params["signer_key"],
                made["public_keys"][key_path],
                common_name=params["common_name"],
                unit="",
                names=params["names"],
                usages=dict.fromkeys(params["usages"]),
                days=params["days"],
                now=now,
            )
            work.append(WriteCertificates(files={str(found["path"]): pem}))
        if work:
            task.call(work, Options())
    if ca.is_due(now, params["renew_days"]):
        task.warn(f"The CA expires on {pki.day_of(ca.not_after)}, and so does each certificate from it. Rotate the CA.")
    certificate = first_of(pem)
    return {
        **task.result,
        "changed": task.result["changed"] or bool(reasons),
        "certificate": pem,
        "expires": pki.day_of(certificate.not_after) if certificate else "",
        "reasons": reasons,
    }


def _reasons(params: Mapping[str, Any], ca: pki.Certificate, pem: str, public_key: str, now: float) -> list[str]:
    old = first_of(pem)
    matching = old is not None and old.public_key == public_key
    reasons = faults(pem, "", now, key_matches=matching, names=params["names"], usages=params["usages"])
    if not old:
        return reasons
    if not old.signed_by(ca):
        reasons.append("is from another CA")
    if old.common_name != params["common_name"]:
        reasons.append("has another common name")
    if now < old.not_after and old.is_due(now, params["renew_days"], ca):
        reasons.append(f"expires on {pki.day_of(old.not_after)}")
    return reasons


def _summary(pem: str) -> str:
    found = first_of(pem)
    if not found:
        return ""
    return (
        f"common name: {found.common_name}\nnames: {', '.join(found.names)}\nusages: {', '.join(found.usages)}\n"
        f"expires: {pki.day_of(found.not_after)}\nfingerprint: {found.fingerprint}\n"
    )
