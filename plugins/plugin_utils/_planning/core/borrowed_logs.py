"""The steps in which one host works with other members' write-ahead logs."""

from __future__ import annotations

from collections.abc import Mapping

from ....module_utils._model.operations.controller import BorrowLog, UsesLogs, WithBorrowedLogs
from ..._analysis.core.steps_taken import StepKind
from ..._analysis.hosts.world import Host
from .steps import Draft


def add_with_logs(
    draft: Draft, title: str, host: Host, operation: UsesLogs, borrowing: Mapping[str, BorrowLog]
) -> None:
    """`borrowing` is by the names of the hosts that lend their logs, and may be empty."""
    work = [(lender, [borrowing[lender.name]]) for lender in draft.world.seen if lender.name in borrowing]
    draft.add("Fetch a copy of the log from {hosts}", work, kind=StepKind.BORROW_LOGS)
    draft.add(title, [(host, [WithBorrowedLogs(operation, tuple(borrowing)) if borrowing else operation])])
