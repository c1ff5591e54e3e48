"""Checking the value of one variable, and giving it its type. Any value may arrive as text."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean

from ....module_utils._base.errors import QuorateError
from ....module_utils._model.settings.setting_checks import check_values
from ....module_utils._model.settings.setting_values import spell_settings, without_secrets
from .assignments import pairs_in
from .declaration import Kind, Variable

_MEMBERSHIP_KEYS = re.compile(r"ETCD_(FORCE_NEW_CLUSTER|INITIAL_CLUSTER|INITIAL_CLUSTER_STATE|DISCOVERY.*)")


def converted(variable: Variable, given: Any) -> Any:
    if variable.kind is Kind.BOOLEAN:
        return truth_value(given)
    if variable.kind is Kind.NUMBER:
        return _number(variable, given)
    if variable.kind is Kind.DICTIONARY:
        return _settings(given)
    if variable.kind is Kind.LIST:
        return words_in(given, variable.tidy)
    return _text(variable, given)


def truth_value(given: Any) -> bool:
    try:
        return bool(boolean(given))
    except TypeError:
        raise QuorateError(f"{given!r} is not a boolean. Give true or false.") from None


def _number(variable: Variable, given: Any) -> int:
    is_whole = re.fullmatch(r"[0-9]+", str(given).strip())
    if not is_whole or not variable.lowest <= int(given) <= variable.highest:
        raise QuorateError(f"{given!r} is not valid. Give a whole number from {variable.lowest} to {variable.highest}.")
    return int(given)


def words_in(given: Any, tidy: Callable[[str], str] = str) -> tuple[str, ...]:
    items = given if isinstance(given, (list, tuple)) else [given]
    if any(item is None or isinstance(item, (Mapping, list, tuple)) for item in items):
        raise QuorateError("Give a list of strings, or one comma-separated string.")
    words = []
    for item in items:
        for written in re.split(r"[,\s]+", str(item)):
            # A list that was given as text still has its brackets and quotes.
            word = written.strip("[]\"'")
            if word:
                words.append(tidy(word))
    return tuple(dict.fromkeys(words))


def _text(variable: Variable, given: Any) -> str:
    if isinstance(given, (Mapping, list, tuple)):
        raise QuorateError("Give one string, not a list or a dictionary.")
    text = variable.tidy(str(given).strip())
    if variable.choices and text not in variable.choices:
        raise QuorateError(f"{text!r} is not a choice. Give one of {', '.join(variable.choices)}.")
    if variable.form and not re.fullmatch(variable.form.pattern, text):
        raise QuorateError(f"{text!r} is not valid. Give {variable.form.wording}.")
    return text


def _settings(given: Any) -> dict[str, str | None]:
    settings = spell_settings(pairs_in(given))
    for key, value in settings.items():
        if value and without_secrets(key, value) != value:
            raise QuorateError(f"{key} holds a password, which a verbose run would print. Set it with etcd_config.")
        if _decides_membership(key, value):
            raise QuorateError(f"{key} decides the membership, which this collection manages. Take it out.")
    check_values(settings)
    return settings


def _decides_membership(key: str, value: str | None) -> bool:
    is_managed = _MEMBERSHIP_KEYS.fullmatch(key) is not None
    if value is None:
        # A null value removes the key, which is allowed for all but the keys with which a member first starts.
        return is_managed and key.startswith("ETCD_INITIAL")
    return is_managed or (key == "ETCD_PROXY" and value != "off")
