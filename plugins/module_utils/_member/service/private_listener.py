"""Running this host's member for a moment with one client listener, on loopback, which trusts a throwaway CA alone.

It runs as a unit of its own under /run, so none of the member's files change. If the process that started it is
killed, that unit ends by itself, and systemd starts the member's usual unit again.
"""

from __future__ import annotations

import os
import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from ..._base.architecture import architecture_environment
from ..._base.command import which
from ..._base.errors import QuorateError
from ..._base.files import write_file
from ..._base.masking import MASK
from ..._formats.envfile import in_double
from ..._formats.words import double_percents
from ..._model.node import Data
from ..._model.services import unit_name
from ..._model.settings.setting_keys import is_option
from ..._model.setup import Setup, in_force
from ..._runtime.systemd import is_active, reload_units, systemctl
from ..host.network import free_urls
from ..host.ownership import set_owner
from .account import account_properties
from .service import last_words

_STOP_SECONDS = 30
# These describe the usual client listeners, would override the variables, or would send the log to another place.
# ETCD_FORCE_NEW_CLUSTER would drop all other members.
_LEFT_OUT = re.compile(
    r"ETCD_(LISTEN_(CLIENT_HTTP|METRICS)_URLS|CLIENT_\w+|CA_FILE|AUTO_TLS|CIPHER_SUITES|HOST_WHITELIST"
    r"|CONFIG_FILE|LOG_OUTPUTS?|ENABLE_LOG_ROTATION|FORCE_NEW_CLUSTER)"
)
_UNIT = """\
[Unit]
Description=A member whose lost password quorate.etcd resets
Conflicts={member_unit}
After={member_unit}
OnFailure={member_unit}

[Service]
{account}
RuntimeDirectory={name}
RuntimeDirectoryMode=0700
EnvironmentFile=/run/{name}/settings
ExecStart={timeout} --kill-after={stop_seconds} {seconds} /run/{name}/member
TimeoutStopSec={stop_seconds}
SuccessExitStatus=143
LimitNOFILE=65536
"""


@dataclass(frozen=True)
class ListenerFiles:
    """PEM texts. The certificate is for serving alone, so nobody can log in with its key."""

    ca: str
    certificate: str
    key: str = field(repr=False)


@dataclass(frozen=True)
class PrivateListener:
    url: str
    ca_file: str
    # It raises once etcd has exited.
    require_running: Callable[[], None]


@contextmanager
def private_listener(setup: Setup, data: Data, files: ListenerFiles, seconds: float) -> Iterator[PrivateListener]:
    """The member's own unit must be stopped. etcd runs until the block ends, and for `seconds` at most."""
    name = _name(setup)
    (url,) = free_urls(1)
    started = time.time()

    def require_running() -> None:
        if not is_active(name):
            raise QuorateError(f"etcd exited. Its journal says: {last_words(Setup(service=name), started)}")

    try:
        _write_folder(setup, data, files, url)
        write_file(_unit_file(setup), _unit_text(setup, seconds))
        reload_units()
        systemctl("start", "--", name)
        yield PrivateListener(url, f"/run/{name}/ca.crt", require_running)
    finally:
        remove_private_listener(setup)


def remove_private_listener(setup: Setup) -> None:
    """Stop it and delete its files, also those that a killed run has left."""
    name = _name(setup)
    if os.path.exists(_unit_file(setup)):
        systemctl("stop", "--", name, check=False)
        systemctl("reset-failed", "--", name, check=False)
        os.unlink(_unit_file(setup))
        reload_units()
    with suppress(FileNotFoundError):
        shutil.rmtree(f"/run/{name}")


def _name(setup: Setup) -> str:
    return "quorate-password-reset-" + re.sub(r"[^\w-]", "-", setup.service)


def _unit_file(setup: Setup) -> str:
    return f"/run/systemd/system/{_name(setup)}.service"


def _write_folder(setup: Setup, data: Data, files: ListenerFiles, url: str) -> None:
    folder = f"/run/{_name(setup)}"
    os.mkdir(folder, 0o700)
    settings = _settings(setup, data, folder, url)
    contents = {
        "settings": "".join(f'{key}="{in_double(value)}"\n' for key, value in settings.items()),
        "ca.crt": files.ca,
        "server.crt": files.certificate,
        "server.key": files.key,
    }
    for file_name, text in contents.items():
        write_file(f"{folder}/{file_name}", text, mode=0o600)
        set_owner(f"{folder}/{file_name}", setup.user)
    # Under the name etcd, a run that follows a killed one would take this for a second etcd on the host.
    os.symlink(setup.binary, f"{folder}/member")
    set_owner(folder, setup.user)


def _settings(setup: Setup, data: Data, folder: str, url: str) -> dict[str, str]:
    # It keeps its advertised URLs, so that the member list stays as it is.
    settings = {"ETCD_ADVERTISE_CLIENT_URLS": "http://localhost:2379", **architecture_environment()}
    for key, value in in_force(setup).items():
        if is_option(key) and MASK not in value and not _LEFT_OUT.fullmatch(key):
            settings[key] = value
    return {
        **settings,
        "ETCD_DATA_DIR": data.path,
        "ETCD_INITIAL_CLUSTER_STATE": "existing",
        "ETCD_LISTEN_CLIENT_URLS": url,
        "ETCD_CERT_FILE": f"{folder}/server.crt",
        "ETCD_KEY_FILE": f"{folder}/server.key",
        "ETCD_TRUSTED_CA_FILE": f"{folder}/ca.crt",
        "ETCD_CLIENT_CERT_AUTH": "true",
        "ETCD_ENABLE_GRPC_GATEWAY": "false",
    }


def _unit_text(setup: Setup, seconds: float) -> str:
    return _UNIT.format(
        member_unit=unit_name(setup.service),
        account=double_percents("\n".join(account_properties(setup))),
        name=_name(setup),
        timeout=which("timeout"),
        stop_seconds=_STOP_SECONDS,
        seconds=int(seconds),
    )
