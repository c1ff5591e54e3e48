"""Taking a member's files away from the other users of its host."""

from __future__ import annotations

from .._base.outcome import Outcome, did
from .._member.data.datadir import find_data
from .._member.data.permissions import close_open_files
from .._model.operations.permissions import CloseOpenFiles
from .context import Context
from .table import handles


@handles(CloseOpenFiles)
def close_files(context: Context, operation: CloseOpenFiles) -> Outcome:
    setup = context.local.setup()
    paths = close_open_files(setup, find_data(setup, context.local.data_dir), operation.backup_folder)
    return did(f"Closed {', '.join(paths)} to other users.") if paths else Outcome()
