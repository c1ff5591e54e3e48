"""The hosts' root file system: a cached Debian 12, and a thin layer of settings that each lab writes."""

from __future__ import annotations

import hashlib
import os
import shutil
from pathlib import Path

from . import cache, debian
from .shell import run

USER = "deploy"
_USER_ID = 1000
_PACKAGES = (
    "systemd,systemd-sysv,dbus,python3,python3-apt,openssh-server,sudo,iproute2,procps,openssl,"
    "ca-certificates,curl,nftables"
)
# These cost boot time, wake up in the middle of a test, or would reach for the real kernel.
_MASKED = (
    "apt-daily.timer",
    "apt-daily-upgrade.timer",
    "console-getty.service",
    "dpkg-db-backup.timer",
    "e2scrub_all.timer",
    "e2scrub_reap.service",
    "fstrim.timer",
    "getty-static.service",
    "getty.target",
    "proc-sys-fs-binfmt_misc.automount",
    "systemd-binfmt.service",
    "systemd-logind.service",
    "systemd-modules-load.service",
    "systemd-pstore.service",
    "systemd-sysctl.service",
    "systemd-tmpfiles-clean.timer",
)
_FILES = {
    "etc/apt/sources.list": "",
    "etc/apt/apt.conf.d/lab": 'Acquire::Languages "none";\n',
    "etc/dpkg/dpkg.cfg.d/lab": "force-unsafe-io\n",
    "etc/hosts": "",
    "etc/resolv.conf": "",
    "etc/ssh/sshd_config.d/lab.conf": (
        "HostKey /etc/ssh/ssh_host_ed25519_key\nAuthorizedKeysFile /etc/ssh/authorized_keys\n"
        "PasswordAuthentication no\nUsePAM no\nMaxStartups 100\nMaxSessions 100\nLogLevel ERROR\n"
    ),
    "etc/sudoers.d/lab": (
        f"Defaults !fqdn, !use_pty, !syslog, !pam_session, !pam_setcred, !pam_acct_mgmt\n"
        f"{USER} ALL=(ALL:ALL) NOPASSWD: ALL\n"
    ),
}
_ACCOUNT = {
    "etc/passwd": f"{USER}:x:{_USER_ID}:{_USER_ID}::/home/{USER}:/bin/sh\n",
    "etc/shadow": f"{USER}:*:::::::\n",
    "etc/group": f"{USER}:x:{_USER_ID}:\n",
    "etc/gshadow": f"{USER}:!::\n",
}


def base() -> Path:
    def build(folder: Path) -> None:
        # With its own mount table, an interrupted debootstrap leaves nothing mounted in the folder.
        options = ["--variant=minbase", f"--include={_PACKAGES}"]
        run("unshare", "--mount", "debootstrap", *options, "bookworm", folder, debian.mirror())
        for path in [*folder.glob("var/cache/apt/**/*.deb"), *folder.glob("var/lib/apt/lists/*_*")]:
            path.unlink()

    return cache.folder("images/bookworm-" + hashlib.sha256(_PACKAGES.encode()).hexdigest()[:8], build)


def write_settings(layer: Path, public_key: str) -> None:
    for name, text in {**_FILES, "etc/ssh/authorized_keys": public_key}.items():
        (layer / name).parent.mkdir(parents=True, exist_ok=True)
        (layer / name).write_text(text)
    for name in ("etc/systemd/system", f"home/{USER}"):
        (layer / name).mkdir(parents=True)
    for unit in _MASKED:
        (layer / "etc/systemd/system" / unit).symlink_to("/dev/null")
    run("chmod", "-R", "u=rwX,go=rX", layer)
    os.chown(layer / "home" / USER, _USER_ID, _USER_ID)
    for name, line in _ACCOUNT.items():
        shutil.copy(base() / name, layer / name)
        with (layer / name).open("a") as file:
            file.write(line)
