"""Debian 12's Prometheus on a host."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import cache, debian, programs
from .host import Host
from .shell import wait_until

CONFIG_FOLDER = "/etc/prometheus"
_ADDRESS = "127.0.0.1:9090"


def folder() -> Path:
    """A folder with prometheus and promtool."""

    def build(target: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            debian.extract_programs(debian.download("bookworm", ["prometheus"], Path(scratch)), target)

    return cache.folder("programs/prometheus", build)


@dataclass(frozen=True)
class Prometheus:
    host: Host

    def ask(self, path: str, **parameters: str) -> Any:
        """The `data` of a reply of the HTTP API."""
        given = [word for key, value in parameters.items() for word in ("--data-urlencode", f"{key}={value}")]
        url = f"http://{_ADDRESS}/api/v1/{path}"
        return json.loads(self.host.run(["curl", "-sS", "--fail-with-body", "--get", *given, url]).stdout)["data"]

    def query(self, expression: str) -> dict[str, float]:
        """The present values, by their instance."""
        found = self.ask("query", query=expression)["result"]
        return {one["metric"].get("instance", ""): float(one["value"][1]) for one in found}

    def rules(self) -> list[dict[str, Any]]:
        return [rule for group in self.ask("rules")["groups"] for rule in group["rules"]]

    def firing(self) -> set[tuple[str, str]]:
        """Each alert's name, with its instance or else its job."""
        alerts = (alert["labels"] for alert in self.ask("alerts")["alerts"] if alert["state"] == "firing")
        return {(labels["alertname"], labels.get("instance", labels["job"])) for labels in alerts}


def promtool(host: Host, *args: str) -> str:
    return host.run([programs.on_host(folder() / "promtool"), *args]).stdout


def start(host: Host, files: Mapping[str, str]) -> Prometheus:
    """`files` go into CONFIG_FOLDER by their names, one of which is prometheus.yml. promtool must accept them."""
    for name, text in files.items():
        host.write(f"{CONFIG_FOLDER}/{name}", text)
    config = f"{CONFIG_FOLDER}/prometheus.yml"
    promtool(host, "check", "config", "--lint-fatal", config)
    options = [f"--config.file={config}", f"--web.listen-address={_ADDRESS}", "--storage.tsdb.path=/var/lib/prometheus"]
    host.run(["systemd-run", "--unit=prometheus", programs.on_host(folder() / "prometheus"), *options])
    asking = ["curl", "--fail", f"http://{_ADDRESS}/-/ready"]
    wait_until(lambda: host.run(asking, check=False).returncode == 0, "Prometheus", interval=0.25)
    return Prometheus(host)
