"""The distribution's packages, through apt or dnf."""

from __future__ import annotations

import glob
import os
import re
import shutil
import tarfile
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..._base.command import run, which
from ..._base.errors import QuorateError
from ..._base.files import make_open_folder
from ..._model.versions import matches, parse_version

# With SYSTEMD_OFFLINE, systemctl ignores a package script's start or restart. So an installation cannot start a
# cluster of its own, an upgrade cannot restart a member out of turn, and nothing is left behind if the run dies.
_QUIET = {"SYSTEMD_OFFLINE": "1", "NEEDRESTART_SUSPEND": "1", "DEBIAN_FRONTEND": "noninteractive"}
_APT = ["apt-get", "--quiet", "--yes", "-o", "DPkg::Lock::Timeout=300", "-o", "Dpkg::Options::=--force-confold"]
_SECONDS = 1800


def offered(fits: Callable[[str], bool], *, certain: bool = False) -> str:
    """Return a package version that fits, or "". The package manager's own choice comes first, then the newest."""
    return next((version for version in versions(certain=certain) if fits(upstream(version))), "")


def offering(version: str, *, certain: bool = False) -> str:
    return offered(lambda candidate: matches(candidate, version), certain=certain)


def each_offering(*wanted: str) -> list[str]:
    """Like `offering` for several versions, with one look at the package sources."""
    listed = versions()
    return [next((one for one in listed if matches(upstream(one), version)), "") for version in wanted]


def versions(*, certain: bool = False) -> list[str]:
    """List the versions that the package sources offer.

    apt keeps the lists of a source that is down. If dnf cannot tell, the list is empty, or with `certain` this raises.
    """
    if which("apt-get"):
        run([*_APT, "update"], check=False, timeout=_SECONDS)
        # The policy also lists the installed version, whether or not it could be installed again.
        listed = re.findall(r"\| +(\d\S*) \|.* Packages", run(["apt-cache", "madison", "etcd-server"]).stdout)
        candidate = re.findall(r"Candidate: (\d\S*)", run(["apt-cache", "policy", "etcd-server"]).stdout)
        return sorted(listed, key=lambda version: version not in candidate)
    if which("dnf"):
        query = ["dnf", "--quiet", "repoquery", "--queryformat=%{version}-%{release}\n", "etcd"]
        done = run(query, check=False, timeout=_SECONDS)
        if done.returncode and certain:
            cause = done.stderr.strip()[-500:]
            raise QuorateError(f"dnf cannot tell which etcd it has: {cause} Fix that, or set etcd_archive.")
        return sorted(done.stdout.split(), key=parse_version, reverse=True)
    return []


def upstream(version: str) -> str:
    return version.rpartition(":")[2]


def install(version: str, *, download_only: bool = False) -> None:
    if which("apt-get"):
        _finish_dpkg()
        options = ["--no-install-recommends", "--allow-downgrades"]
        if download_only:
            options.append("--download-only")
        command = [*_APT, "install", *options, f"etcd-server={version}", f"etcd-client={version}"]
    else:
        options = ["--downloadonly"] if download_only else []
        command = ["dnf", "--assumeyes", "install", *options, f"etcd-{version}"]
    try:
        run(command, env=_QUIET, timeout=_SECONDS)
    except QuorateError as error:
        raise QuorateError(f"The etcd package did not install. Fix this and run again: {error}") from None


@contextmanager
def unpacked_etcd(version: str, folder: str) -> Iterator[str]:
    """The package's etcd, for a look at it before the package is installed. `folder` must let programs run."""
    make_open_folder(folder)
    with tempfile.TemporaryDirectory(prefix=".etcd.", dir=folder) as scratch:
        with open(f"{scratch}/files.tar", "wb") as files:
            run(_download(version, scratch), output=files, timeout=_SECONDS)
        with tarfile.open(f"{scratch}/files.tar") as tar, open(f"{scratch}/etcd", "wb") as program:
            entry = next((entry for entry in tar if entry.isfile() and entry.name.endswith("bin/etcd")), None)
            content = tar.extractfile(entry) if entry else None
            if not content:
                raise QuorateError(f"The package {version} holds no etcd. Choose another etcd_version, or an archive.")
            shutil.copyfileobj(content, program)
            os.fchmod(program.fileno(), 0o700)
        yield f"{scratch}/etcd"


def _download(version: str, folder: str) -> list[str]:
    """Returns the command that prints the package's files as a tar archive."""
    if which("apt-get"):
        run([*_APT, "download", f"etcd-server={version}"], cwd=folder, timeout=_SECONDS)
        return ["dpkg-deb", "--fsys-tarfile", *glob.glob(f"{folder}/*.deb")]
    # `download` is a plugin of dnf 4, which a host may lack.
    fetching = ["download"] if which("dnf5") else ["install", "--downloadonly"]
    run(["dnf", "--assumeyes", *fetching, f"--destdir={folder}", f"etcd-{version}"], timeout=_SECONDS)
    return ["sh", "-c", 'rpm2archive - <"$1"', "sh", *glob.glob(f"{folder}/etcd-[0-9]*.rpm")]


def install_tool(package: str) -> None:
    """Install a package in whichever version the distribution offers."""
    if which("apt-get"):
        _finish_dpkg()
        run([*_APT, "update"], check=False, timeout=_SECONDS)
        run([*_APT, "install", "--no-install-recommends", package], env=_QUIET, timeout=_SECONDS)
    else:
        run(["dnf", "--assumeyes", "install", package], env=_QUIET, timeout=_SECONDS)


def _finish_dpkg() -> None:
    if glob.glob("/var/lib/dpkg/updates/*"):
        run(["dpkg", "--force-confold", "--configure", "--pending"], env=_QUIET, timeout=_SECONDS)


def owns(binary: str) -> bool:
    """Whether a package brought this file."""
    path = os.path.realpath(binary)
    queries = (["dpkg-query", "--search", path], ["rpm", "--query", "--file", path])
    return any(which(query[0]) and not run(query, check=False).returncode for query in queries)
