"""Lines in an env file that do not mean what their author thought."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._base.masking import masked_value, printable
from ..._formats.envfile import Assignment, EnvFile, in_bare, in_docker, in_single
from ..._formats.traced import Char
from ..._model.findings import FindingCode, Problem
from ..._model.settings.setting_keys import is_option

_KEY_LINE = re.compile(r"[\r\n][ \t]*([A-Z][A-Z0-9_]*)[ \t]*=")
_ANY_LINE = re.compile(r"[\r\n][ \t]*(?:[#;]|[A-Z][A-Z0-9_]*[ \t]*=)")
_MEANT_KEY = re.compile(r"(?<![A-Za-z0-9_])[A-Z][A-Z0-9]*_[A-Z0-9_]+")
# A bad file must not flood the report.
_MAX_PROBLEMS = 20


def glued_comment(one: Assignment) -> int | None:
    """Where a comment starts on the assignment's line. Neither systemd nor docker knows such comments."""
    for char in one.text.chars:
        if char.value == "#" and char.source and char.quoting[0] in (in_bare, in_docker):
            previous = char.source.content[char.start - 1]
            if previous in " \t\"'":
                return char.start
    return None


def swallows_keys(one: Assignment) -> bool:
    """Whether a missing quote or a stray backslash makes later lines part of the value."""
    source = one.text.anchor.source if one.text.anchor else None
    written = source.content[one.value_start : one.value_end].rstrip() if source else ""
    return bool(_ANY_LINE.search(written)) or (one.unclosed and "\n" in written)


def file_problems(file: EnvFile) -> tuple[Problem, ...]:
    found = sorted(_findings(file))[:_MAX_PROBLEMS]
    return tuple(
        Problem(code, printable(f"{file.source.path}, line {file.source.line(at)}: {cause}."), fix)
        for at, code, cause, fix in found
    )


def _findings(file: EnvFile) -> Iterator[tuple[int, FindingCode, str, str]]:
    in_force = {one.key: one for one in file.assignments}
    for at, cause, fix in _unreadable(file, in_force):
        yield at, "unreadable-line", cause, fix
    for one in in_force.values():
        at_comment = glued_comment(one) if one.valid and not swallows_keys(one) else None
        if at_comment is not None:
            cause = f"the comment becomes part of {one.key}, which reads {masked_value(one.key, one.value)[:200]!r}"
            yield at_comment, "glued-comment", cause, "Move the comment to a line of its own."


def _unreadable(file: EnvFile, in_force: dict[str, Assignment]) -> Iterator[tuple[int, str, str]]:
    content = file.source.content
    if file.fatal_at is not None:
        what = "a NUL byte" if content[file.fatal_at] == "\0" else "text that is not UTF-8 outside a comment"
        yield file.fatal_at, f"the whole file is rejected for {what}", "Remove it, and save the file as UTF-8."
    for start, end in file.ignored:
        swallowed = _KEY_LINE.search(content, start, end)
        if swallowed:
            cause = f"{swallowed[1]} is lost, because the comment above it ends in a backslash"
            yield swallowed.end(), cause, "Remove that backslash."
        elif meant := _MEANT_KEY.match(content, start, end):
            yield start, f"{meant.group()} is ignored, because no `=` follows it", "Write the line as KEY=value."
    for one in file.assignments:
        fault = _value_fault(file, one, in_force[one.key] is one) if one.valid else _key_fault(one, in_force)
        if fault:
            yield (one.start, *fault)


def _key_fault(one: Assignment, in_force: dict[str, Assignment]) -> tuple[str, str] | None:
    meant = _MEANT_KEY.search(one.key)
    if not meant or one.key.startswith(("\ufeff#", "\ufeff;")):
        return None
    key = meant.group()
    if key in in_force and in_force[key].value == one.value:
        return None
    if one.key.startswith("\ufeff"):
        return f"{key} is ignored, because the file starts with a byte order mark", "Save it as UTF-8 without BOM."
    if one.key.split()[0] == "export":
        return f"{key} is ignored, because `export` is for shells only", "Remove the word `export`."
    return f"{key} is ignored, because other characters stand beside its name", "Write the line as KEY=value."


def _value_fault(file: EnvFile, one: Assignment, in_force: bool) -> tuple[str, str] | None:
    key = one.key
    value = one.value
    written = file.source.content[one.value_start : one.value_end + 1]
    if one.unclosed:
        return f"a quote in {key} is not closed, so its value runs to the end of the file", "Close the quote."
    if swallows_keys(one):
        return f"the value of {key} runs on over the next lines", "Close its quote, or remove the final backslash."
    if not in_force:
        return None
    if "\\\r\n" in written:
        return f"a backslash before a Windows line ending does not continue {key}", "Write the value on one line."
    if not is_option(key):
        return None
    if "\n" in value:
        return f"the value of {key} holds a line break", "Write the value on one line."
    if value.startswith(("\u201c", "\u201d", "\u2018", "\u2019")) or value.strip() != value.strip(" \t"):
        return f"typographic quotes or blanks are part of {key}", "Type the value again, in plain quotes."
    if file.systemd is None and value.startswith(("'", '"')):
        return f"docker's --env-file keeps the quotes as part of {key}", "Remove the quotes."
    if key == "ETCD_INITIAL_CLUSTER" and re.search(r",[ \t]", value):
        return f"etcd reads the blanks after a comma in {key} as part of a name", "Remove the blanks."
    if any(_is_for_a_shell(one.text.chars[found.start()]) for found in re.finditer(r"\$[{(]", value)):
        return f"{key} uses `${{...}}` or `$(...)`, which only a shell expands", "Write the value out."
    return None


def _is_for_a_shell(dollar: Char) -> bool:
    """A dollar sign that is escaped, or in single quotes, is meant as the character itself."""
    return dollar.end - dollar.start == 1 and dollar.quoting != (in_single,)
