"""Whether a member's data holds anything of the v2 API. The API itself cannot tell, once it is turned off."""

from __future__ import annotations

import glob
import os
import re
import tempfile
from contextlib import suppress

from ..._base.command import run, which
from ..._base.errors import QuorateError
from ..._model.node import Data
from ..._model.releases import NO_V2_STORE, V2_CHECK_READS_THE_LOG
from ..._model.versions import parse_version
from ..data.datadir import log_folder
from ..install.archive import previous_path

# The member goes on writing meanwhile, and may purge a file that is being read.
_ATTEMPTS = 3


def v2_checker(folder: str) -> str:
    """An etcdutl that can check, or an empty string. An interrupted upgrade may have replaced the usual one."""
    for program in (f"{folder}/etcdutl", previous_path(f"{folder}/etcdutl"), which("etcdutl")):
        with suppress(QuorateError):
            if V2_CHECK_READS_THE_LOG <= parse_version(run([program, "version"]).stdout) < NO_V2_STORE:
                return program
    return ""


def v2_content(checker: str, data: Data) -> str:
    """What etcdutl has detected, in its own words. Empty where there is nothing."""
    if not data.exists:
        raise QuorateError("This host holds no data whose v2 store could be checked. Run quorate.etcd.status.")
    for dummy in range(_ATTEMPTS):
        # etcdutl takes the folder for unused: it deletes the file of a defragmentation, and renames a snapshot that
        # is being written. So it gets links.
        with tempfile.TemporaryDirectory() as scratch:
            os.makedirs(f"{scratch}/member/snap")
            os.symlink(log_folder(data), f"{scratch}/member/wal")
            for path in glob.glob(f"{glob.escape(data.path)}/member/snap/*.snap"):
                os.symlink(path, f"{scratch}/member/snap/{os.path.basename(path)}")
            done = run([checker, "check", "v2store", f"--data-dir={scratch}"], check=False, timeout=600)
        found = re.search(r"detected custom .*", done.stderr)
        if found or not done.returncode:
            return found.group() if found else ""
    raise QuorateError(f"`etcdutl check v2store` cannot read {data.path}: {done.stderr.strip()[-500:]} Run again.")
