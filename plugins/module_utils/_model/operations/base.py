"""What a plan is made of. An operation is a frozen dataclass, and its fields are its arguments.

The operations in this package's file `x.py` have their handlers in `_operations/x.py`. A host compiles what it imports
at every call, so it loads only the files that a step needs.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar


class Operation:
    # Its handler can show what it would do. In check mode the others are left out.
    runs_in_check_mode: ClassVar[bool] = False
    # Its call also carries the backup repository's secrets, where the variables give any.
    uses_repository: ClassVar[bool] = False

    @property
    def would_change(self) -> bool:
        """What check mode reports in place of an operation that it leaves out."""
        return True


@dataclass(frozen=True)
class WithSource(Operation):
    """An operation that reads a file: from a URL, or from the controller, which then uploads it first."""

    source: str

    @property
    def upload(self) -> str:
        return "" if "://" in self.source else self.source


@dataclass(frozen=True)
class WithArchive(WithSource):
    """Its source is a release archive of etcd. With none, the official one is meant."""

    # The SHA-256. Where none is given, that of an uploaded file is taken on the controller.
    checksum: str


class ControllerOperation(Operation):
    """Its handler runs on the controller, and sends the host operations of its own."""
