#!/usr/bin/env python
"""Write down the public interface of a release in tests/support/releases.py, once, from its commit."""

from __future__ import annotations

import argparse
import json
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from lab import LabError
from support import interface, releases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version", choices=releases.RELEASES)
    version = parser.parse_args().version
    with tempfile.TemporaryDirectory() as folder:
        try:
            releases.unpack(version, Path(folder))
        except LabError as error:
            sys.exit(str(error))
        items = interface.describe(Path(folder))
    notice = f"# Written by tools/released_interface.py from {releases.RELEASES[version]}. Do not edit it."
    # One line for each item, however long, so that two releases are easy to compare.
    lines = [f"{name}: {json.dumps(promised)}" for name, promised in items.items()]
    path = interface.FOLDER / f"{version}.yml"
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(["---", notice, "# yamllint disable rule:line-length", *lines, ""]))
    print(path)


if __name__ == "__main__":
    main()
