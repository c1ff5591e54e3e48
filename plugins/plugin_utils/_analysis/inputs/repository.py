"""The variables that give a restic repository. They hold secrets, so they are not among the options."""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from typing import Any

from ....module_utils._base.errors import QuorateError
from ....module_utils._model.backups.backups import NONE
from .assignments import pairs_in

_OWN_VARIABLES = re.compile(r"RESTIC_(REPOSITORY|PASSWORD).*")


def repository_secret(lookup: Callable[[str], Any]) -> str:
    """Return the repository as JSON for a host, or an empty text if the variables name none."""
    location = _text(lookup("etcd_backup_repository"))
    if not location:
        return ""
    if location.lower() == NONE:
        return json.dumps({"location": NONE, "password": ""})
    password = _text(lookup("etcd_backup_password"))
    if not password:
        raise QuorateError(
            "etcd_backup_repository is set, and etcd_backup_password is not. Give the repository's password or, for a "
            "new one, choose one and keep it apart from the cluster."
        )
    try:
        environment = _environment(lookup("etcd_backup_environment"))
    except QuorateError as error:
        raise QuorateError(f"etcd_backup_environment: {error}") from None
    return json.dumps({"location": location, "password": password, "environment": environment})


def _text(given: Any) -> str:
    """restic drops the blanks around a password that it reads from a file, so they are dropped here too."""
    return "" if given is None else str(given).lstrip("\ufeff").strip()


def _environment(given: Any) -> dict[str, str]:
    if not _text(given):
        return {}
    environment = {}
    for key, value in pairs_in(given).items():
        # A line that is no pair may be a secret, so it is not quoted.
        if not re.fullmatch(r"[A-Za-z_]\w*", str(key)) or not isinstance(value, (str, int)):
            raise QuorateError(
                "Each entry must be a variable's name with one string value, such as AWS_ACCESS_KEY_ID=backup."
            )
        if _OWN_VARIABLES.fullmatch(key):
            raise QuorateError(f"Take {key} out. etcd_backup_repository and etcd_backup_password are used instead.")
        environment[key] = str(value).lower() if isinstance(value, bool) else _text(value)
    return environment
