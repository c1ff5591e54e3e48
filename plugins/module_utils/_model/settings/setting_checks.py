"""What is wrong with settings, in the same words for the playbooks and the modules."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping

from ..._base.errors import QuorateError
from .compaction import MODE, RETENTION
from .setting_keys import FORCE_NEW_CLUSTER
from .value_checks import is_true, number_in, value_refusal

HEARTBEAT = "ETCD_HEARTBEAT_INTERVAL"
ELECTION = "ETCD_ELECTION_TIMEOUT"
# What etcd uses where they are not set.
DEFAULTS = {HEARTBEAT: "100", ELECTION: "1000"}
# etcd asks for an election timeout of so many heartbeats.
HEARTBEATS_IN_A_TIMEOUT = 5
FORCES_NEW_CLUSTER = "ETCD_FORCE_NEW_CLUSTER is on: at its next start this member would drop all the others."
NOT_ENABLED = "The service is not enabled, so the member stays down after a reboot."
_TLS_MIN = "ETCD_TLS_MIN_VERSION"
_TLS_MAX = "ETCD_TLS_MAX_VERSION"
_CIPHERS = "ETCD_CIPHER_SUITES"
DISCOVERY_KEYS = ("ETCD_DISCOVERY", "ETCD_DISCOVERY_SRV", "ETCD_DISCOVERY_ENDPOINTS")
_WAYS_TO_BOOTSTRAP = ("ETCD_INITIAL_CLUSTER", *DISCOVERY_KEYS)
# With less room than this, the first writes would raise the alarm NOSPACE.
_HEADROOM = 1 << 20


def uses_discovery(settings: Mapping[str, str]) -> bool:
    return any(settings.get(key) for key in DISCOVERY_KEYS)


def check_values(given: Mapping[str, str | None], others: Mapping[str, str] | None = None) -> None:
    """Refuse the given settings that etcd would refuse or misread, alone or beside the `others` that it gets."""
    refusals = [value_refusal(key, value or "") for key, value in given.items()]
    if not any(refusals):
        together = {**(others or {}), **{key: value for key, value in given.items() if value}}
        refusals = [refusal for keys, refusal in _conflicts(together) if set(keys) & set(given)]
    if any(refusals):
        raise QuorateError(" ".join(filter(None, refusals)))


def _conflicts(settings: Mapping[str, str]) -> Iterator[tuple[Collection[str], str]]:
    heartbeat = number_in(settings.get(HEARTBEAT, ""))
    election = number_in(settings.get(ELECTION, ""))
    if heartbeat and election and election < HEARTBEATS_IN_A_TIMEOUT * heartbeat:
        refusal = (
            f"{ELECTION} would be {election} and {HEARTBEAT} {heartbeat}, and etcd does not start unless the first is "
            "at least five times the second. Set both together."
        )
        yield (HEARTBEAT, ELECTION), refusal
    retention = settings.get(RETENTION, "0")
    if settings.get(MODE) == "revision" and not retention.isdigit():
        refusal = (
            f"With {MODE}=revision, etcd counts the nanoseconds of {RETENTION}={retention} as revisions, and never "
            "compacts. Give a number of revisions, or the mode periodic."
        )
        yield (MODE, RETENTION), refusal
    if settings.get(_TLS_MIN) == "TLS1.3" and settings.get(_TLS_MAX) == "TLS1.2":
        yield (_TLS_MIN, _TLS_MAX), f"etcd does not start with {_TLS_MIN} above {_TLS_MAX}. Change one of them."
    if settings.get(_TLS_MIN) == "TLS1.3" and settings.get(_CIPHERS):
        yield (_TLS_MIN, _CIPHERS), f"etcd does not start with {_CIPHERS} and TLS1.3 alone. Set {_CIPHERS} to null."
    ways = [key for key in _WAYS_TO_BOOTSTRAP if settings.get(key)]
    if len(ways) > 1:
        yield ways, f"etcd does not start with both {ways[0]} and {ways[1]}. Set one of them to null."


def quota_refusal(quota: int, db_size: int) -> str:
    if not 0 < quota < db_size + _HEADROOM:
        return ""
    return (
        f"ETCD_QUOTA_BACKEND_BYTES would be {quota}, and the database has {db_size} bytes, so every write would fail. "
        "Give a higher quota. It is in bytes: 8 GiB is 8589934592."
    )


def unknown_setting(version: str, key: str, nearest: str) -> str:
    guess = f" Did you mean {nearest}?" if nearest else ""
    program = f"etcd {version}" if version else "etcd"
    return f"{program} does not know {key}, so it has no effect.{guess}"


def state_is_new(is_joining: bool) -> str:
    effect = "so it creates a cluster instead of joining" if is_joining else "so after a wipe it would create a cluster"
    return f"ETCD_INITIAL_CLUSTER_STATE is `new`, {effect}."


def restart_owed(changed: str) -> str:
    return f"The files have changed since etcd started: {changed}."


def is_forcing_new_cluster(settings: Mapping[str, str]) -> bool:
    return is_true(settings.get(FORCE_NEW_CLUSTER, ""))
