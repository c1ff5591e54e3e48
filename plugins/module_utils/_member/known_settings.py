"""Which settings this host's etcd knows. It ignores a variable that it does not, with one line in its log."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable
from contextlib import suppress

from .._base.command import run
from .._base.errors import QuorateError
from .._model.setting_keys import flag_of, is_option, is_well_known, key_of

# etcd reads these, and has no flag for them.
_WITHOUT_FLAG = ("ETCD_UNSUPPORTED_ARCH", "ETCD_CLIENT_DEBUG", "ETCD_VERIFY")


def unknown_settings(binary: str, keys: Iterable[str]) -> dict[str, str]:
    """Each key that the program has no flag for, with the nearest one that it has, if any is near."""
    doubtful = [key for key in keys if is_option(key) and not is_well_known(key) and key not in _WITHOUT_FLAG]
    with suppress(QuorateError):
        flags = set(re.findall(r"(?m)^\s*--?([a-z][\w-]+)", _said(binary, "--help"))) if doubtful else set()
        # The help is written by hand, and leaves some flags out.
        unlisted = [key for key in doubtful if flags and flag_of(key) not in flags]
        unknown = [key for key in unlisted if "not defined" in _said(binary, f"--{flag_of(key)}=", "--version")]
        return {key: "".join(map(key_of, difflib.get_close_matches(flag_of(key), flags, 1))) for key in unknown}
    return {}


def _said(*argv: str) -> str:
    done = run(argv, check=False, timeout=30)
    return done.stdout + done.stderr
