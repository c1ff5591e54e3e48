"""Which settings this host's etcd knows. etcd ignores an unknown variable, with only one line in its log."""

from __future__ import annotations

import difflib
import re
from collections.abc import Collection, Iterable
from contextlib import suppress

from ..._base.command import run
from ..._base.errors import QuorateError
from ..._model.settings.option_types import ALL_OPTIONS, option_name
from ..._model.settings.own_settings import is_read_by_etcd
from ..._model.settings.setting_keys import UNSUPPORTED_ARCH, flag_of, is_option, is_well_known, key_of
from ..._model.setup import Setup

# etcd reads these, and has no flag for them.
_WITHOUT_FLAG = (UNSUPPORTED_ARCH, "ETCD_CLIENT_DEBUG", "ETCD_VERIFY")


def unknown_settings(binary: str, keys: Iterable[str]) -> dict[str, str]:
    """Each key that the program has no flag for, with the nearest one that it has, if any is near."""
    to_check = _keys_to_check(keys)
    with suppress(QuorateError):
        flags = set(re.findall(r"(?m)^\s*--?([a-z][\w-]+)", _output_of(binary, "--help"))) if to_check else set()
        # The help is written by hand, and leaves some flags out.
        unlisted = [key for key in to_check if flags and is_option(key) and flag_of(key) not in flags]
        unknown = [key for key in unlisted if not has_flag(binary, key)]
        return _with_nearest(unknown, to_check, flags)
    return {}


def unknown_to_any_release(keys: Iterable[str]) -> dict[str, str]:
    """Like `unknown_settings`, for a host that has no etcd to ask."""
    to_check = _keys_to_check(keys)
    unknown = [key for key in to_check if is_option(key) and option_name(key) not in ALL_OPTIONS]
    return _with_nearest(unknown, to_check, ALL_OPTIONS)


def _keys_to_check(keys: Iterable[str]) -> list[str]:
    return [key for key in keys if not (is_well_known(key) or is_read_by_etcd(key) or key in _WITHOUT_FLAG)]


def _with_nearest(unknown: Iterable[str], to_check: Iterable[str], flags: Collection[str]) -> dict[str, str]:
    nearest = {key: "".join(map(key_of, difflib.get_close_matches(flag_of(key), flags, 1))) for key in unknown}
    # A variable without ETCD_ is reported only if it would be an option with that prefix added or corrected.
    for key in to_check:
        if key.startswith("ETCD_"):
            continue
        prefix, dummy, rest = key.partition("_")
        guesses = [f"ETCD_{key}"]
        if difflib.get_close_matches(prefix, ["ETCD"], n=1, cutoff=0.7):
            guesses.append(f"ETCD_{rest}")
        nearest.update((key, guess) for guess in guesses if flag_of(guess) in flags)
    return nearest


def dropped_settings(setup: Setup, program: str) -> list[str]:
    """The member's settings that `program` lacks.

    A variable that the running etcd does not know either has no effect now, and will have none.
    """
    keys = [key for key in sorted(setup.settings) if is_option(key) and key not in _WITHOUT_FLAG]
    lacking = [key for key in keys if not has_flag(program, key)]
    return [key for key in lacking if _is_in_effect(setup, key)]


def _is_in_effect(setup: Setup, key: str) -> bool:
    if setup.origins[key].kind == "flag":
        return True
    # This path runs the process's program even after its file has been replaced.
    return bool(setup.pid) and has_flag(f"/proc/{setup.pid}/exe", key)


def has_flag(binary: str, key: str) -> bool:
    return "provided but not defined" not in _output_of(binary, f"--{flag_of(key)}=", "--version")


def _output_of(*argv: str) -> str:
    done = run(argv, check=False, timeout=30)
    return done.stdout + done.stderr
