"""The line of kube-apiserver's log that best says why it does not serve."""

from __future__ import annotations

import re

from .._base.masking import masked
from .._runtime.interface import Runtime
from .flags import public

FATAL = re.compile(r"^F\d{4}|command failed|^Error:|^panic:|^fatal error:|level=fatal")
# In falling order of what they tell.
_TELLING = (FATAL.pattern, r"(?i)^[EW]\d{4}.*etcd", r"(?i)^E\d{4}|error|fail")
_LONGEST = 600


def last_words(runtime: Runtime, since: float) -> str:
    """It is from the last start alone, and holds no secret. Empty if no line tells anything."""
    lines = runtime.log(since, FATAL)
    for pattern in _TELLING:
        telling = [line for line in lines if re.search(pattern, line)]
        if telling:
            return public(masked(telling[-1]))[:_LONGEST]
    return ""
