"""What one service's files say, compared with what its process was started with."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field

from ..._base.files import Reader, reader
from ..._base.process import Process
from ..._model.settings.setting_keys import CONFIG_FILE, needs_restart
from ..._model.setup import Origin
from ..._runtime.systemd import Unit
from .reading import Reading, read_file, read_unit, with_yaml
from .running import files_at_start, find_process, flags_of, shown_by


@dataclass(frozen=True)
class ServiceState:
    unit: Unit
    # The file that the user named, or an empty string.
    named_file: str
    reading: Reading
    process: Process | None = None
    # What the files gave when the process started. None if that is unknown.
    at_start: dict[str, str] | None = None
    # Options that a script decides, whatever the files say. An empty value is one that it keeps from etcd.
    imposed: dict[str, str] = field(default_factory=dict)

    def read_again(self, read: Reader, *new_drop_ins: str) -> Reading:
        """The reading of other texts for the same files."""
        unit = dataclasses.replace(self.unit, drop_ins=tuple(dict.fromkeys((*self.unit.drop_ins, *new_drop_ins))))
        reading = _read(unit, self.named_file, read)
        if self.reading.yaml and not reading.yaml:
            return with_yaml(reading, self.reading.yaml.path, read)
        return reading

    def with_reading(self, reading: Reading) -> ServiceState:
        """The same process, set against edited files."""
        return dataclasses.replace(self, reading=reading)

    @property
    def files(self) -> tuple[str, ...]:
        reading = self.reading
        env_files = (*(reading.launch.env_files if reading.launch else ()), *reading.env_files)
        yaml = (reading.yaml.path,) if reading.yaml and reader()(reading.yaml.path) is not None else ()
        return tuple(dict.fromkeys((*self.unit.files, *(file.source.path for file in env_files), *yaml)))

    @property
    def settings(self) -> dict[str, str]:
        return {key: value for key, value in {**self.reading.settings, **self.imposed}.items() if value}

    @property
    def running(self) -> dict[str, str]:
        if self.process is None:
            return {}
        shown = shown_by(self.process)
        if self._shows_settings:
            return {key: value for key, value in shown.items() if key not in self.reading.carriers}
        return self.settings if self.at_start is None else self.at_start

    @property
    def restart_keys(self) -> tuple[str, ...]:
        if self.process is None:
            return ()
        if not self._shows_settings and self.at_start is None:
            return (CONFIG_FILE,)
        running = self.running
        settings = self.settings
        differing = (key for key in {*running, *settings} if running.get(key) != settings.get(key))
        return tuple(sorted(filter(needs_restart, differing)))

    def origin(self, key: str) -> Origin:
        if key not in self.imposed or self.reading.literal_flags(key):
            return self.reading.origin(key)
        kind = "flag" if self.process and key in flags_of(self.process) else "environment"
        locked = f"{self.reading.call.script} decides what etcd gets for it. Change it there"
        return Origin(kind, self.unit.path, 0, locked)

    @property
    def _shows_settings(self) -> bool:
        process = self.process
        return process is not None and process.environment is not None and CONFIG_FILE not in shown_by(process)


def read_service(unit: Unit, named_file: str = "") -> ServiceState:
    reading = _read(unit, named_file, reader())
    process = find_process(unit, reading) if unit.exists else None
    if process is None:
        return ServiceState(unit, named_file, reading)
    shown = shown_by(process)
    if reading.call.script and not reading.yaml:
        reading = with_yaml(reading, shown.get(CONFIG_FILE, ""), reader())
    found = ServiceState(unit, named_file, reading, process)
    paths = (reading.yaml.path,) if reading.yaml else found.files
    at_start = files_at_start(unit, process, reading.settings, paths)
    if CONFIG_FILE in shown and not _same_yaml(reading, shown[CONFIG_FILE]):
        at_start = None
    imposed = _imposed(reading, process, at_start) if reading.call.script and not reading.yaml else {}
    return dataclasses.replace(found, at_start=at_start, imposed=imposed)


def _read(unit: Unit, named_file: str, read: Reader) -> Reading:
    if unit.exists:
        return read_unit(unit, named_file, read)
    return read_file(named_file, read) if named_file else Reading()


def _same_yaml(reading: Reading, path: str) -> bool:
    """Whether the process was started on the YAML file that the unit names now."""
    named = with_yaml(reading, path, lambda dummy: "").yaml
    return bool(reading.yaml and named and reading.reads(named.path))


def _imposed(reading: Reading, process: Process, at_start: dict[str, str] | None) -> dict[str, str]:
    """The options of the process that the files do not explain."""
    shown = shown_by(process)
    settings = reading.settings
    if at_start is None or process.environment is None:
        # After an edit by hand, a differing value is most likely one that waits for a restart.
        keys = set(shown) - set(settings)
    else:
        keys = {key for key in {*shown, *at_start} if shown.get(key) != at_start.get(key)}
    keys |= set(flags_of(process)) - reading.handed_on
    return {key: shown.get(key, "") for key in keys - reading.carriers}
