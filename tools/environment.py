#!/usr/bin/env python
"""Build what cannot share the main virtual environment, once, in the cache, and print where it is."""

from __future__ import annotations

import argparse
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from lab import LabError, cache, programs
from lab.shell import run

# From 51 on it warns that ansible-core imports DSA.
_CRYPTOGRAPHY = "cryptography==50.0.2"
# Each with its Python and its requirements. galaxy-importer wants an older ansible-lint than the project does.
VIRTUAL_ENVIRONMENTS = {
    "core-oldest": ("3.9", ("ansible-core==2.15.13",)),
    "core-newest": ("3.13", ("ansible-core==2.22.0", _CRYPTOGRAPHY)),
    "galaxy-importer": ("3.11", ("galaxy-importer==0.4.44", _CRYPTOGRAPHY)),
}
HOST_PYTHONS = ("python-3.8", "python-3.13")
_LAUNCHER = """#!/bin/sh
here=$(dirname "$0")
LD_LIBRARY_PATH="$here/../lib" exec "$here/python{version}" "$@"
"""


def find_python(version: str) -> Path:
    """The interpreter itself, not a shim or a virtual environment's link."""
    probe = "import os, sys; print('%d.%d' % sys.version_info[:2], os.path.realpath(sys.executable))"
    for candidate in _candidates(version):
        found, _, path = run(candidate, "-c", probe, check=False).stdout.strip().partition(" ")
        if found == version:
            return Path(path)
    raise LabError(f"There is no Python {version}. Put python{version} on PATH, or install pyenv's or micromamba.")


def _candidates(version: str) -> Iterator[str | Path]:
    on_path = shutil.which(f"python{version}")
    if on_path:
        yield on_path
    if shutil.which("pyenv"):
        yield from Path(run("pyenv", "root").stdout.strip()).glob(f"versions/{version}.*/bin/python")
    if shutil.which("micromamba"):
        root = cache.root() / "environments" / "conda"
        prefix = root / f"python-{version}"
        create = ["create", "--yes", "--override-channels", "-c", "conda-forge", "--root-prefix", root / "root"]
        _once(prefix, version, lambda: run("micromamba", *create, "--prefix", prefix, f"python={version}"))
        yield prefix / "bin" / "python"


def virtual_environment(name: str) -> Path:
    """Return the `bin` folder of the virtual environment, which is built if need be."""
    version, requirements = VIRTUAL_ENVIRONMENTS[name]
    folder = cache.root() / "environments" / name

    def build() -> None:
        run(sys.executable if name == "galaxy-importer" else find_python(version), "-m", "venv", folder)
        run(folder / "bin" / "pip", "install", "--quiet", *requirements)

    _once(folder, " ".join((version, *requirements)), build)
    return folder / "bin"


def host_python(name: str) -> str:
    """An interpreter with the standard library alone, at the path where lab hosts see it."""
    version = name.removeprefix("python-")

    def build(folder: Path) -> None:
        python = find_python(version)
        library = Path(run(python, "-c", "import os; print(os.path.dirname(os.__file__))").stdout.strip())
        unwanted = shutil.ignore_patterns("site-packages", "test", "config-*", "*.opt-?.pyc")
        shutil.copytree(library, folder / "lib" / library.name, ignore=unwanted, ignore_dangling_symlinks=True)
        for shared in filter(os.path.isfile, library.parent.glob("lib*.so*")):
            shutil.copy(shared, folder / "lib")
        (folder / "bin").mkdir()
        shutil.copy(python, folder / "bin" / f"python{version}")
        (folder / "bin" / "python").write_text(_LAUNCHER.format(version=version))
        run("chmod", "-R", "a+rX", folder)
        (folder / "bin" / "python").chmod(0o755)

    return programs.on_host(cache.folder(f"programs/{name}", build) / "bin" / "python")


def _once(folder: Path, recipe: str, build: Callable[[], object]) -> None:
    """These folders know their own path, so they are built in place and stamped when whole."""
    stamp = folder / "recipe"
    with cache.locked(folder.with_name(f"{folder.name}.lock")):
        if not stamp.exists() or stamp.read_text() != recipe:
            shutil.rmtree(folder, ignore_errors=True)
            build()
            stamp.write_text(recipe)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=[*VIRTUAL_ENVIRONMENTS, *HOST_PYTHONS])
    try:
        for name in parser.parse_args().names:
            print(host_python(name) if name in HOST_PYTHONS else virtual_environment(name))
    except LabError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
