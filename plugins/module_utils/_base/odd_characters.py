"""Characters that look like YAML's own and are not, as a web page or a word processor brings them."""

from __future__ import annotations

import re
import unicodedata

# Blanks other than the space and the tab, and characters with no width. The last is a Latin-1 no-break space.
ODD_BLANK = "[\xa0\xad\u1680\u180e\u2000-\u200f\u202a-\u202f\u205f\u2060\u3000\ufeff\udca0]"
_ODD_DASH = "[\u2010-\u2015\u2212]"
_ODD_QUOTE = "[\u2018\u2019\u201c-\u201e]"
_ODD_COLON = "\uff1a"
_LEAD = r" *(?:- +)*"
_KEY = r"""[\w./"'-]+"""
# Each has one group, at a place where YAML needs a space, a dash, a quote or a colon.
_PLACES = (
    rf"{_LEAD}(\t)[ \t]*[^\s#]",
    rf"{_LEAD}({ODD_BLANK}|{_ODD_DASH}|{_ODD_QUOTE})",
    rf"{_LEAD}-({ODD_BLANK})",
    rf"{_LEAD}{_KEY}({ODD_BLANK}|{_ODD_COLON})",
    rf"""{_LEAD}{_KEY}: *({ODD_BLANK}|{_ODD_QUOTE})""",
    rf""".*(?:["'\]}}]|[\[{{]|["'],) *({ODD_BLANK})""",
)


def odd_character_in(text: str, near: int = 0) -> str:
    """Describe the odd character nearest to the line `near`, with its fix. Return "" if there is none.

    No other text of the line is quoted, as it may be a secret.
    """
    found = []
    is_json = text.lstrip().startswith(("{", "["))
    for number, line in enumerate(text.lstrip("\ufeff").split("\n"), 1):
        for place in _PLACES:
            match = re.match(place, line)
            # JSON may be indented with tabs.
            if match and not (is_json and match.group(1) == "\t"):
                found.append((abs(number - near), number, match.start(1) + 1, match.group(1)))
    if not found:
        return ""
    dummy, number, column, character = min(found)
    return f"Line {number} has {character_name(character)} in column {column}. {_fix_for(character)}"


def character_name(character: str) -> str:
    if character == "\t":
        return "a tab"
    if character == "\udca0":
        return "a no-break space (the byte 0xA0)"
    name = unicodedata.name(character, "control character").lower()
    article = "an" if name[0] in "aeiou" else "a"
    return f"{article} {name} (U+{ord(character):04X})"


def _fix_for(character: str) -> str:
    if character == "\t":
        return "YAML is indented with spaces only, so replace it with spaces."
    if re.match(_ODD_DASH, character):
        return "Replace it with a plain hyphen."
    if re.match(_ODD_QUOTE, character):
        return "Replace it with a plain quote."
    if character == _ODD_COLON:
        return "Replace it with a plain colon and a space."
    if unicodedata.category(character) == "Cf":
        return "It is invisible. Delete it, or type the line again."
    return "YAML does not take it for a space, so replace it with a plain one."
