"""What the module etcd_config checks before it writes. For the playbooks, the planner does that."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ..._base.errors import QuorateError, refuse
from ..._base.masking import is_secret
from ..._base.outcome import Outcome
from ..._model.node import Data
from ..._model.releases import SERIES
from ..._model.settings import option_types, setting_checks
from ..._model.settings.setting_keys import FORCE_NEW_CLUSTER, is_option
from ..._model.settings.value_checks import number_in
from ..._model.setup import Setup, in_force
from ..._model.versions import minor
from ..data.datadir import DataFolders, folders_of, read_data
from ..host.known_settings import unknown_settings, unknown_to_any_release
from ..host.software import version_of
from .discover import describe
from .reading import Reading
from .settings_edit import SettingsEdit

_QUOTA = "ETCD_QUOTA_BACKEND_BYTES"
_FOLDERS = ("ETCD_DATA_DIR", "ETCD_WAL_DIR")
# etcd does not start with the first of a pair alone.
_REQUIRED_PAIRS = (
    ("ETCD_LISTEN_CLIENT_URLS", "ETCD_ADVERTISE_CLIENT_URLS"),
    ("ETCD_CERT_FILE", "ETCD_KEY_FILE"),
    ("ETCD_KEY_FILE", "ETCD_CERT_FILE"),
    ("ETCD_PEER_CERT_FILE", "ETCD_PEER_KEY_FILE"),
    ("ETCD_PEER_KEY_FILE", "ETCD_PEER_CERT_FILE"),
)


def review_plan(given: Mapping[str, str | None], plan: SettingsEdit) -> Outcome:
    """Refuse what would stop etcd or its writes, and warn of what a later task may still put right."""
    after = plan.reading
    setup = describe(plan.state)
    # Without a unit, or behind a script or a container, etcd may get settings that are not known here.
    knows_all_settings = bool(setup.unit_file) and not setup.wrapper
    defaults = setting_checks.DEFAULTS if knows_all_settings or after.yaml else {}
    setting_checks.check_values(given, {**defaults, **after.settings})
    values = {key: value for key, value in given.items() if value and key not in after.carriers}
    binary = setup.binary if knows_all_settings and os.path.isfile(setup.binary) else ""
    version = version_of(binary) if binary else ""
    for key, value in values.items():
        refuse(_version_refusal(key, value, version))
    warnings = list(_of_secrets(values, after, plan.changed_keys, knows_all_settings))
    unknown = unknown_settings(binary, values) if version else unknown_to_any_release(values)
    for key, nearest in sorted(unknown.items()):
        cause = setting_checks.unknown_setting(version, key, nearest)
        reader = " Unless the script or the container reads it, correct" if setup.wrapper else " Correct"
        warnings.append(f"{cause}{reader} it, and set {key} to null.")
    if FORCE_NEW_CLUSTER not in given or values.get(FORCE_NEW_CLUSTER):
        warnings += _of_forcing(after)
    if knows_all_settings:
        warnings += _of_missing_partners(given, after)
        warnings += _of_missing_files(values, setup)
        warnings += _of_data(values, after, setup, plan.changed_keys)
    return Outcome(warnings=tuple(warnings))


def of_open_file(settings: Mapping[str, Any], path: str) -> Outcome:
    """Warn after the edit if every user can read a secret, because an existing file keeps its mode."""
    secrets = [key for key, value in settings.items() if is_secret(key) and value]
    if not secrets or not os.path.exists(path) or not os.stat(path).st_mode & 0o004:
        return Outcome()
    warning = (
        f"Every user of this host can read {path}, which has {', '.join(secrets)}. Give this task the mode 0640, and "
        "the group that etcd runs as."
    )
    return Outcome(warnings=(warning,))


def _version_refusal(key: str, value: str, version: str) -> str:
    for release, series in SERIES.items():
        if version and release <= minor(version) and series.dropped_values.get(key) == value:
            return f"etcd {version} does not start with {key}={value}. Leave it out."
    if key == "ETCD_LOG_LEVEL" and minor(version) == (3, 4) and not value.islower():
        return f"etcd {version} does not start with {key}={value}. Write it in small letters."
    return ""


def _of_secrets(
    values: Mapping[str, str], after: Reading, changed: list[str], knows_all_settings: bool
) -> Iterator[str]:
    for key in values:
        if after.yaml or not (is_option(key) and is_secret(key)):
            continue
        cause = f"etcd would show the value of {key}: it logs every ETCD_ variable, and anybody can list its flags."
        fix = "Keep it in a file that etcd does not get as its environment, or in the YAML file of --config-file."
        if knows_all_settings and key in changed:
            raise QuorateError(f"{cause} {fix}")
        yield f"{cause} {fix}"


def _of_forcing(after: Reading) -> Iterator[str]:
    if setting_checks.is_forcing_new_cluster(after.settings):
        yield f"{setting_checks.FORCES_NEW_CLUSTER} Set it to null once it has done its work."


def _of_missing_partners(given: Mapping[str, str | None], after: Reading) -> Iterator[str]:
    settings = after.settings
    for key, partner in _REQUIRED_PAIRS:
        # A YAML file may leave the advertised URLs to etcd's default.
        is_optional = bool(after.yaml) and partner == "ETCD_ADVERTISE_CLIENT_URLS"
        is_touched = key in given or partner in given
        lacks_partner = key in settings and partner not in settings
        if is_touched and lacks_partner and not is_optional:
            yield f"etcd does not start with {key} and no {partner}. Set that too."


def _of_missing_files(values: Mapping[str, str], setup: Setup) -> Iterator[str]:
    for key, value in values.items():
        is_file = option_types.option_name(key) in option_types.PATHS and key not in _FOLDERS
        if is_file and not os.path.exists(os.path.join(setup.working_directory, value)):
            yield f"{key} names {value}, which does not exist. Put it there before etcd starts."


def _of_data(values: Mapping[str, str], after: Reading, setup: Setup, changed: list[str]) -> Iterator[str]:
    old_folders = folders_of(setup, in_force(setup))
    new_folders = folders_of(setup, after.settings)
    old = _data_in(old_folders)
    new = _data_in(new_folders)
    has_data = old.member_id and not old.disposable
    moves_to_empty_folder = old_folders != new_folders and not new.member_id
    if has_data and moves_to_empty_folder:
        yield (
            f"The member's data is in {old.wal_path or old.path}, and etcd would look for it in "
            f"{new_folders.wal_path or new_folders.path} and start empty. "
            "Stop etcd and move the data, or undo this change."
        )
    if new.member_id and values.get("ETCD_INITIAL_CLUSTER_STATE") == "new":
        yield f"{setting_checks.state_is_new(is_joining=False)} Set it to `existing`."
    database = f"{new.path}/member/snap/db"
    if _QUOTA in values and _QUOTA in changed:
        size = os.path.getsize(database) if new.exists and os.path.exists(database) else 0
        refuse(setting_checks.quota_refusal(number_in(values[_QUOTA]) or 0, size))


def _data_in(folders: DataFolders) -> Data:
    """A user who may edit the file need not be able to read the data."""
    with suppress(QuorateError, OSError):
        return read_data(*folders)
    return Data()
