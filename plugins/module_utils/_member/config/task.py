"""Giving etcd settings, with no restart: choosing the file, and the options that every file module has."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Callable, Mapping
from typing import Any

from ..._base.errors import QuorateError
from ..._base.outcome import Outcome
from ..._model.settings.setting_values import spell_settings
from ..._runtime.systemd import Unit, show
from .discover import checked_path, describe, etcd_units
from .edit import apply_edits, service_to_edit
from .service_state import ServiceState, read_service
from .settings_edit import SettingsEdit


def edit_config(
    *,
    settings: Mapping[str, Any],
    path: str = "",
    service: str = "",
    config_file: str = "",
    create: bool = False,
    check_mode: bool = False,
    back_up: Callable[[str], str] | None = None,
    set_attributes: Callable[[str], bool] | None = None,
    private: bool = False,
    review: bool = False,
) -> Outcome:
    """Apply `settings` to the file `path`, or else to the service. None removes a key.

    `back_up` copies a file and names the copy, and `set_attributes` says if it changed one.
    With `private`, a new file is closed to others until `set_attributes` has given it its mode.
    With `review`, the settings are checked first. For the playbooks, the planner has done that.
    """
    spelled = spell_settings(settings)
    if review:
        # These are imported late, because no playbook needs them and a host compiles each import at every call.
        from ..._model.settings.setting_checks import check_values
        from .review import review_plan

        check_values(spelled)
    plan = plan_config(spelled, path=path, service=service, config_file=config_file)
    outcome = review_plan(spelled, plan) if review else Outcome()
    wants_values = any(value is not None for value in spelled.values())
    must_exist = wants_values and not create
    if path and must_exist and not os.path.exists(path):
        raise QuorateError(f"{path} does not exist. Check the path, or set `create: true`.")
    outcome += plan.outcome()
    if not check_mode:
        backups = [back_up(edit.path) for edit in plan.edits if back_up and edit.before is not None]
        edits = [
            dataclasses.replace(edit, mode=0o600) if private and edit.path == plan.path else edit for edit in plan.edits
        ]
        apply_edits(describe(plan.state), edits)
        if backups:
            outcome += Outcome(values={"backup_file": backups[0], "backup_files": backups})
    if set_attributes and os.path.exists(outcome.values["path"]):
        outcome += Outcome(changed=set_attributes(os.path.realpath(outcome.values["path"])))
    return outcome


def plan_config(settings: Mapping[str, str | None], *, path: str, service: str, config_file: str = "") -> SettingsEdit:
    found = _service_reading(checked_path(path), service) if path else service_to_edit(service, config_file)
    return SettingsEdit(found, settings)


def _service_reading(path: str, service: str) -> ServiceState:
    """Find the service that reads the file. If none does, the result describes the file alone."""
    usual = show(service or "etcd")
    found = _if_reads(usual, path)
    if found is None and not service:
        # Trouble with a service that may have nothing to do with the file must not stop its edit.
        with contextlib.suppress(QuorateError):
            found = next(filter(None, (_if_reads(unit, path) for unit in etcd_units() if unit != usual)), None)
    return found or read_service(Unit(usual.name), path)


def _if_reads(unit: Unit, path: str) -> ServiceState | None:
    with contextlib.suppress(QuorateError):
        found = read_service(unit)
        if found.reading.reads(path):
            return dataclasses.replace(found, named_file=path)
    return None
