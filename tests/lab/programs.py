"""Real etcd and Kubernetes programs. They need no lab and no root, and hosts see them under /opt/lab."""

from __future__ import annotations

import hashlib
import os
import shutil
import tarfile
import tempfile
import urllib.request
from functools import cache as remembered
from pathlib import Path

from . import cache, debian, image
from .shell import LabError, run

MOUNT_POINT = "/opt/lab"
# What a test gets unless it asks for a version.
DEFAULT = os.environ.get("QUORATE_ETCD") or "3.5"
ETCD_VERSIONS = ("3.3", "3.4", "3.5.16", "3.5")
# Suites move on, so the first one that still has the version serves.
DEBIAN_SUITES = {"3.4": ("bookworm",), "3.5.16": ("trixie",), "3.5": ("sid", "forky", "trixie")}
RESTIC_SUITES = {"0.14": "bookworm", "newest": "sid"}
ETCD_3_3 = "3.3.15"
KUBERNETES = "1.34.3"
_AS = "-as-"
_KUBERNETES_PROGRAMS = ("kube-apiserver", "kubelet", "kubeadm", "kubectl")


def root() -> Path:
    return cache.root() / "programs"


def on_host(path: Path) -> str:
    """Where hosts see a path that a function of this module returned."""
    return f"{MOUNT_POINT}/{path.relative_to(root())}"


def etcd(version: str = DEFAULT) -> Path:
    """A folder with etcd, etcdctl and, from 3.5, etcdutl."""

    def build(folder: Path) -> None:
        if _copy_from_user(f"etcd-{version}", folder):
            return
        real, _, label = version.partition(_AS)
        if label:
            _relabel(real, label, folder)
        elif version in DEBIAN_SUITES:
            debian.extract_programs(sorted(etcd_packages(version).glob("*.deb")), folder)
        elif version != "3.3":
            raise LabError(f"The lab has etcd {', '.join(ETCD_VERSIONS)}. For {version}, set QUORATE_PROGRAMS.")
        elif shutil.which("micromamba"):
            _copy_from_conda([f"etcd={ETCD_3_3}"], ("etcd", "etcdctl"), folder)
        else:
            _download_etcd(ETCD_3_3, folder)

    return cache.folder(f"programs/etcd-{version}", build)


def release(wanted: str) -> str:
    """The lab's name for an etcd that calls itself this release.

    Unless QUORATE_PROGRAMS has it, that is the lab's etcd of the same minor, with another number written into it.
    """
    return wanted if _supplied(f"etcd-{wanted}") else f"{wanted.rpartition('.')[0]}{_AS}{wanted}"


def _relabel(version: str, label: str, folder: Path) -> None:
    own = etcd_version(version)
    if len(own) != len(label):
        raise LabError(f"etcd {own} cannot stand in for {label}. Put etcd-{label} into QUORATE_PROGRAMS.")
    for program in etcd(version).iterdir():
        (folder / program.name).write_bytes(program.read_bytes().replace(own.encode(), label.encode()))
        (folder / program.name).chmod(0o755)


@remembered
def etcd_version(version: str = DEFAULT) -> str:
    """The full version, such as 3.5.30, as the program itself gives it."""
    return run(etcd(version) / "etcd", "--version").stdout.splitlines()[0].split()[-1]


def has_packages(version: str | None) -> bool:
    return version not in (None, "3.3")


def etcd_packages(version: str = DEFAULT) -> Path:
    """An apt repository with Debian's etcd-server and etcd-client. A version that Debian lacks is put into them."""
    if not has_packages(version):
        raise LabError(f"The lab has no packages of etcd {version}")

    def build(folder: Path) -> None:
        if version not in DEBIAN_SUITES:
            for package in etcd_packages("3.5").glob("*.deb"):
                debian.repack(package, etcd(version), f"{etcd_version(version)}-1", folder)
            debian.write_index(folder)
            return
        for suite in DEBIAN_SUITES[version]:
            server, client = debian.download(suite, ["etcd-server", "etcd-client"], folder)
            if debian.version(server).startswith((f"{version}.", f"{version}-", f"{version}+")):
                debian.backport(server)
                debian.write_index(folder)
                return
            server.unlink()
            client.unlink()
        raise LabError(f"etcd {version} is no longer in Debian {' or '.join(DEBIAN_SUITES[version])}")

    return cache.folder(f"programs/apt-{version}", build)


def etcd_archive(version: str = DEFAULT) -> tuple[Path, str]:
    """An archive laid out as the official release, and its SHA-256."""
    name = f"etcd-v{etcd_version(version)}-linux-amd64"

    def build(folder: Path) -> None:
        with tarfile.open(folder / f"{name}.tar.gz", "w:gz", compresslevel=1) as archive:
            archive.add(etcd(version), name)

    path = cache.folder(f"programs/archive-{version}", build) / f"{name}.tar.gz"
    return path, hashlib.sha256(path.read_bytes()).hexdigest()


def kubernetes() -> Path:
    """A folder with kube-apiserver, kubelet, kubeadm and kubectl."""
    return _of_kubernetes("kubernetes", ("server", "node", "client"), _KUBERNETES_PROGRAMS)


