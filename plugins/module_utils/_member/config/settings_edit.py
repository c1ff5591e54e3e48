"""The edits that give etcd some settings, proved by reading the result before anything is written."""

from __future__ import annotations

import os
from collections.abc import Mapping

from ..._base.errors import QuorateError
from ..._base.files import MAX_BYTES, FileEdit, Reader, read_optional, reader
from ..._base.masking import is_secret
from ..._base.outcome import Outcome
from ..._formats.flag_edit import FlagEditor
from ..._formats.flags import Flag, parse_flags
from ..._formats.words import double_percents
from ..._model.services import short_name
from ..._model.settings.setting_keys import CONFIG_FILE, is_option, needs_restart
from ..._runtime.systemd import UNIT_FOLDERS
from . import change
from .discover import problems_of
from .reading import Reading
from .service_state import ServiceState

# Drop-ins are read in the order of their names, and this one must follow override.conf.
DROP_IN = "zz-quorate-etcd.conf"


class SettingsEdit:
    """The edits for some settings. The constructor raises if they cannot be made safely."""

    def __init__(self, found: ServiceState, settings: Mapping[str, str | None]) -> None:
        if not found.unit.exists and not found.named_file:
            raise QuorateError(
                f"There is no service {short_name(found.unit.name)} whose settings could be changed. "
                "Install etcd, or name its service or its configuration file."
            )
        self.state = found
        self.path = found.named_file or found.reading.config_file
        self.changed_keys: list[str] = []
        self._reading = found.reading
        self._edits: dict[str, FileEdit] = {}
        self._drop_ins: tuple[str, ...] = ()
        self._holds_secret = any(is_secret(key) and value for key, value in settings.items())
        for key, value in settings.items():
            try:
                self._change(key, value)
            except QuorateError as error:
                raise self._refusal(f"{key} cannot be {'removed' if value is None else 'set'}: {error}") from None
        self._verify(settings)

    @property
    def edits(self) -> tuple[FileEdit, ...]:
        """The drop-in comes last, so that it never names a file that is not there yet."""
        changed = (edit for edit in self._edits.values() if edit.before != edit.after)
        return tuple(sorted(changed, key=lambda edit: edit.path in self._drop_ins))

    @property
    def reading(self) -> Reading:
        """What etcd would get after the edits."""
        return self._reading

    def outcome(self) -> Outcome:
        found = self.state
        edits = self.edits
        others = [key for key in self.changed_keys if not is_option(key) and needs_restart(key)]
        owed = found.with_reading(self._reading).restart_keys or set(others) - found.reading.carriers
        note = f"Changed {', '.join(self.changed_keys)} in {', '.join(edit.path for edit in edits)}."
        return Outcome(
            changed=bool(edits),
            notes=(note,) if edits else (),
            warnings=tuple(f"{problem.cause} {problem.remedy}" for problem in problems_of(self._reading)),
            diffs=tuple(edit.diff() for edit in edits),
            values={
                "changed_keys": sorted(self.changed_keys),
                "restart_required": bool(found.process and owed),
                "path": self.path or found.unit.path,
            },
        )

    def _change(self, key: str, value: str | None) -> None:
        found = self.state
        if key in found.imposed:
            if found.imposed[key] != (value or ""):
                raise QuorateError(found.origin(key).locked)
            return
        if value is None:
            while texts := change.remove_key(self._reading, key, self._flag_editor):
                self._add_texts(key, texts)
        elif self._reading.values.get(key) != self._normal(key, value):
            if key == CONFIG_FILE and found.unit.exists:
                raise QuorateError("it makes etcd ignore every other setting. Make that change by hand")
            if change.needs_home(self._reading, key):
                self._ensure_env_file_is_read()
            self._add_texts(key, change.set_key(self._reading, key, value, self.path, self._flag_editor))

    def _flag_editor(self) -> FlagEditor:
        def parse(read: Reader) -> tuple[Flag, ...]:
            call = self.state.read_again(read, *self._drop_ins).call
            if not call.found:
                raise QuorateError("the unit no longer calls etcd")
            return parse_flags(call.arguments)

        return FlagEditor(parse, reader(self._edits.values()))

    def _normal(self, key: str, value: str) -> str:
        if not self._reading.yaml:
            return value
        from .yaml_options import normal_value

        return normal_value(key, value)

    def _add_texts(self, key: str, texts: Mapping[str, str]) -> None:
        for path, content in texts.items():
            if len(content.encode("utf-8", "surrogateescape")) > MAX_BYTES:
                raise QuorateError(f"{path} would grow beyond 1 MiB")
            before = self._edits[path].before if path in self._edits else read_optional(path)
            private = self._holds_secret and not self._reading.yaml and path not in self._drop_ins
            self._edits[path] = FileEdit(path, before, content, 0o600 if private else None)
        self._reading = self.state.read_again(reader(self._edits.values()), *self._drop_ins)
        if key and key not in self.changed_keys:
            self.changed_keys.append(key)

    def _ensure_env_file_is_read(self) -> None:
        """See to it that the service reads `self.path`."""
        reading = self._reading
        name = self.state.unit.name
        same = (path for path in reading.env_paths if os.path.realpath(path) == os.path.realpath(self.path or "/"))
        if known := next(same, ""):
            self.path = known
            return
        if reading.call.container:
            raise QuorateError(
                f"the container gets no such --env-file. Add one to the command in {self.state.unit.path}"
            )
        if reading.call.script:
            raise QuorateError(
                f"etcd is started through {reading.call.script}, and the unit reads no env file. "
                "Set it there, or name the file that it reads in `etcd_config_file`"
            )
        self.path = self.path or f"/etc/etcd/{short_name(name)}.env"
        drop_in = f"{UNIT_FOLDERS[0]}/{name}.d/{DROP_IN}"
        self._drop_ins = (drop_in,)
        head = read_optional(drop_in) or "# Written by quorate.etcd.\n[Service]"
        self._add_texts("", {drop_in: f"{head.rstrip()}\nEnvironmentFile={double_percents(self.path)}\n"})

    def _verify(self, settings: Mapping[str, str | None]) -> None:
        found = self.state
        before = found.reading
        after = self._reading
        if before.yaml and found.named_file and not before.reads(found.named_file):
            raise QuorateError(f"etcd reads {before.yaml.path} alone, and not {found.named_file}. Name that file.")
        if self.edits and any(file.fatal_at is not None for file in before.env_files):
            raise self._refusal("An env file cannot be read, so the effect of an edit is unknown")
        for key, value in settings.items():
            if key not in found.imposed and after.values.get(key, "") != self._normal(key, value or ""):
                raise self._refusal(f"{key} would not have the wanted value after the edit{_where(after, key)}")
        # A variable that carries flags changes with them, and they with it.
        exempt = {*settings, *before.carriers}
        if before.carriers & set(settings):
            exempt |= {*before.flags, *after.flags, *before.values.keys() - before.variables.keys()}
        for key in sorted({*before.values, *after.values} - exempt):
            if before.values.get(key) != after.values.get(key):
                raise self._refusal(f"The edit would also change {key}{_where(after, key)}")

    def _refusal(self, cause: str) -> QuorateError:
        faults = [one for one in problems_of(self.state.reading) if one.code == "unreadable-line"]
        hints = "".join(f" {fault.cause} {fault.remedy}" for fault in faults[:3])
        return QuorateError(f"{cause.rstrip('.')}. Nothing was changed.{hints}")


def _where(reading: Reading, key: str) -> str:
    if key not in reading.settings:
        return ""
    origin = reading.origin(key)
    return f", which is set in {origin.path}, line {origin.line}. Give each option a value of its own"
