"""kube-apiserver as a static pod."""

from __future__ import annotations

import os
import re
from dataclasses import replace

from ..._base.folders import PARKED_SUFFIX
from ..._runtime.manifest import home_path, loaded_files
from ..._runtime.static_pod import StaticPod
from .flag_source import FlagSource, flag_source_of
from .running import KUBE_APISERVER

_MENTION = re.compile(r"etcd[-_]servers")


def manifests(folder: str) -> list[str]:
    """The files that may define an API server: a parked one first, then the likeliest to be the real manifest."""
    parked = [path for path, dummy in loaded_files(folder + PARKED_SUFFIX) if not os.path.exists(home_path(path))]
    paths = parked + [path for path, text in loaded_files(folder) if _MENTION.search(text)]
    return sorted(
        paths, key=lambda path: (path not in parked, not path.endswith((".yaml", ".yml", ".json")), len(path))
    )


def load(path: str) -> FlagSource | None:
    pod = StaticPod(path, KUBE_APISERVER)
    source = flag_source_of("static_pod", pod.flags, pod)
    if not source:
        return None
    return replace(source, user=pod.manifest.user, problems=pod.problems())
