"""What the files say that etcd would get, and where each value is written."""

from __future__ import annotations

import dataclasses
import functools
import os
import re
from dataclasses import dataclass, field

from ..._base.errors import QuorateError
from ..._base.files import Reader
from ..._formats import envfile
from ..._formats.envfile import EnvFile
from ..._formats.flags import Flag, parse_flags
from ..._formats.traced import Source, Text
from ..._formats.words import Word
from ..._model.services import SANDBOX_DROP_IN
from ..._model.settings.setting_keys import CONFIG_FILE, is_option, is_well_known, key_of
from ..._model.setup import Origin
from ..._runtime.launch import Launch, load_launch, parse_env_file
from ..._runtime.systemd import Unit
from .call import Call, find_call


@dataclass(frozen=True)
class Reading:
    launch: Launch | None = None
    call: Call = field(default_factory=Call)
    # The env files that reach etcd, whether or not they exist, and those that do.
    env_paths: tuple[str, ...] = ()
    env_files: tuple[EnvFile, ...] = ()
    variables: dict[str, Text] = field(default_factory=dict)
    flags: dict[str, tuple[Flag, ...]] = field(default_factory=dict)
    # Keys whose flag only hands on the variable of the same name, as in --name="${ETCD_NAME}".
    handed_on: frozenset[str] = frozenset()
    # The file that --config-file names. It makes etcd ignore its flags and variables.
    yaml: Source | None = None

    @functools.cached_property
    def values(self) -> dict[str, str]:
        """Every option, and every other variable. A flag wins over a variable."""
        values = {key: text.value for key, text in self.variables.items() if not (self.yaml and is_option(key))}
        if self.yaml:
            return {**values, **{key: value for key, (value, dummy) in self._yaml_options.items()}}
        return {**values, **{key: flag_value(flags[-1]) for key, flags in self.flags.items()}}

    @functools.cached_property
    def carriers(self) -> frozenset[str]:
        """Variables that are no options, and only bring text into the command line."""
        if not self.launch:
            return frozenset()
        words, dummy = self.launch.service.start
        named = re.findall(r"\$\{?(\w+)", " ".join(word.value for word in words))
        return frozenset(name for name in named if name not in self.flags and not is_well_known(name))

    @property
    def settings(self) -> dict[str, str]:
        """etcd's options. It takes an empty one for unset."""
        options = {key: value for key, value in self.values.items() if is_option(key) and value}
        return {key: value for key, value in options.items() if self.yaml or key not in self.carriers}

    @property
    def other_variables(self) -> dict[str, str]:
        """The variables that are not etcd's options. A carrier that is not set counts as empty."""
        others = {key: text.value for key, text in self.variables.items() if not is_option(key) or key in self.carriers}
        return {**dict.fromkeys(self.carriers, ""), **others}

    @property
    def own_directives(self) -> tuple[str, ...]:
        lines = self.launch.service.lines if self.launch else ()
        local = {path for path in {text.path for dummy, text in lines} if is_local(path)}
        local -= {path for path in local if os.path.basename(path) == SANDBOX_DROP_IN}
        return tuple(sorted({name for name, text in lines if text.path in local}))

    @property
    def doubled_keys(self) -> tuple[str, ...]:
        return () if self.yaml else tuple(sorted(set(self.flags) & set(self.variables)))

    def reads(self, path: str) -> bool:
        paths = (self.yaml.path,) if self.yaml else self.env_paths
        return os.path.realpath(path) in map(os.path.realpath, paths)

    @property
    def config_file(self) -> str:
        """The file for a new key: the last env file with ETCD_ in it, else the last that exists, else the last."""
        if self.yaml:
            return self.yaml.path
        existing = [file.source.path for file in self.env_files]
        about_etcd = [file.source.path for file in self.env_files if "ETCD_" in file.source.content]
        paths = about_etcd or existing or self.env_paths
        return paths[-1] if paths else ""

    def literal_flags(self, key: str) -> tuple[Flag, ...]:
        return () if key in self.handed_on else self.flags.get(key, ())

    def env_file_of(self, key: str) -> EnvFile | None:
        """The env file whose assignment is in force."""
        text = self.variables.get(key)
        return next((file for file in reversed(self.env_files) if text and file.source.path == text.path), None)

    def origin(self, key: str) -> Origin:
        if self.yaml:
            dummy, line = self._yaml_options[key]
            return Origin("yaml", self.yaml.path, line)
        if flags := self.literal_flags(key):
            text = flags[-1].value or flags[-1].words[0].text
            return Origin("flag", text.path, text.line, self.lock(f"the flag --{flags[-1].name}", text))
        text = self.variables[key]
        file = self.env_file_of(key)
        if file:
            return Origin("env_file", text.path, text.line)
        # An env file can override an Environment= line, but not an assignment on the command line.
        locked = self.lock("an assignment on the command line", text) if key in self.call.assignments else ""
        return Origin("environment", text.path, text.line, locked)

    def lock(self, form: str, text: Text) -> str:
        """Why this part of the unit or the command line cannot be edited, or an empty string."""
        if self.call.script:
            return f"it is set by {form} ({text.place}) through {self.call.script}. Change it there"
        if len({char.variable for char in text.chars}) > 1:
            names = ", ".join(f"${name}" for name in text.variables)
            return f"{form} in {text.place} is put together from {names} and other text. Change it there"
        if not text.path:
            return f"{form} takes its value from an empty variable. Set that variable"
        env_files = (*self.env_files, *(self.launch.env_files if self.launch else ()))
        if is_local(text.path) or text.path in (file.source.path for file in env_files):
            return ""
        return (
            f"it is set by {form} in {text.place}, a file outside /etc that an upgrade may replace. "
            "Copy the unit with `systemctl edit --full`, or change that line"
        )

    @functools.cached_property
    def _yaml_options(self) -> dict[str, tuple[str, int]]:
        from .yaml_file import read_options

        return read_options(self.yaml) if self.yaml else {}


