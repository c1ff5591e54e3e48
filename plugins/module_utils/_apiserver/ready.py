"""Waiting until the process with the new flags serves, and finding out why it does not."""

from __future__ import annotations

import glob
import os
import re
import time
from collections.abc import Collection, Mapping

from .. import _systemd
from .._errors import QuorateError
from .._outcome import Outcome
from .._poll import attempts
from .._text.files import read_text
from .._text.masking import masked
from .._text.yaml_scan import scan
from . import kube_api, pod
from .flags import public
from .running import has_flags, processes
from .site import Site

# A starting server refuses every caller until it has loaded its rules. One that goes on refusing is serving.
_REFUSING_SECONDS = 8
# A server that has died this often with the new flags will not come up by waiting.
_DEATHS = 2


def readiness(site: Site) -> tuple[int, str]:
    """The answer of /readyz, with credentials where the server wants them."""
    status, body = _ask(site, kube_api.Login())
    for login in kube_api.any_logins(site) if status in (401, 403) else ():
        answer = _ask(site, login)
        if answer[0] not in (0, 401, 403):
            return answer
    return status, body


def _ask(site: Site, login: kube_api.Login) -> tuple[int, str]:
    answer = kube_api.request(site, login, "/readyz")
    return kube_api.request(site, login, "/healthz") if answer[0] == 404 else answer


def wait_ready(site: Site, seconds: float, since: float, old: Collection[str] = ()) -> Outcome:
    """`old` are the processes that have to go first: they answer /readyz for a while after an edit."""
    state, refusing_since, dying = "no process was started", None, 0
    earlier = _pod_starts(site)
    for _ in attempts(seconds, 0.25):
        found = processes(site)
        status, body = 0, ""
        if any(process.identity in old or not has_flags(site, process) for process in found):
            state = "the old process was not replaced"
        elif found:
            status, body = readiness(site)
            failing = re.findall(r"(?m)^\[-\](.*)", body)
            state = f"/readyz says: {'; '.join(failing) or status}" if status else "it does not answer"
        if status == 200:
            return Outcome()
        refusing_since = (refusing_since or time.monotonic()) if status in (401, 403) else None
        if refusing_since and time.monotonic() - refusing_since > _REFUSING_SECONDS:
            return Outcome(warnings=("The API server is serving, but no credentials on this host may read /readyz.",))
        # Twice running, because a unit passes through "failed" when its old process ends badly.
        dying = dying + 1 if not found and _keeps_dying(site, earlier) else 0
        if dying > 1:
            raise QuorateError(f"kube-apiserver exits when it is started. {_own_words(site, since)}".strip())
    raise QuorateError(f"kube-apiserver was not ready within {seconds:g} s: {state}. {_own_words(site, since)}".strip())


def _keeps_dying(site: Site, earlier: Mapping[str, int]) -> bool:
    if not site.unit:
        return any(starts - earlier.get(folder, 0) > _DEATHS for folder, starts in _pod_starts(site).items())
    unit = _systemd.show(site.unit)
    return unit.state == "failed" or (unit.sub_state.startswith("auto-restart") and unit.restarts >= _DEATHS)


def _pod_starts(site: Site) -> dict[str, int]:
    """How often each container has been started. kubelet numbers their logs from 0."""
    logs = [os.path.split(path) for path in _pod_logs(site, 0)] if site.manifest else []
    return {folder: int(name[:-4]) + 1 for folder, name in logs if name[:-4].isdigit()}


def _pod_logs(site: Site, since: float) -> list[str]:
    """The logs that the pod's containers have written to since then, oldest first."""
    try:
        namespace, name = pod.pod_name(scan(read_text(site.path))[0])
        paths = glob.glob(f"/var/log/pods/{glob.escape(namespace)}_{glob.escape(name)}-*/*/*.log")
        return sorted((path for path in paths if os.path.getmtime(path) >= since), key=os.path.getmtime)
    except (QuorateError, OSError, IndexError):
        return []


def _own_words(site: Site, since: float) -> str:
    lines = _systemd.journal(site.unit, since) if site.unit else []
    for path in _pod_logs(site, since) if site.manifest else ():
        try:
            with open(path, "rb") as file:
                file.seek(max(os.path.getsize(path) - 20000, 0))
                lines += [line.split(" ", 3)[-1] for line in file.read().decode(errors="replace").splitlines()]
        except OSError:
            continue
    if not lines and site.manifest:
        lines = [line for line in _systemd.journal("kubelet", since) if "kube-apiserver" in line]
    for pattern in (r"^F\d{4}|command failed|^Error:|level=fatal", r"(?i)^[EW]\d{4}.*etcd", r"(?i)^E\d{4}|error|fail"):
        telling = [line for line in lines if re.search(pattern, line)]
        if telling:
            return f"Its log says: {public(masked(telling[-1]))[:600]}"
    return ""
