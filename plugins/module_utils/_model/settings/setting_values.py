"""Settings as a playbook gives them, spelled as etcd wants them. No I/O: the controller uses this too."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

from ..._base.errors import QuorateError
from ..._base.masking import is_secret, masked_value, without_url_logins
from ..._base.text import NAME, NOT_UTF8
from .setting_keys import is_option, key_of
from .value_checks import as_etcd_spells_it

# The kernel passes no longer variable to a program.
_MAX_BYTES = 128 * 1024 - 2
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def spell_settings(settings: Mapping[str, Any]) -> dict[str, str | None]:
    """Each value as one line of text. None, which removes the key, stays None."""
    if not isinstance(settings, Mapping):
        raise QuorateError("The settings are not a dictionary. Write them as {ETCD_NAME: value, ...}.")
    return {_checked_key(key): _spell(key, value) for key, value in settings.items()}


def without_secrets(key: str, value: str) -> str:
    """The value as it may leave its host. The planner reads this, so a name that only sounds secret stays.

    An option of etcd holds a secret only as its whole value or in a URL. Any other variable may hold a command line.
    """
    return without_url_logins(value) if is_option(key) and not is_secret(key) else masked_value(key, value)


def _checked_key(key: Any) -> str:
    if isinstance(key, str) and NAME.fullmatch(key):
        is_proxy_variable = key.endswith(("http_proxy", "s_proxy", "no_proxy"))
        if key.isupper() or is_proxy_variable:
            return str(key)
    # What follows an `=` may be a secret.
    name = str(key).partition("=")[0]
    guess = key_of(re.sub(r"(?i)^-*(etcd[_-])?", "", name.strip()))
    example = guess if NAME.fullmatch(guess) and guess != "ETCD_" else "ETCD_NAME"
    raise QuorateError(f"{name!r} is not the name of a setting. Name it as etcd's variable, such as {example}.")


def _spell(key: str, value: Any) -> str | None:
    if value is None:
        return None
    if isinstance(value, (list, tuple)):
        items = [_single(key, item) for item in value]
        if any("," in item for item in items):
            raise QuorateError(f"An item of {key} has a comma, where etcd would split it. Make it two items.")
        text = ",".join(items)
    else:
        text = _single(key, value)
    if _CONTROL.search(text):
        raise QuorateError(
            f"The value of {key} has a line break or another control character. Give it on one line: "
            "in YAML, `>-` drops the final line break that `>` and `|` keep."
        )
    if NOT_UTF8.search(text):
        raise QuorateError(f"The value of {key} is not valid UTF-8, so systemd would reject the file. Correct it.")
    if len(f"{key}{text}".encode()) > _MAX_BYTES:
        raise QuorateError(f"The value of {key} is longer than the 128 KiB that a variable can hold. Shorten it.")
    return as_etcd_spells_it(key, text)


def _single(key: str, value: Any) -> str:
    if isinstance(value, bool):
        if key == "ETCD_PROXY":
            # YAML reads a bare `off` as false, and this option takes the word.
            return "on" if value else "off"
        return str(value).lower()
    if isinstance(value, float) and math.isfinite(value):
        return str(int(value)) if value.is_integer() else str(value)
    if isinstance(value, (str, int)):
        return str(value)
    raise QuorateError(f"The value of {key} cannot be written. Give text, a number, a boolean or a flat list of them.")
