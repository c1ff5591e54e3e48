"""Running a molecule scenario as a child of the lab, and answering the `lab` tasks of its playbooks."""

from __future__ import annotations

import json
import shutil
import socketserver
import sys
import threading
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from . import checkout
from .laboratory import Lab
from .molecule_actions import MoleculeActions
from .playbook import RunningPlaybook
from .shell import LabError

FOLDER = checkout.ROOT / "molecule"


def names() -> list[str]:
    return sorted(path.parent.name for path in FOLDER.glob("*/molecule.yml"))


@contextmanager
def started(
    lab: Lab, name: str, etcd: str | None = None, variables: Mapping[str, Any] | None = None
) -> Iterator[RunningPlaybook]:
    """Boot the hosts of the scenario's inventory and start ``molecule test``, on a copy that it may write to."""
    project = lab.workspace.scratch("molecule")
    folder = shutil.copytree(FOLDER, project / "molecule") / name
    import yaml  # Not at the top: `make setup` runs this package before any library is installed.

    config = yaml.safe_load((folder / "molecule.yml").read_text())
    groups = yaml.safe_load((folder / "inventory/hosts.yml").read_text())
    listed = dict.fromkeys(host for group in groups.values() for host in group.get("hosts", ()))
    hosts = lab.hosts(*listed, etcd=etcd or config["ansible"]["env"]["LAB_ETCD"])
    connections = lab.inventory({"all": hosts}, group_vars={"all": {"lab_etcd": hosts[0].etcd, **(variables or {})}})
    environment = {
        **lab.environment(),
        "LAB_INVENTORY": str(connections),
        "LAB_SOCKET": str(project / "socket"),
        "MOLECULE_EPHEMERAL_DIRECTORY": str(project / "ephemeral"),
        "NO_COLOR": "1",
    }
    with MoleculeActions(lab, folder / "inventory") as actions, _serving(actions, environment["LAB_SOCKET"]):
        running = RunningPlaybook(
            ["--base-config", project / "molecule/base.yml", "test", "--scenario-name", name, "--destroy=never"],
            environment,
            project,
            lab.workspace.cgroup.child(project.name),
            program=Path(sys.executable).with_name("molecule"),
            cwd=project,
        )
        try:
            yield running
        finally:
            running.kill()


@contextmanager
def _serving(actions: MoleculeActions, path: str) -> Iterator[None]:
    """Each connection brings one task's arguments as a line of JSON, and takes its result away."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            try:
                result = actions.perform(**json.loads(self.rfile.readline()))
            except LabError as error:
                result = {"failed": True, "msg": str(error)}
            except Exception:
                result = {"failed": True, "msg": traceback.format_exc()}
            self.wfile.write(json.dumps(result).encode())

    with socketserver.ThreadingUnixStreamServer(path, Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
