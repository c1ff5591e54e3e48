"""A program that kubelet runs from a manifest. No copy of the manifest ever lies in kubelet's folder."""

from __future__ import annotations

import contextlib
import glob
import os
import shutil
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress

from .._base.errors import QuorateError, refuse
from .._base.files import FileEdit, Reader, read_text, reader
from .._base.paths import through_mounts
from .._base.poll import attempts
from .._base.process import Process, are_gone, end, terminate
from .._formats.flags import Flag, spelled
from .._formats.yaml_edit import add_entry, append
from .._formats.yaml_scan import YamlNode, scan
from .._model.findings import Problem
from .interface import Program, Runtime
from .kubelet import NOT_RUNNING, kubelet_process, may_start_again, restart_kubelet
from .manifest import Manifest, duplicates_of, home_path, parked_path, pod_name, read_manifest
from .starts import LINES, Start

# kubelet gets this long to end a pod's process. Then the process is ended with signals.
_END_SECONDS = 5
# kubelet gets this long to drop a pod, and to start one. Then kubelet is restarted.
_DROP_POD_SECONDS = 10
_START_SECONDS = 20
# Before it starts a new pod, kubelet has its API server delete the old mirror pod and create another. Without etcd
# each call takes 34 s to fail. A kubelet that has been restarted makes only the second.
_NEW_POD_SECONDS = 5


