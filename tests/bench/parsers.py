"""How the CPU time of reading and editing a file grows with its size, up to the limit of 1 MiB."""

import gc
import importlib
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from lab import Lab, checkout

from .common import table

SIZES = (90_000, 900_000)
# Ten times the size may take this many times as long. A quadratic parser takes a hundred.
LIMIT = 20
_POD = "kind: Pod\nspec:\n containers:\n - command:\n   - etcd\n"


def measure(lab: Lab, runs: int) -> bool:
    sys.path.insert(0, str(checkout.ROOT))
    task, pod, unit, shell, traced = (
        importlib.import_module(f"plugins.module_utils.{name}")
        for name in (
            "_member.config.task",
            "_member.config.static_pod",
            "_formats.unit",
            "_formats.shell",
            "_formats.traced",
        )
    )

    def edit(path: Path) -> Any:
        return task.edit_config(settings={"ETCD_NAME": "a"}, path=str(path))

    def source(path: Path) -> Any:
        return traced.Source(str(path), path.read_text())

    def split(path: Path) -> Any:
        return shell.split_script(source(path).text(0, path.stat().st_size), {})

    cases: dict[str, tuple[str, str, Callable[[Path], Any]]] = {
        "An env file with one long value": ("ETCD_CORS=", "{0},", edit),
        "An env file with many keys": ("", "ETCD_K{0}=a\n", edit),
        "A YAML file with many keys and comments": ("", "k{0}: a\n# name: b\n", edit),
        "A manifest with many flags": (_POD, "   - --f{0}\n", lambda path: pod.read_static_pod(str(path))),
        "A unit with many lines": (
            "[Service]\n",
            "Environment=K{0}=a\n",
            lambda path: unit.parse([source(path)], {}).environment,
        ),
        "A shell command with many words": ("", "'a'$B{0} ", split),
    }
    times = {name: [_timed(head, piece, size, work) for size in SIZES] for name, (head, piece, work) in cases.items()}
    rows: list[Sequence[object]] = [("File", "90 kB", "900 kB", "Ratio")]
    table(
        rows + [(name, f"{less:.2f} s", f"{more:.2f} s", f"{more / less:.1f}") for name, (less, more) in times.items()]
    )
    return all(more / less <= LIMIT for less, more in times.values())


def _timed(head: str, piece: str, size: int, work: Callable[[Path], Any]) -> float:
    text = head + "".join(piece.format(f"{number:06}") for number in range(size // len(piece.format("0" * 6))))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "file")
        path.write_text(text)
        # What earlier cases have left would otherwise be walked at each collection.
        gc.collect()
        gc.freeze()
        started = time.process_time()
        with importlib.import_module("plugins.module_utils._base.startup.garbage").rare_collections():
            work(path)
        return time.process_time() - started
