"""Recording what a member has before a change, and rolling the change back."""

from __future__ import annotations

import os
from collections.abc import Iterable

from ..._base.errors import QuorateError
from ..._base.files import read_optional
from ..._base.masking import MASK, masked_value
from ..._base.urls import split_list, valid_urls
from ..._model.operations.trial import BeginTrial
from ..._model.settings.setting_keys import CONFIG_FILE, FORCE_NEW_CLUSTER
from ..._model.setup import Setup, in_force
from ..._runtime.systemd import reload_units
from ..config.edit import apply_edits, plan_edits
from ..host.network import unreachable
from ..host.software import version_of
from ..state.trial_journal import TrialJournal, process_of
from ..tls.kept_files import replace_file


def prepare_rollback(setup: Setup, member_id: str, trial: BeginTrial) -> TrialJournal:
    written = {**setup.variables, **setup.settings}
    by_hand = [key for key in setup.restart_keys if key != CONFIG_FILE and not _is_locked(setup, key)]
    by_hand = [key for key in by_hand if setup.running.get(key) != trial.settings.get(key)]
    advertised = set(valid_urls(split_list(in_force(setup).get("ETCD_ADVERTISE_CLIENT_URLS", ""))))
    changing = [key for key in trial.settings if (written.get(key) or None) != trial.settings[key]]
    return TrialJournal(
        change=trial.change,
        member_id=member_id,
        restarts=trial.restarts,
        process=process_of(setup),
        settings=_without_masked((key, written.get(key)) for key in changing),
        running=_without_masked((key, setup.running.get(key)) for key in by_hand) if trial.restarts else {},
        files=_existing_texts(trial.files),
        version=_rollback_version(setup) if trial.program else "",
        reached_itself=len(unreachable(advertised, closed_is_fine=not setup.pid)) < len(advertised),
    )


def roll_back_trial(setup: Setup, journal: TrialJournal) -> str:
    """Restore what the journal has. Return a sentence about any of the operator's own edits that were lost.

    ETCD_FORCE_NEW_CLUSTER never comes back, because the next start would drop all other members.
    """
    by_hand = dict(journal.running) if journal.has_restarted(setup) else {}
    by_hand.pop(FORCE_NEW_CLUSTER, None)
    settings = {**journal.settings, **by_hand}
    settings.pop(FORCE_NEW_CLUSTER, None)
    for path, text in journal.files.items():
        replace_file(path, text.encode("utf-8", "surrogateescape"), 0o644)
    if settings:
        apply_edits(setup, plan_edits(setup, settings))
    if journal.version and version_of(setup.binary) != journal.version:
        _roll_back_program(setup, journal.version)
    lost = [key for key in by_hand if key not in journal.settings]
    edits = ", ".join(f"{key}={masked_value(key, setup.settings.get(key, ''))}" for key in lost)
    return f"These edits were waiting in the files for a restart, and were undone: {edits}. " if lost else ""


def _existing_texts(paths: Iterable[str]) -> dict[str, str]:
    texts = {path: read_optional(path) for path in paths}
    return {path: text for path, text in texts.items() if text is not None}


def _is_locked(setup: Setup, key: str) -> bool:
    return key in setup.origins and bool(setup.origins[key].locked)


def _without_masked(values: Iterable[tuple[str, str | None]]) -> dict[str, str | None]:
    """Leave out secrets. A set-up holds only their mask, which a rollback must not write to the files."""
    return {key: value or None for key, value in values if MASK not in (value or "")}


def _rollback_version(setup: Setup) -> str:
    """Empty where a package will replace the program, and no source offers that version any more."""
    from ..install import archive, package_override, packages

    version = version_of(setup.binary)
    replaced = packages.owns(setup.binary) and not archive.is_staged(package_override.folder_for(setup.service))
    return "" if replaced and not packages.offering(version) else version


def _roll_back_program(setup: Setup, version: str) -> None:
    from ..install import archive, package_override, packages

    binary = os.path.realpath(setup.binary)
    packaged = package_override.packaged_program(setup.service)
    if packages.owns(binary):
        offered = packages.offering(version)
        if not offered:
            raise QuorateError(f"No package source offers etcd {version} any more. Install it by hand, and run again.")
        packages.install(offered)
        reload_units()
    elif packaged and version_of(packaged) == version != version_of(archive.previous_path(binary)):
        package_override.return_to_package(setup.service, binary)
    else:
        archive.restore_previous(binary)
