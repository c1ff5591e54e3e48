"""Setting and removing one key in an env file, in the file's own style."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..._base.errors import QuorateError
from ..._formats import envfile
from ..._formats.envfile import Assignment, EnvFile
from ..._formats.traced import line_ending, patched, replace
from .problems import glued_comment, swallows_keys

# What means the same to systemd and to a shell without quotes.
_BARE = re.compile(r"[\w@%+=:,./\[\]-]*")
_COMMENTED = re.compile(r"[#;]+[ \t]*([A-Z][A-Z0-9_]*)[ \t]*=[ \t]*(['\"]?)")
_REST_OF_LINE = re.compile(r"\r\n|\r|\n|")


def with_value(file: EnvFile, key: str, value: str) -> str:
    """The file's text with `key` set. Its last assignment changes, and no other key does."""
    own = [one for one in file.assignments if one.key == key]
    if own:
        _refuse_runaway_value(file, own[-1])
        candidates = _rewrites(file, own[-1], value)
    else:
        candidates = _additions(file, key, value)
    wanted = {**_values(file), key: value}
    for content in candidates:
        if _values(envfile.parse(file.source.path, content, file.systemd)) == wanted:
            return content
    raise QuorateError(f"no way to write it in {file.source.path} leaves the other keys as they are")


def without(file: EnvFile, key: str) -> str:
    """The file's text without any assignment of `key`."""
    content = file.source.content
    kept = []
    done = 0
    for one in file.assignments:
        if one.key == key:
            _refuse_runaway_value(file, one)
            kept.append(content[done : one.start].rstrip(" \t"))
            done = _next_line(content, one.end)
    return "".join(kept) + content[done:]


def _values(file: EnvFile) -> dict[str, str]:
    return {key: text.value for key, text in file.variables.items()}


def _refuse_runaway_value(file: EnvFile, one: Assignment) -> None:
    if swallows_keys(one):
        raise QuorateError(f"its value in {file.source.path} runs on over other lines, which would be lost")


def _rewrites(file: EnvFile, one: Assignment, value: str) -> Iterator[str]:
    """Ways to change an assignment, the smallest first."""
    content = file.source.content
    opening = content[one.value_start : one.value_end][:1]
    quote = opening if opening in ("'", '"') else ""
    spelled = _spell(file, value, quote)
    comment = glued_comment(one)
    if comment is None and spelled == f"{quote}{value}{quote}" and "," in one.value:
        yield patched(content, replace(one.text, value))
    before = content[: one.value_start]
    after = content[one.value_end :]
    if comment is not None:
        # The comment was never meant as part of the value, and keeps its words on a line of its own.
        note = content[comment : one.value_end].splitlines()[0].rstrip("\\")
        before = content[: one.start] + note + line_ending(content) + content[one.start : one.value_start]
    yield before + spelled + after


def _additions(file: EnvFile, key: str, value: str) -> Iterator[str]:
    """Ways to add a key: after a line that mentions it, then at the end."""
    content = file.source.content
    newline = line_ending(content)
    line = f"{key}={_spell(file, value, _usual_quote(file))}"
    places = [end for start, end in file.ignored if (found := _COMMENTED.match(content, start)) and found[1] == key]
    places += [one.end for one in file.assignments if one.key.lstrip("\ufeff").split()[-1:] == [key]]
    if places:
        at = _next_line(content, max(places))
        if at > max(places):
            yield content[:at] + line + newline + content[at:]
    ended = content if content.endswith(("\n", "\r")) or not content else content + newline
    yield ended + line + newline
    # A last line that ends in a backslash would swallow the next one.
    yield ended + newline + line + newline


def _next_line(content: str, end: int) -> int:
    return end + len(_REST_OF_LINE.findall(content[end : end + 2])[0])


def _usual_quote(file: EnvFile) -> str:
    """Return the quote that most assignments use. If there are none, the commented-out assignments decide."""
    content = file.source.content
    used = [content[one.value_start] for one in file.assignments if one.value_end > one.value_start]
    commented = [found[2] for start, dummy in file.ignored if (found := _COMMENTED.match(content, start))]
    quotes = [quote if quote in ("'", '"') else "" for quote in used or commented]
    return max(("", '"', "'"), key=quotes.count)


def _spell(file: EnvFile, value: str, quote: str) -> str:
    if file.systemd is None:
        return envfile.in_docker(value)
    if not quote and _BARE.fullmatch(value):
        return value
    if quote == "'" and not set(value) & set("'\\"):
        return f"'{value}'"
    return f'"{envfile.in_double(value)}"'
