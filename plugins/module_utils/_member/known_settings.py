"""Which settings this host's etcd knows. It ignores a variable that it does not, with one line in its log."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Iterable
from contextlib import suppress

from .._base.command import run
from .._base.errors import QuorateError
from .._model.option_types import ALL_OPTIONS, option_name
from .._model.own_settings import is_read_by_etcd
from .._model.setting_keys import UNSUPPORTED_ARCH, flag_of, is_option, is_well_known, key_of
from .._model.setup import Setup

# etcd reads these, and has no flag for them.
_WITHOUT_FLAG = (UNSUPPORTED_ARCH, "ETCD_CLIENT_DEBUG", "ETCD_VERIFY")


def unknown_settings(binary: str, keys: Iterable[str]) -> dict[str, str]:
    """Each key that the program has no flag for, with the nearest one that it has, if any is near."""
    doubtful = _doubtful(keys)
    with suppress(QuorateError):
        flags = set(re.findall(r"(?m)^\s*--?([a-z][\w-]+)", _said(binary, "--help"))) if doubtful else set()
        # The help is written by hand, and leaves some flags out.
        unlisted = [key for key in doubtful if flags and is_option(key) and flag_of(key) not in flags]
        unknown = [key for key in unlisted if not _has_flag(binary, key)]
        return _with_nearest(unknown, doubtful, flags)
    return {}


def unknown_to_any_release(keys: Iterable[str]) -> dict[str, str]:
    """The same, where there is no program to ask."""
    doubtful = _doubtful(keys)
    unknown = [key for key in doubtful if is_option(key) and option_name(key) not in ALL_OPTIONS]
    return _with_nearest(unknown, doubtful, ALL_OPTIONS)


def _doubtful(keys: Iterable[str]) -> list[str]:
    return [key for key in keys if not (is_well_known(key) or is_read_by_etcd(key) or key in _WITHOUT_FLAG)]


def _with_nearest(unknown: Iterable[str], doubtful: Iterable[str], flags: Collection[str]) -> dict[str, str]:
    nearest = {key: "".join(map(key_of, difflib.get_close_matches(flag_of(key), flags, 1))) for key in unknown}
    # Any other variable may be meant as it is, unless it is an option but for a missing or misspelt ETCD_.
    for key in (key for key in doubtful if not key.startswith("ETCD_")):
        prefix, _, rest = key.partition("_")
        guesses = [f"ETCD_{key}", *(f"ETCD_{rest}" for _ in difflib.get_close_matches(prefix, ["ETCD"], 1, 0.7))]
        nearest.update((key, guess) for guess in guesses if flag_of(guess) in flags)
    return nearest


def dropped_settings(setup: Setup, program: str) -> dict[str, str]:
    """The member's settings that `program` lacks, each with its new name if it has one.

    A variable that the running etcd does not know either has no effect now, and will have none.
    """
    keys = [key for key in sorted(setup.settings) if is_option(key) and key not in _WITHOUT_FLAG]
    lacking = [key for key in keys if not _has_flag(program, key)]
    in_effect = [
        key for key in lacking if setup.origins[key].kind == "flag" or (setup.pid and _has_flag(_running(setup), key))
    ]
    promoted = {key: key.replace("ETCD_EXPERIMENTAL_", "ETCD_") for key in in_effect}
    return {key: name if name != key and _has_flag(program, name) else "" for key, name in promoted.items()}


def _running(setup: Setup) -> str:
    """This runs the old program also after its file has been replaced."""
    return f"/proc/{setup.pid}/exe"


def _has_flag(binary: str, key: str) -> bool:
    return "provided but not defined" not in _said(binary, f"--{flag_of(key)}=", "--version")


def _said(*argv: str) -> str:
    done = run(argv, check=False, timeout=30)
    return done.stdout + done.stderr
