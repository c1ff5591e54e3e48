"""How the controller reaches hosts: a key of the lab's own, and one shared connection to each host."""

from __future__ import annotations

from pathlib import Path

from . import image
from .shell import run


class Ssh:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.config = folder / "config"
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "lab", "-f", folder / "key")
        self.public_key = (folder / "key.pub").read_text()
        settings = {
            "User": image.USER,
            "IdentityFile": folder / "key",
            "IdentitiesOnly": "yes",
            "IdentityAgent": "none",
            "KexAlgorithms": "curve25519-sha256",
            "StrictHostKeyChecking": "no",
            "UserKnownHostsFile": "/dev/null",
            "LogLevel": "ERROR",
            "ServerAliveInterval": 5,
            "ControlMaster": "auto",
            "ControlPath": folder / "to-%h",
            "ControlPersist": 300,
        }
        self.config.write_text("".join(f"{key} {value}\n" for key, value in settings.items()))

        # Ansible keeps its own `ssh_args`, which compress. With this path it shares the lab's connections.
        self.options_for_ansible = f"-F {self.config} -o ControlPath={settings['ControlPath']}"

    def hang_up(self, *destinations: str) -> None:
        """Close shared connections, on which the next task would otherwise wait for a host that has gone."""
        for destination in destinations:
            socket = self._folder / f"to-{destination}"
            if socket.exists():
                run("ssh", "-F", self.config, "-O", "exit", destination, check=False)
                socket.unlink(missing_ok=True)
