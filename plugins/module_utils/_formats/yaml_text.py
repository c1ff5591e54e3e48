"""YAML scalars as traced text, so that a flag inside one is changed like a flag anywhere else."""

from __future__ import annotations

import json

from .traced import Char, Source, Text
from .words import Word
from .yaml_scan import YamlNode

_QUOTING = {"double": (lambda text: json.dumps(text)[1:-1],), "single": (lambda text: text.replace("'", "''"),)}


def word_of(node: YamlNode, source: Source) -> Word:
    quoting = _QUOTING.get(node.plainly().style, ())
    spans = zip(node.value, node.spots, node.spots[1:])
    chars = tuple(Char(value, source, start, end, quoting) for value, start, end in spans)
    inside = node.spots[0] if node.spots else node.start
    return Word(Text(chars, Char("", source, inside, inside, quoting)), chars)
