"""What a molecule scenario can ask of the lab. Each public method is a value of `do` in a `lab` task."""

from __future__ import annotations

import difflib
import json
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from . import etcd, handbuilt, kube
from .host import Host
from .laboratory import Lab
from .shell import LabError, wait_until

Result = dict[str, Any]


class MoleculeActions:
    def __init__(self, lab: Lab, inventory: Path) -> None:
        self._lab = lab
        self._inventory = inventory
        self._servers: dict[str, kube.ApiServer] = {}
        self._before: dict[str, Result] = {}
        self._watching = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: Any) -> None:
        # A witness that still runs belongs to a scenario that failed, so nobody waits for its verdict.
        self._watching.__exit__(LabError, LabError(), None)

    def perform(self, do: str, **arguments: Any) -> Result:
        """Host names become hosts: one in ``host`` and ``via``, a list in ``hosts`` and ``members``."""
        for key in arguments.keys() & {"host", "via"}:
            arguments[key] = self._lab[arguments[key]]
        for key in arguments.keys() & {"hosts", "members"}:
            arguments[key] = [self._lab[name] for name in arguments[key]]
        return getattr(self, do)(**arguments) or {}

    # Starting states, built without the collection

    def install(self, host: Host, shape: str) -> None:
        handbuilt.install(host, shape)

    def lay_out(self, host: Host, shape: str, **options: Any) -> None:
        handbuilt.lay_out(host, shape, **options)

    def cluster(self, hosts: Sequence[Host], shape: str, **options: Any) -> Result:
        return {"endpoints": handbuilt.cluster(hosts, shape, **options)}

    def member_add(self, host: Host, via: Host) -> None:
        handbuilt.register(host, via)

    def restart_until_logged(self, host: Host, text: str) -> None:
        """Start etcd afresh where it will never get ready, and wait until the new process logs this text."""
        host.run("systemctl stop etcd && systemctl start --no-block etcd")
        log = "journalctl --output=cat _SYSTEMD_INVOCATION_ID=$(systemctl show --property=InvocationID --value etcd)"
        try:
            wait_until(lambda: text in host.run(log).stdout, f"etcd on {host.name} to log {text!r}", interval=0.2)
        except LabError as error:
            raise LabError(f"{error}:\n{host.journal()}") from None

    def apiserver_unit(self, host: Host, endpoints: Sequence[str]) -> None:
        self._servers[host.name] = kube.unit(host, endpoints)

    def apiserver_pod(self, host: Host, etcd: Mapping[str, Any]) -> None:
        self._servers[host.name] = kube.static_pod(host, etcd=etcd)

    # Clients

    def etcdctl(self, host: Host, words: Sequence[str], **options: Any) -> Result:
        return {"stdout": host.etcdctl(*words, **options).stdout.strip()}

    def kubectl(self, host: Host, words: Sequence[str], input: str | None = None) -> Result:
        return {"stdout": self._servers[host.name].kubectl(*words, input=input).stdout.strip()}

    def start_witness(self, hosts: Sequence[Host]) -> None:
        """It connects with the certificates of the first host, if that has any."""
        tls = etcd.Tls(*hosts[0].tls).read_from(hosts[0]) if hosts[0].tls else None
        self._witness = self._watching.enter_context(self._lab.witness(hosts, tls))

    def stop_witness(self) -> Result:
        self._watching.close()
        return asdict(self._witness.result)

    def playbook(self, name: str, extra_vars: Mapping[str, Any] | None = None) -> Result:
        """Run a playbook that may fail, with the scenario's inventory. ``findings`` are those of its report."""
        report = self._lab.workspace.scratch("report") / "report.json"
        run = self._lab.playbook(
            name,
            {"all": list(self._lab)},
            vars={"etcd_report_file": report, **(extra_vars or {})},
            args=["--inventory", str(self._inventory)],
            check=False,
        )
        findings = json.loads(report.read_text())["findings"] if report.exists() else None
        return {"exit_code": run.rc, "output": run.output, "changes": run.changed, "findings": findings}

    # Evidence

    def member(self, host: Host, **options: Any) -> Result:
        """What the host's etcd says once it serves, and the settings of its process."""
        etcd.wait_healthy(host, **options)
        members = etcd.members(host, **options)
        return {
            **asdict(etcd.status(host, **options)),
            "voters": [member.name for member in members if not member.is_learner],
            "learners": [member.name for member in members if member.is_learner],
            "initial_cluster": [f"{member.name}={url}" for member in members for url in member.peer_urls],
            "client_urls": [url for member in members for url in member.client_urls],
            "environment": _environment(host),
        }

    def apiserver(self, host: Host) -> Result:
        server = self._servers[host.name]
        return {"ready": server.ready(), "etcd_servers": server.etcd_servers()}

    def remember(self, host: Host, file: str) -> None:
        """Note the etcd process, this file of settings and the host's fingerprint, for ``compare``."""
        self._before[host.name] = {"file": file, **_state(host, file)}

    def compare(self, host: Host) -> Result:
        """What differs since ``remember``: the process, paths, and lines of the file with the keys that they set."""
        before = self._before[host.name]
        now = _state(host, before["file"])
        diff = [line.rstrip("\n") for line in difflib.ndiff(before["lines"], now["lines"]) if line[0] in "+-"]
        return {
            "restarted": now["pid"] != before["pid"],
            "paths": sorted({path for path, _ in before["fingerprint"].items() ^ now["fingerprint"].items()}),
            "added": [line[2:] for line in diff if line[0] == "+"],
            "changed_keys": sorted({line[2:].partition("=")[0] for line in diff}),
        }


def _state(host: Host, file: str) -> Result:
    return {"pid": host.main_pid(), "lines": host.read(file).splitlines(True), "fingerprint": host.fingerprint()}


def _environment(host: Host) -> dict[str, str]:
    pid = host.run(["pgrep", "--oldest", "--exact", "etcd"]).stdout.strip()
    pairs = (entry.partition("=") for entry in host.read(f"/proc/{pid}/environ").split("\0"))
    return {key: value for key, _, value in pairs if key.startswith("ETCD_")}
