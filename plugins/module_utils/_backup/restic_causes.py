"""Reading the cause of a failure from what restic has printed."""

from __future__ import annotations

import re
from dataclasses import dataclass

# restic prints this, with the cause, each time that it tries a request again.
_RETRY = re.compile(r" returned error, retrying after \S+")


@dataclass(frozen=True)
class Cause:
    meaning: str
    fix: str


WRONG_PASSWORD = Cause("does not open with this password", "Correct etcd_backup_password.")
FULL = Cause("cannot be used, as a disk is full", "Make room, or lower etcd_backup_keep.")
UNREACHABLE = Cause("cannot be reached", "Check etcd_backup_repository, the store, and the network path to it.")
DENIED = Cause(
    "denies access to this host",
    "Correct the login in etcd_backup_environment or, for SFTP, root's SSH key and known hosts.",
)
NO_SFTP_SESSION = Cause(
    "does not open an SFTP session",
    "Connect to the store with `sftp` as root on this host, and correct what that reports.",
)
LOCKED = Cause(
    "is locked",
    "Run again later: the lock of a dead host expires after 30 minutes. If nothing else uses the repository, you "
    "can run `restic unlock --remove-all` instead.",
)
DAMAGED = Cause("is damaged", "Run `restic check` on it, and use another backup.")
MISSING = Cause("does not exist", "Check etcd_backup_repository.")
UNKNOWN = Cause("cannot be used", "Fix this and run again.")

_ABSENT = r"(?:does not exist|doesn't exist|no such file|no such object|not found| 404[: ])"
# The first that fits counts. Each phrase has a space, so that no name of a host, a user or a bucket can match it.
_PHRASES = {
    WRONG_PASSWORD: ("wrong password",),
    LOCKED: ("already locked",),
    FULL: ("no space left", "quota exceeded", "storage full", "minimum free", "insufficient storage"),
    UNREACHABLE: (
        "dial tcp",
        "connection re(?:fused|set)",
        "no route to",
        "no such host",
        "could not resolve",
        "(?:i/o|handshake) timeout",
        "timeout (?:awaiting|exceeded)",
        "timed out",
        "deadline exceeded",
        "is unreachable",
        ": x509: ",
        "HTTP response to HTTPS client",
    ),
    DENIED: (
        "access key",
        "request signature",
        "(?:access|permission) denied",
        "(?:40[13]:?|operation|is) (?:forbidden|unauthorized)",
        r"(?:error|response) \(?40[13]\b",
        r": (?:forbidden|unauthorized)\.?$",
        " (?-i:AccessDenied|AuthenticationFailed|NoCredentialProviders|SignatureDoesNotMatch)",
        "(?:no|default|invalid) credentials",
        "host key",
    ),
    NO_SFTP_SESSION: ("unable to start the sftp session",),
    DAMAGED: (
        "ciphertext verification",
        "does not match",
        "not found in (?:repository|index)",
        "invalid data",
        f"<(?:data|index|snapshot)/.*{_ABSENT}",
    ),
    # restic 0.14 asks "Is there a repository at the following location?" whatever has kept it from the first file.
    MISSING: (f"(?:config file|<config/).*{_ABSENT}",),
}


def cause_of(stderr: str, location: str) -> Cause:
    text = _without_folder_names(stderr, location)
    for part in ("\n".join(last_words(text)), text):
        for cause, phrases in _PHRASES.items():
            if re.search("|".join(phrases), part, re.IGNORECASE | re.MULTILINE):
                return cause
    return UNKNOWN


def retries(stderr: str) -> list[str]:
    """The lines about requests that failed, and that restic went on to try again."""
    return [_RETRY.sub("", line) for line in stderr.splitlines() if _RETRY.search(line)]


def last_words(stderr: str) -> list[str]:
    """The lines that say why restic ended. A request that it tried again counts only if it said nothing else."""
    lines = [line.strip() for line in stderr.splitlines() if line.strip() and not _RETRY.search(line)]
    return lines or retries(stderr)[-1:]


def _without_folder_names(stderr: str, location: str) -> str:
    """A folder's name may have spaces, and so may read like a cause."""
    for name in re.split("[/:]", location):
        if " " in name.strip():
            stderr = re.sub(rf"(?m)(?<=[/:]){re.escape(name)}|{re.escape(name)}(?=/)", "FOLDER", stderr)
    return stderr
