"""Hosts whose package manager is dnf, with RPMs that are built from the lab's etcd."""

from __future__ import annotations

from collections.abc import Sequence

from . import programs
from .host import Host
from .shell import in_parallel
from .templating import render

_REPOSITORY = "/srv/rpms"
_BUILD = "/root/rpm"
_SHELL = "Name: shell\nVersion: 1\nRelease: 1\nSummary: -\nLicense: -\nProvides: /bin/sh\n%description\n%files\n"
_SHIPPED_SETTINGS = """\
#[Member]
ETCD_NAME="default"
ETCD_DATA_DIR="/var/lib/etcd/default.etcd"
ETCD_LISTEN_CLIENT_URLS="http://localhost:2379"
#[Clustering]
ETCD_ADVERTISE_CLIENT_URLS="http://localhost:2379"
"""


def convert(hosts: Sequence[Host], program: str = "dnf") -> None:
    """Install `dnf` or `dnf5` as dnf, and take apt away."""
    packages = programs.dnf_packages(program)

    def convert_one(host: Host) -> None:
        host.offer_packages(packages)
        host.run(f"apt-get install --yes --no-install-recommends {program} rpm createrepo-c", timeout=900)
        host.run(f"command -v dnf || ln -s {program} /usr/bin/dnf; rm /usr/bin/apt /usr/bin/apt-*")
        # Debian keeps the database in the caller's home, and has no package that tells the release.
        host.write("/etc/rpm/macros", "%_dbpath /var/lib/rpm\n")
        host.write("/etc/dnf/vars/releasever", "9\n")
        source = f"[lab]\nname=lab\nbaseurl=file://{_REPOSITORY}\ngpgcheck=0\nmetadata_expire=0\n"
        source += "skip_if_unavailable=0\n"
        host.write("/etc/yum.repos.d/lab.repo", source)
        # The scripts of an RPM need a shell that rpm knows of.
        _build(host, _SHELL)

    in_parallel(convert_one, hosts)


def offer(hosts: Sequence[Host], version: str) -> None:
    """Let dnf see this etcd version too."""
    source = programs.on_host(programs.etcd(version))
    spec = render("etcd.spec", version=programs.etcd_version(version), programs=source, folder=_BUILD)

    def offer_one(host: Host) -> None:
        host.write(f"{_BUILD}/etcd.service", render("rpm.service", version=version))
        host.write(f"{_BUILD}/etcd.conf", _SHIPPED_SETTINGS)
        _build(host, spec)

    in_parallel(offer_one, hosts)


def _build(host: Host, spec: str) -> None:
    host.write(f"{_BUILD}/lab.spec", spec)
    host.run(["rpmbuild", "-bb", f"--define=_topdir {_BUILD}", f"--define=_rpmdir {_REPOSITORY}", f"{_BUILD}/lab.spec"])
    host.run(["createrepo_c", _REPOSITORY])
