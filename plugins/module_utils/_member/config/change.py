"""The change to the files that gives one key its value, wherever that key is in force."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from ..._base.errors import QuorateError
from ..._formats import envfile, words
from ..._formats.flag_edit import FlagEditor
from ..._formats.traced import Patch, Source, Text, edits_of, replace
from ..._formats.words import Word
from ..._runtime.launch import parse_env_file
from . import env_edit
from .reading import Reading, is_local


def set_key(reading: Reading, key: str, value: str, home: str, flag_editor: Callable[[], FlagEditor]) -> dict[str, str]:
    """The new text of each file that changes. `home` is the env file for a key that is nowhere yet."""
    if reading.yaml:
        from . import yaml_file

        return {reading.yaml.path: yaml_file.with_value(reading.yaml, key, value)}
    if flags := reading.literal_flags(key):
        _require_editable(reading, f"the flag --{flags[-1].name}", flags[-1].value or flags[-1].words[0].text)
        editor = flag_editor()
        # One variable may feed several flags, and all of them may be among the settings.
        editor.change(flags[-1].name, -1, value, others_may_follow=True)
        return {edit.path: edit.after for edit in editor.edits}
    file = reading.env_file_of(key)
    if key in reading.variables and not file:
        text = reading.variables[key]
        if key in reading.call.assignments:
            _require_editable(reading, "an assignment on the command line", text)
            return _texts(replace(text, value))
        if is_local(text.path):
            return _texts(replace(text, value))
    if file is None:
        file = next((file for file in reading.env_files if file.source.path == home), None)
    if file is None:
        file = envfile.parse(home, "", None) if reading.call.container else parse_env_file(home, "")
    return {file.source.path: env_edit.with_value(file, key, value)}


def needs_home(reading: Reading, key: str) -> bool:
    """Whether setting the key adds a line to an env file."""
    if reading.yaml or reading.env_file_of(key):
        return False
    is_on_command_line = reading.literal_flags(key) or key in reading.call.assignments
    if is_on_command_line:
        return False
    return key not in reading.variables or not is_local(reading.variables[key].path)


def remove_key(reading: Reading, key: str, flag_editor: Callable[[], FlagEditor]) -> dict[str, str]:
    """The new texts after taking the key out of one place. Empty when no place has it any more."""
    if reading.yaml:
        from . import yaml_file

        content = yaml_file.without(reading.yaml, key) if key in reading.values else reading.yaml.content
        return {} if content == reading.yaml.content else {reading.yaml.path: content}
    if flags := reading.literal_flags(key):
        _require_editable(reading, f"the flag --{flags[-1].name}", flags[-1].words[0].text)
        editor = flag_editor()
        editor.remove(flags[-1].name, -1)
        return {edit.path: edit.after for edit in editor.edits}
    for file in reading.env_files:
        if any(one.key == key for one in file.assignments):
            return {file.source.path: env_edit.without(file, key)}
    if key in reading.call.assignments:
        place = reading.variables[key].place
        raise QuorateError(f"it is assigned on the command line in {place}. Remove it there")
    if reading.launch and not reading.call.container:
        for name, word in reading.launch.service.environment:
            if name == key:
                return _texts(_remove_environment(reading.launch.service.texts("Environment"), word))
    return {}


def _texts(patches: Iterable[Patch]) -> dict[str, str]:
    return {edit.path: edit.after for edit in edits_of(patches)}


def _require_editable(reading: Reading, form: str, text: Text) -> None:
    if locked := reading.lock(form, text):
        raise QuorateError(locked)


def _remove_environment(lines: Iterable[Text], word: Word) -> tuple[Patch, ...]:
    source = word.written[0].source
    if source is None or not is_local(source.path):
        raise QuorateError(
            f"it is set by Environment= in {word.text.place}, a file outside /etc that an upgrade may replace. Set it "
            "to an empty value, which etcd treats as unset"
        )
    if not any(line.chars == word.written for line in lines):
        return words.remove(word)
    # The whole line goes: an empty Environment= would reset the lines before it.
    return (_whole_lines(source, word.written[0].start, word.written[-1].end),)


def _whole_lines(source: Source, start: int, end: int) -> Patch:
    first = source.content.rfind("\n", 0, source.content.rfind("Environment", 0, start)) + 1
    return Patch(source, first, source.content.find("\n", end) + 1 or len(source.content), "")