def kubernetes_controllers() -> Path:
    """A folder with kube-controller-manager and kube-scheduler."""
    return _of_kubernetes("kubernetes-controllers", ("server",), ("kube-controller-manager", "kube-scheduler"))


def _of_kubernetes(folder_name: str, packages: tuple[str, ...], names: tuple[str, ...]) -> Path:
    def build(folder: Path) -> None:
        if _copy_from_user(folder_name, folder):
            return
        if shutil.which("micromamba"):
            _copy_from_conda([f"kubernetes-{part}={KUBERNETES}" for part in packages], names, folder)
            return
        for name in names:
            _download(f"https://dl.k8s.io/release/v{KUBERNETES}/bin/linux/amd64/{name}", folder / name)
            (folder / name).chmod(0o755)

    return cache.folder(f"programs/{folder_name}", build)


def container_runtime() -> Path:
    """A folder with containerd, ctr, runc and a static busybox."""

    def build(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            packages = debian.download("bookworm", ["containerd", "runc", "busybox-static"], Path(scratch))
            debian.extract_programs(packages, folder)

    return cache.folder("programs/containers", build)


def restic_packages(version: str = "0.14") -> Path:
    """An apt repository with restic. `"0.14"` is Debian 12's, and `"newest"` is Debian unstable's."""

    def build(folder: Path) -> None:
        debian.download(RESTIC_SUITES[version], ["restic"], folder)
        debian.write_index(folder)

    return cache.folder(f"programs/apt-restic-{version}", build)


def restic(version: str = "0.14") -> Path:
    """The same restic, as a program."""
    packages = sorted(restic_packages(version).glob("*.deb"))
    folder = cache.folder(f"programs/restic-{version}", lambda folder: debian.extract_programs(packages, folder))
    return folder / "restic"


def dnf_packages(program: str) -> Path:
    """An apt repository with `dnf` or `dnf5`, rpm and createrepo-c, and what they need beyond a host's packages."""

    def build(folder: Path) -> None:
        suite = {"dnf": "bookworm", "dnf5": "sid"}[program]
        debian.download(suite, [program, "rpm", "createrepo-c"], folder, needed_on=image.base())
        debian.write_index(folder)

    return cache.folder(f"programs/apt-{program}", build)


def uutils() -> Path:
    """The one program that holds all of uutils' coreutils, and acts by the name under which it is called."""

    def build(folder: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            (package,) = debian.download("bookworm", ["rust-coreutils"], Path(scratch))
            run("dpkg-deb", "--extract", package, scratch)
            shutil.copy(f"{scratch}/usr/bin/coreutils", folder)

    return cache.folder("programs/uutils", build) / "coreutils"


def old_openssl() -> Path:
    """OpenSSL 1.0.2. The program finds its libraries beside it."""

    def build(folder: Path) -> None:
        if not _copy_from_user("openssl-1.0.2", folder):
            _conda(["openssl=1.0.2"], folder / "scratch")
            for name in ("bin", "lib"):
                shutil.copytree(folder / "scratch/env" / name, folder / name)
            shutil.rmtree(folder / "scratch")

    return cache.folder("programs/openssl-1.0.2", build) / "bin/openssl"


def minio() -> Path:
    """MinIO, an S3 server."""

    def build(folder: Path) -> None:
        if _copy_from_user("minio", folder):
            return
        if not shutil.which("micromamba"):
            raise LabError("MinIO comes from conda-forge. Install micromamba, or set QUORATE_PROGRAMS.")
        _copy_from_conda(["minio-server"], ("minio",), folder)

    return cache.folder("programs/minio", build) / "minio"


def _supplied(name: str) -> Path | None:
    folder = os.environ.get("QUORATE_PROGRAMS")
    return Path(folder, name) if folder and Path(folder, name).is_dir() else None


def _copy_from_user(name: str, folder: Path) -> bool:
    supplied = _supplied(name)
    if not supplied:
        return False
    shutil.copytree(supplied, folder, dirs_exist_ok=True)
    run("chmod", "-R", "a+rX", folder)
    return True


def _copy_from_conda(packages: list[str], names: tuple[str, ...], folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        _conda(packages, Path(scratch))
        for name in names:
            shutil.copyfile(f"{scratch}/env/bin/{name}", folder / name)
            (folder / name).chmod(0o755)


def _conda(packages: list[str], scratch: Path) -> None:
    places = ["--root-prefix", scratch / "root", "--prefix", scratch / "env"]
    run("micromamba", "create", "--yes", "--no-deps", "--override-channels", "-c", "conda-forge", *places, *packages)


def _download_etcd(version: str, folder: Path) -> None:
    name = f"etcd-v{version}-linux-amd64"
    archive = folder / "release.tar.gz"
    _download(f"https://github.com/etcd-io/etcd/releases/download/v{version}/{name}.tar.gz", archive)
    run("tar", "-xf", archive, "-C", folder, "--strip-components=1", f"{name}/etcd", f"{name}/etcdctl")
    archive.unlink()


def _download(url: str, path: Path) -> None:
    try:
        with urllib.request.urlopen(url, timeout=60) as response, path.open("wb") as file:
            shutil.copyfileobj(response, file)
    except OSError as error:
        raise LabError(f"Cannot download {url}: {error}. Install micromamba, or set QUORATE_PROGRAMS.") from error
