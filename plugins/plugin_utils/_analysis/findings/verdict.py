"""Whether the findings fail `status`, by etcd_fail_on and etcd_ignore_findings."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ....module_utils._model.findings import ERROR, WARNING, Finding
from ..core.wording import counted
from ..inputs.options import Options


def with_ignored(findings: Sequence[Finding], options: Options) -> list[Finding]:
    """An error is never ignored, and neither is what follows from one."""

    def is_accepted(finding: Finding) -> bool:
        return finding.code in options.ignore_findings and finding.severity == WARNING and not finding.is_effect

    return [replace(finding, is_ignored=is_accepted(finding)) for finding in findings]


def failure_of(findings: Sequence[Finding], options: Options) -> str:
    """The message with which the run fails, or an empty string."""
    errors = [finding for finding in findings if finding.severity == ERROR]
    if errors:
        message = f"{options.group}: The cluster has {counted(len(errors), 'error')}. Start with the first one above."
        if any(error.code in options.ignore_findings for error in errors):
            message += " etcd_ignore_findings accepts only warnings."
        return message
    warnings = [finding for finding in findings if not finding.is_ignored]
    if warnings and options.fail_on == WARNING:
        codes = ",".join(dict.fromkeys((*options.ignore_findings, *(finding.code for finding in warnings))))
        return (
            f"{options.group}: The cluster has {counted(len(warnings), 'warning')}, and etcd_fail_on is `warning`. "
            f"Follow the advice above, or accept what it has found with etcd_ignore_findings={codes}."
        )
    return ""
