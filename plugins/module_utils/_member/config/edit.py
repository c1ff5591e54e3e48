"""Changing etcd's settings: planning edits, writing them, and rolling them back."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Mapping, Sequence

from ..._base.errors import QuorateError
from ..._base.files import FileEdit
from ..._model.settings.setting_values import spell_settings
from ..._model.setup import Setup
from ..._runtime.systemd import booted, reload_units, show
from .discover import STATIC_POD, checked_path, find_unit, is_static_pod
from .running import keep_note
from .service_state import ServiceState, read_service
from .settings_edit import DROP_IN, SettingsEdit


def plan_edits(setup: Setup, settings: Mapping[str, str | None]) -> tuple[FileEdit, ...]:
    """The edits that give etcd these settings, from the files as they are now. Nothing is written."""
    if setup.static_pod:
        from .manifest_edit import manifest_edits

        return manifest_edits(setup.static_pod, spell_settings(settings))
    return SettingsEdit(read_service(show(setup.service), setup.config_file), spell_settings(settings)).edits


def apply_edits(setup: Setup, edits: Sequence[FileEdit]) -> None:
    """Write all the edits or none, and let systemd read what changed in the unit."""
    _note_running_settings(setup, edits)
    with contextlib.ExitStack() as rollback:
        for edit in edits:
            edit.apply()
            rollback.callback(edit.revert)
        rollback.pop_all()
    _reload(setup, edits)


def revert_edits(setup: Setup, edits: Sequence[FileEdit]) -> None:
    _note_running_settings(setup, edits)
    for edit in reversed(edits):
        edit.revert()
    _reload(setup, edits)


def service_to_edit(service: str, config_file: str) -> ServiceState:
    unit = find_unit(service)
    if is_static_pod(service, unit):
        raise QuorateError(
            f"etcd runs here as kubeadm's static pod ({STATIC_POD}), and kubelet would restart it at once. Put the "
            "settings in etcd_settings and run the playbook quorate.etcd.cluster, which takes the members in turn."
        )
    return read_service(unit, checked_path(config_file))


def _note_running_settings(setup: Setup, edits: Sequence[FileEdit]) -> None:
    """Without the note, file times still show that a restart is owed, so a failure here stops nothing."""
    process_hides_settings = setup.config_is_yaml or setup.wrapper
    if edits and setup.unit_file and process_hides_settings:
        with contextlib.suppress(QuorateError):
            found = read_service(show(setup.service), setup.config_file)
            if found.process and found.at_start is not None:
                keep_note(found.unit, found.process, found.at_start)


def _reload(setup: Setup, edits: Sequence[FileEdit]) -> None:
    unit_files = (setup.unit_file, *setup.drop_ins)
    touched = any(edit.path in unit_files or os.path.basename(edit.path) == DROP_IN for edit in edits)
    if (touched or setup.reload_owed) and booted():
        reload_units()
