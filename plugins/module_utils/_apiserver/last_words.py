"""The line of kube-apiserver's log that best says why it does not serve."""

from __future__ import annotations

import re

from .._base.masking import masked
from .._runtime.interface import Runtime
from .source.flags import public

FATAL = re.compile(r"^F\d{4}|command failed|^Error:|^panic:|^fatal error:|level=fatal")
# The most informative pattern comes first.
_PATTERNS = (FATAL.pattern, r"(?i)^[EW]\d{4}.*etcd", r"(?i)^E\d{4}|error|fail")
_MAX_LENGTH = 600


def last_words(runtime: Runtime, since: float) -> str:
    """Return a line from the last start, without secrets. Return an empty string if no line shows an error."""
    lines = runtime.log(since, FATAL)
    for pattern in _PATTERNS:
        matching = [line for line in lines if re.search(pattern, line)]
        if matching:
            return public(masked(matching[-1]))[:_MAX_LENGTH]
    return ""
