"""Which settings this host's etcd knows. It ignores a variable that it does not, with one line in its log."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable
from contextlib import suppress

from .._base.command import run
from .._base.errors import QuorateError
from .._model.own_settings import is_read_by_etcd
from .._model.setting_keys import flag_of, is_option, is_well_known, key_of

# etcd reads these, and has no flag for them.
_WITHOUT_FLAG = ("ETCD_UNSUPPORTED_ARCH", "ETCD_CLIENT_DEBUG", "ETCD_VERIFY")


def unknown_settings(binary: str, keys: Iterable[str]) -> dict[str, str]:
    """Each key that the program has no flag for, with the nearest one that it has, if any is near."""
    doubtful = [key for key in keys if not (is_well_known(key) or is_read_by_etcd(key) or key in _WITHOUT_FLAG)]
    with suppress(QuorateError):
        flags = set(re.findall(r"(?m)^\s*--?([a-z][\w-]+)", _said(binary, "--help"))) if doubtful else set()
        # The help is written by hand, and leaves some flags out.
        unlisted = [key for key in doubtful if flags and is_option(key) and flag_of(key) not in flags]
        unknown = [key for key in unlisted if "not defined" in _said(binary, f"--{flag_of(key)}=", "--version")]
        nearest = {key: "".join(map(key_of, difflib.get_close_matches(flag_of(key), flags, 1))) for key in unknown}
        # Any other variable may be meant as it is, unless it is an option but for a missing or misspelt ETCD_.
        for key in (key for key in doubtful if not key.startswith("ETCD_")):
            prefix, _, rest = key.partition("_")
            guesses = [f"ETCD_{key}", *(f"ETCD_{rest}" for _ in difflib.get_close_matches(prefix, ["ETCD"], 1, 0.7))]
            nearest.update((key, guess) for guess in guesses if flag_of(guess) in flags)
        return nearest
    return {}


def _said(*argv: str) -> str:
    done = run(argv, check=False, timeout=30)
    return done.stdout + done.stderr
