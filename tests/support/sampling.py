"""Which tests run: a sample that is seeded by the product's code, or one part of a long suite."""

import argparse
import hashlib
import math
from fractions import Fraction
from typing import NamedTuple

# Bytecode and an editor's leftovers differ between machines, so only these kinds of file count.
_SOURCE_SUFFIXES = (".py", ".yml")


class Part(NamedTuple):
    number: int
    count: int


def seed_of(folder):
    """A hash of the names and contents of the source files in the folder, wherever that lies."""
    sources = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        is_hidden = any(part.startswith(".") for part in name.parts)
        if path.suffix in _SOURCE_SUFFIXES and not is_hidden:
            sources[name.as_posix()] = hashlib.sha256(path.read_bytes()).hexdigest()
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:12]


def sample_size(text):
    """A number of cases such as 2, or a share of them such as 1/3."""
    try:
        size = Fraction(text) if "/" in text else int(text)
    except (ValueError, ZeroDivisionError):
        size = -1
    if size < 0:
        raise argparse.ArgumentTypeError(f"{text!r} is neither a number of cases, such as 2, nor a share, such as 1/3")
    return size


def part(text):
    number, _, count = text.partition("/")
    if not (number.isdecimal() and count.isdecimal() and 1 <= int(number) <= int(count)):
        raise argparse.ArgumentTypeError(f"{text!r} is no part. Give 2/5 for the second of five.")
    return Part(int(number), int(count))


def draw(names, size, seed):
    """Each name gets its rank from the seed alone, so their order plays no part, and a larger sample adds to it."""
    count = math.ceil(size * len(names)) if isinstance(size, Fraction) else size
    return sorted(names, key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())[:count]


def cut(cases, part):
    """The cases are dealt out in turn, so that each part gets some of every file."""
    return cases[part.number - 1 :: part.count]