class StaticPod(Runtime):
    follows_files = True

    def __init__(self, path: str, program: Program) -> None:
        """`path` is the manifest, in kubelet's folder or parked beside it."""
        self.name = home_path(path)
        self._program = program

    @property
    def path(self) -> str:
        """Where the manifest is now."""
        return parked_path(self.name) if self.kept_stopped else self.name

    @property
    def manifest(self) -> Manifest:
        return read_manifest(self.path, read_text(self.path), self._program)

    @property
    def files(self) -> tuple[str, ...]:
        return (self.path,)

    def flags(self, read: Reader) -> tuple[Flag, ...]:
        return read_manifest(self.path, read(self.path) or "", self._program).flags

    def processes(self) -> list[Process]:
        return self._program.find(spelled(self.manifest.flags))

    def start(self) -> None:
        """kubelet may wait minutes to start a container that has failed before, and a restart makes it forget that."""
        since = time.time()
        is_new = self.kept_stopped
        if is_new:
            _move(parked_path(self.name), self.name)
            with suppress(OSError):
                os.rmdir(os.path.dirname(parked_path(self.name)))
        waiting = attempts(_NEW_POD_SECONDS if is_new else _START_SECONDS, 0.1)
        if kubelet_process() and not any(self.processes() or self._log_files(since) for dummy in waiting):
            restart_kubelet()

    def stop(self, *, keep_stopped: bool = False) -> None:
        """A pod stops only without its manifest, so it is always kept stopped."""
        refuse(" ".join(f"{problem.cause} {problem.remedy}" for problem in self.problems()))
        if not self.kept_stopped:
            _move(self.name, parked_path(self.name))
        if not are_gone(self.processes, _END_SECONDS):
            end(self.processes)
        container = self.manifest.container.text("name")
        removed = os.stat(self.path).st_ctime
        if all(may_start_again(container, removed) for dummy in attempts(_DROP_POD_SECONDS, 0.1)):
            restart_kubelet()
        if not end(self.processes):
            raise QuorateError(f"{self._program.name} does not exit, even when it is killed. Reboot this host.")

    def restart(self, unchanged: Iterable[Process]) -> None:
        """kubelet replaces a pod whose manifest has changed, and starts one again whose process has ended."""
        terminate(unchanged)

    @property
    def kept_stopped(self) -> bool:
        return not os.path.exists(self.name) and os.path.exists(parked_path(self.name))

    def count_exits(self) -> Callable[[], float]:
        earlier = self._start_counts()

        def exits() -> float:
            starts = max((count - earlier.get(folder, 0) for folder, count in self._start_counts().items()), default=0)
            still_running = 1 if self.processes() else 0
            return max(starts - still_running, 0)

        return exits

    def starts(self, since: float, lines: int = LINES) -> list[Start]:
        """If no container has logged anything, return kubelet's own lines about the pod."""
        from . import container_log, journal

        starts = [container_log.read_start(path, since, lines) for path in self._log_files(since)[-2:]]
        if any(start.lines for start in starts):
            return starts
        of_kubelet = (line for start in journal.read_starts("kubelet", since)[-1:] for line in start.lines)
        return [Start(tuple(line for line in of_kubelet if self._program.name in line.text))]

    def is_stopped(self) -> bool:
        return self.kept_stopped or not kubelet_process()

    def start_hint(self) -> str:
        if self.kept_stopped:
            return f"Run `mv {self.path} {self.name}` there."
        if not kubelet_process():
            return "kubelet is not running. Run `systemctl start kubelet` there."
        return "Run `systemctl restart kubelet` there, or kubelet may wait for minutes before it tries again."

    def refusal(self) -> str:
        return "" if kubelet_process() else NOT_RUNNING

    def on_host(self, path: str) -> str:
        return through_mounts(path, self.manifest.mounts) or path

    def inside(self, path: str) -> str:
        seen = through_mounts(path, tuple((host, own) for own, host in self.manifest.mounts))
        return seen if seen and self.on_host(seen) == path else ""

    def with_access_to(self, paths: Sequence[str], edits: tuple[FileEdit, ...]) -> tuple[FileEdit, ...]:
        """Each folder that the pod cannot see becomes a read-only volume at the same path."""
        text = reader(edits)(self.path) or ""
        unseen = sorted({os.path.dirname(path) for path in paths if not self.inside(path)})
        for folder in unseen:
            text = self._with_volume(text, folder)
        return (FileEdit(self.path, read_text(self.path), text),) if unseen else edits

    def problems(self) -> tuple[Problem, ...]:
        return tuple(
            Problem(
                "shadowed-manifest",
                f"{other} defines the same pod as {self.name}, and kubelet loads both, so an edit may have no effect.",
                f"Move {other} out of {os.path.dirname(other)}.",
            )
            for other in self.duplicates()
        )

    def duplicates(self) -> tuple[str, ...]:
        """The other manifests in kubelet's folder that define the same pod."""
        return tuple(duplicates_of(self.path, os.path.dirname(self.name), self.manifest.pod))

    def _with_volume(self, text: str, folder: str) -> str:
        manifest = read_manifest(self.path, text, self._program)
        mounted = [item.text("mountPath") for item in manifest.container.elements("volumeMounts")]
        if folder.count("/") < 2 or folder in mounted:
            raise QuorateError(
                f"The pod in {self.path} cannot see {folder}, and mounting it would hide the container's own folder. "
                "Put the certificates in a folder of their own, such as /etc/kubernetes/pki."
            )
        taken = {item.text("name") for item in manifest.pod.elements("spec", "volumes")}
        name = next(name for name in (f"etcd-client-{at}" for at in range(1, len(taken) + 2)) if name not in taken)
        text = _with_item(
            text, manifest.container, "volumeMounts", {"mountPath": folder, "name": name, "readOnly": True}
        )
        spec = scan(text, self.path)[0].get("spec") or manifest.pod
        return _with_item(text, spec, "volumes", {"hostPath": {"path": folder, "type": "Directory"}, "name": name})

    def _start_counts(self) -> dict[str, int]:
        """How often each container has been started. kubelet numbers their logs from 0.

        A log is there before its process is, so one counts only once something has been written to it.
        """
        starts = {}
        for path in self._log_files(0):
            folder, name = os.path.split(path)
            number = name[: -len(".log")]
            with suppress(OSError):
                if number.isdigit() and os.path.getsize(path):
                    starts[folder] = int(number) + 1
        return starts

    def _log_files(self, since: float) -> list[str]:
        """The logs that the program's container has written to since then, oldest first."""
        try:
            namespace, name = pod_name(self.manifest.pod)
            container = glob.escape(self.manifest.container.text("name")) or "*"
            paths = glob.glob(f"/var/log/pods/{glob.escape(namespace)}_{glob.escape(name)}-*/{container}/*.log")
            return sorted((path for path in paths if os.path.getmtime(path) >= since), key=os.path.getmtime)
        except (QuorateError, OSError):
            return []


def _with_item(text: str, mapping: YamlNode, key: str, item: Mapping[str, object]) -> str:
    sequence = mapping.get(key)
    return append(text, sequence, item) if sequence else add_entry(text, mapping, key, [item])


def _move(source: str, target: str) -> None:
    """kubelet must never see half a manifest, so one that crosses file systems arrives under a hidden name."""
    os.makedirs(os.path.dirname(target), mode=0o700, exist_ok=True)
    if os.stat(os.path.dirname(source)).st_dev == os.stat(os.path.dirname(target)).st_dev:
        with contextlib.suppress(OSError):
            return os.replace(source, target)
    hidden = os.path.join(os.path.dirname(target), "." + os.path.basename(target))
    shutil.copy2(source, hidden, follow_symlinks=False)
    os.replace(hidden, target)
    return os.unlink(source)
