"""Moving the calling thread between the machine's namespaces and a lab's.

Threads and processes that it starts afterwards inherit its place.
"""

from __future__ import annotations

import ctypes
import os
from collections.abc import Iterator
from contextlib import contextmanager

from .shell import LabError, run

_CLONE_FS = 0x00000200
_CLONE_NEWNS = 0x00020000
_CLONE_NEWNET = 0x40000000

# Descriptors of the namespaces that this process left for a lab.
_origin: dict[str, int] = {}


def _call(function: str, *arguments: int) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), function)(*arguments):
        raise LabError(f"{function}: {os.strerror(ctypes.get_errno())}. The lab needs root on a machine or a VM.")


def _current(kind: str) -> int:
    return os.open(f"/proc/thread-self/ns/{kind}", os.O_RDONLY)


def enter() -> None:
    """Move to an empty network and a private mount table. The kernel frees both with their last process."""
    if _origin:
        raise LabError("This process is in a lab already. Start the second lab from another process.")
    origin = {kind: _current(kind) for kind in ("net", "mnt")}
    _call("unshare", _CLONE_NEWNS | _CLONE_NEWNET)
    _origin.update(origin)
    run("mount", "--make-rslave", "/")


def leave() -> None:
    directory = os.getcwd()
    # The kernel lets only a thread with a working directory of its own change mount tables.
    _call("unshare", _CLONE_FS)
    while _origin:
        _, descriptor = _origin.popitem()
        _call("setns", descriptor, 0)
        os.close(descriptor)
    os.chdir(directory)


@contextmanager
def machine_network() -> Iterator[None]:
    """Return to the network that this process started in for a while, to fill the cache."""
    if not _origin:
        yield
        return
    inside = _current("net")
    _call("setns", _origin["net"], 0)
    try:
        yield
    finally:
        _call("setns", inside, 0)
        os.close(inside)
