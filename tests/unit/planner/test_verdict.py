"""Which findings fail `status`."""

import re
from typing import get_args

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._model.findings import (
    CODES,
    ERROR,
    WARNING,
    ErrorCode,
    Finding,
)
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.findings.verdict import failure_of, with_ignored
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inputs.options import options_from
from lab.checkout import ROOT

EVEN = Finding(WARNING, "even-size", "etcd", "Two.", "Add one.")
FULL = Finding(ERROR, "quota", "node1", "Full.", "Defragment.")


def failure(findings, **variables):
    options = options_from(variables.get)
    return failure_of(with_ignored(findings, options), options)


def test_a_warning_fails_on_request_and_unless_it_is_accepted():
    assert failure([EVEN]) == ""
    assert "etcd_ignore_findings=even-size" in failure([EVEN], etcd_fail_on="Warning")
    for typed in ("even-size", ["no-backup", "[even-size]"], "no-backup, EVEN_SIZE"):
        assert failure([EVEN], etcd_fail_on="warning", etcd_ignore_findings=typed) == ""


def test_an_error_is_never_ignored():
    assert "accepts only warnings" in failure([FULL], etcd_ignore_findings="quota")


def test_a_misspelt_code_is_refused():
    with pytest.raises(QuorateError, match="Did you mean no-backup"):
        failure([], etcd_ignore_findings="no-backups")


def test_the_docs_give_the_severity_of_every_code():
    rows = re.findall(r"(?m)^\| `([a-z-]+)` \| ([^|]+) \|", (ROOT / "docs/reference/findings.md").read_text())
    assert sorted(code for code, _ in rows) == sorted(CODES)
    assert {code for code, severity in rows if ERROR in severity} == set(get_args(ErrorCode))
