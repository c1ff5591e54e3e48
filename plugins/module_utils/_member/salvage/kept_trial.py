"""The result of a trial, kept for the restore that follows. It counts only while no file has changed."""

from __future__ import annotations

import glob
import json
import os

from ..._base.files import read_optional, write_file
from ..._model.node import Data
from ..data.datadir import log_folder

_NOTE = "made-from.json"


def state_of_files(data: Data) -> str:
    """Read it before the files themselves."""
    folders = (f"{data.path}/member/snap", log_folder(data))
    paths = sorted(path for folder in folders for path in glob.glob(f"{glob.escape(folder)}/*"))
    details = ((path, os.stat(path)) for path in paths if path.endswith(("db", ".wal")))
    return json.dumps([(path, found.st_size, found.st_ctime_ns) for path, found in details])


def note_kept(scratch: str, state: str, worth: int) -> None:
    write_file(f"{scratch}/{_NOTE}", f"{worth} {state}", mode=0o600)


def is_kept(scratch: str, data: Data, worth: int) -> bool:
    return read_optional(f"{scratch}/{_NOTE}") == f"{worth} {state_of_files(data)}"