def flag_value(flag: Flag) -> str:
    return "true" if flag.value is None else flag.value.value


def flags_by_key(arguments: tuple[Word, ...]) -> dict[str, tuple[Flag, ...]]:
    flags: dict[str, list[Flag]] = {}
    for flag in parse_flags(arguments):
        flags.setdefault(key_of(flag.name), []).append(flag)
    return {key: tuple(own) for key, own in flags.items()}


def is_local(path: str) -> bool:
    """Whether the file is the administrator's, and not a package's."""
    return os.path.realpath(path).startswith("/etc/")


def working_directory(launch: Launch | None) -> str:
    folder = launch.service.last("WorkingDirectory").lstrip("-") if launch else ""
    if launch and folder == "~":
        folder = os.path.expanduser("~" + (launch.service.last("User") or "root"))
    return folder if folder.startswith("/") else "/"


def read_file(path: str, read: Reader) -> Reading:
    """One file with no service behind it. Its content tells an env file from YAML."""
    content = read(path)
    if _is_yaml(path, content or ""):
        return Reading(yaml=Source(path, content or ""))
    if re.search(r"(?m)^[ \t]*\[Service\]", content or ""):
        raise QuorateError(f"{path} is a systemd unit, not an env file. Name the service, and leave out the path.")
    files = () if content is None else (parse_env_file(path, content),)
    return Reading(env_paths=(path,), env_files=files, variables=files[0].variables if files else {})


def read_unit(unit: Unit, config_file: str, read: Reader) -> Reading:
    """The unit and all that it reads. A script is trusted to read `config_file`."""
    launch = load_launch(unit, read)
    call = find_call(launch)
    reading = _environment(launch, call, read)
    if call.script and config_file and not reading.reads(config_file):
        named = read_file(config_file, read)
        reading = dataclasses.replace(
            reading,
            env_paths=reading.env_paths + named.env_paths,
            env_files=reading.env_files + named.env_files,
            variables={**reading.variables, **named.variables},
            yaml=named.yaml,
        )
    flags = flags_by_key(call.arguments)
    # A flag hands on a variable if it follows that variable to any value.
    probed = flags_by_key(find_call(launch, {key: Text.of(f"{key}.probe") for key in flags}).arguments) if flags else {}
    handed_on = frozenset(key for key, own in probed.items() if flag_value(own[-1]) == f"{key}.probe")
    reading = dataclasses.replace(reading, flags=flags, handed_on=handed_on)
    return with_yaml(reading, reading.values.get(CONFIG_FILE, ""), read)


def with_yaml(reading: Reading, path: str, read: Reader) -> Reading:
    """The reading of an etcd that is given `path` as its --config-file, if that is not empty."""
    if not path or "\0" in path:
        return reading
    container = reading.call.container
    on_host = container.on_host(path) if container else os.path.join(working_directory(reading.launch), path)
    if not on_host:
        raise QuorateError(f"etcd reads {path} inside its container. Mount that file from the host with `-v`.")
    return dataclasses.replace(reading, yaml=Source(on_host, read(on_host) or ""))


def _environment(launch: Launch, call: Call, read: Reader) -> Reading:
    assigned = {name: word.text.after(len(name) + 1) for name, word in call.assignments.items()}
    if call.container is None:
        return Reading(launch, call, launch.env_paths, launch.env_files, {**launch.environment, **assigned})
    contents = ((path, read(path)) for path in call.container.env_paths if "\0" not in path)
    files = tuple(envfile.parse(path, content, None) for path, content in contents if content is not None)
    variables = {key: text for file in files for key, text in file.variables.items()}
    named = {word.value for word in call.container.variables}
    variables.update({name: text for name, text in launch.environment.items() if name in named})
    return Reading(launch, call, call.container.env_paths, files, {**variables, **assigned})


def _is_yaml(path: str, content: str) -> bool:
    content = content.replace("\r", "\n")
    assignments = len(re.findall(r"(?m)^[\ufeff \t]*(?:export )?[A-Za-z_]\w*[ \t]*=", content))
    entries = len(re.findall(r"""(?m)^[\ufeff \t{]*["']?[a-z][\w-]*["']?[ \t]*:(?!//)""", content))
    if assignments or entries:
        return entries > assignments
    return path.endswith((".yml", ".yaml", ".json")) or content.lstrip("\ufeff \r\n").startswith(("{", "---"))
