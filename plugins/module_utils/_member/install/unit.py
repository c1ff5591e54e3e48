"""The user and the systemd unit of an etcd that no package manages."""

from __future__ import annotations

import pwd
import re

from ..._base.command import run
from ..._base.errors import QuorateError
from ..._base.files import read_optional, write_file
from ..._model.setup import Setup
from ..._runtime.systemd import reload_units, systemctl

USER = "etcd"

_UNIT = """\
[Unit]
Description=etcd member ({service})
Documentation=https://etcd.io/docs/
After=network-online.target
Wants=network-online.target

[Service]
Type=notify
User={user}
EnvironmentFile={config_file}
ExecStart={binary}
Restart=on-failure
RestartSec=5
# A member is not ready until it has quorum and the data, however long that takes. 0 is no limit.
TimeoutStartSec=0
LimitNOFILE=65536

[Install]
WantedBy=multi-user.target
"""


def create_user() -> None:
    try:
        pwd.getpwnam(USER)
    except KeyError:
        options = ["--system", "--user-group", "--no-create-home", "--home-dir=/var/lib/etcd", "--shell=/bin/false"]
        run(["useradd", *options, USER])


def write_unit(service: str, binary: str, config_file: str) -> None:
    text = _UNIT.format(service=service, user=USER, binary=_path(binary), config_file=_path(config_file))
    write_file(f"/etc/systemd/system/{service}.service", text, mode=0o644)
    reload_units()


def is_ours(setup: Setup) -> bool:
    """Whether `write_unit` has written this unit, and nobody has changed it since."""
    text = _UNIT.format(service=setup.service, user=USER, binary=setup.binary, config_file=setup.config_file)
    return read_optional(setup.unit_file) == text


def allow_slow_start(service: str) -> None:
    """Until the next boot, keep systemd from killing a joiner that is still receiving a large database."""
    timeout = systemctl("show", "--property=TimeoutStartUSec", "--", service).partition("=")[2].strip()
    if timeout not in ("infinity", "0"):
        # systemd 219 does not know `infinity`.
        text = "[Service]\nTimeoutStartSec=0\n"
        write_file(f"/run/systemd/system/{service}.service.d/quorate-join.conf", text, mode=0o644)
        reload_units()


def _path(path: str) -> str:
    if not re.fullmatch(r"/[\w@+=,./:-]+", path):
        raise QuorateError(f"{path!r} cannot go into a unit file. Choose a path of letters, digits and `/._-`.")
    return path
