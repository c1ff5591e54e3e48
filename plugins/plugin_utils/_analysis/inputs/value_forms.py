"""The forms that some variables must have, and the functions that give a value its usual spelling."""

from __future__ import annotations

import difflib

from ....module_utils._base.errors import QuorateError
from ....module_utils._base.masking import without_url_logins
from ....module_utils._model.backups.backups import NONE
from ....module_utils._model.findings import CODES
from ....module_utils._model.members.cluster import NAME_PATTERN
from ....module_utils._model.services import short_name, unit_name
from .declaration import Form

CALENDAR = Form(r"[\w*][\w*:,./~+ -]*", "a systemd calendar expression, such as `daily` or `*-*-* 00/6:00`")
COMMON_NAME = Form(r"[ -~]{1,64}", "one line of ASCII text, with 64 characters at most")
DELETION = Form(r"[0-9]{1,18}-[0-9]{1,18}-[0-9a-f]{8}", "the value that a run without it has printed")
HOST_PATH = Form(r"/[^\0\n]*", "an absolute path")
KUBERNETES_NAME = Form(
    r"[a-z0-9]([a-z0-9.-]{0,61}[a-z0-9])?", "a Kubernetes name: lower-case letters, digits and dashes"
)
MEMBER_NAME = Form(NAME_PATTERN, "a name with no blank, comma or equals sign")
REPOSITORY = Form(
    rf"{NONE}|(local:)?/.*|(sftp|rest|s3|swift|b2|azure|gs|rclone):.+",
    "a restic repository, such as s3:https://HOST/BUCKET, sftp:USER@HOST:/FOLDER or an absolute path",
)
REVISION = Form(r"latest|[1-9][0-9]{0,17}", "a revision such as 48213, or `latest`")
SHA256 = Form(r"[0-9a-f]{64}", "a SHA-256 in hexadecimal")
VERSION = Form(r"3\.\d+(\.\d+)?", "a version such as 3.5 or 3.5.33")


def tidy_archive(archive: str) -> str:
    """A verbose run prints the options, and a URL's query may be a signature. Only its question mark is kept."""
    if "://" not in archive:
        return archive
    location, mark, _query = archive.partition("?")
    return location + mark


def tidy_checksum(text: str) -> str:
    return text.lower().split("sha256:")[-1]


def tidy_finding_code(word: str) -> str:
    code = word.lower().replace("_", "-")
    if code in CODES:
        return code
    message = f"No finding has the code {word!r}. It stands in brackets after the finding."
    guesses = difflib.get_close_matches(code, CODES, 1)
    if guesses:
        message += f" Did you mean {guesses[0]}?"
    raise QuorateError(message)


def tidy_repository(text: str) -> str:
    """A verbose run prints the options, so the login is taken out."""
    return NONE if text.lower() == NONE else without_url_logins(text)


def tidy_schedule(text: str) -> str:
    return NONE if text.lower() == NONE else " ".join(text.strip("\"'").split())


def tidy_service(text: str) -> str:
    return short_name(unit_name(text))


def tidy_version(text: str) -> str:
    return text.lstrip("v")
