"""Giving a host its etcd program and unit."""

from __future__ import annotations

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from .._base.command import which
from .._base.errors import QuorateError
from .._base.files import write_file
from .._base.outcome import Outcome, did
from .._member.host.software import read_software, version_of
from .._member.install import archive, package_override, packages, unit
from .._model.operations.install import InstallEtcd
from .._model.releases import DEFAULT_RELEASE, LEARNERS, is_old
from .._model.services import VENDOR_FOLDERS
from .._model.setup import Setup
from .._model.versions import matches, minor, parse_version
from .._runtime.systemd import reload_units, set_enabled, show
from .step.context import Context
from .step.table import handles


@handles(InstallEtcd)
def install_etcd(context: Context, operation: InstallEtcd) -> Outcome:
    setup = context.local.setup()
    software = read_software(setup)
    binary = software.binary
    outcome = Outcome()
    if not _can_stay(software.version, operation):
        if operation.method == "none":
            raise QuorateError(
                f"etcd {operation.version} is not installed, and etcd_install is `none`. Install it first."
            )
        archive.refuse_if_in_use(binary, setup.pid)
        binary, outcome = _install(setup, operation)
        setup = context.local.setup()
    _check_fit(version_of(binary) if outcome.changed else software.version, operation.live_version)
    if not setup.unit_file or os.path.realpath(setup.binary) != os.path.realpath(binary):
        if setup.unit_file and not setup.unit_file.startswith(VENDOR_FOLDERS):
            raise QuorateError(f"{setup.unit_file} runs {setup.binary}. Change it to run {binary}, and run again.")
        config_file = setup.config_file if setup.unit_file and not setup.config_is_yaml else operation.config_file
        _create_if_missing(config_file)
        unit.create_user()
        unit.write_unit(setup.service, binary, config_file)
        outcome += did(f"Wrote the unit {setup.service}.")
    return outcome


def _can_stay(installed: str, operation: InstallEtcd) -> bool:
    if not installed or (operation.replaces_old and is_old(installed)):
        return False
    return matches(installed, operation.version)


def _fits(version: str, operation: InstallEtcd) -> bool:
    if operation.version:
        return matches(version, operation.version)
    if operation.avoids_old and is_old(version):
        return False
    if operation.live_version:
        return minor(version) == minor(operation.live_version)
    return minor(version) >= LEARNERS


def _install(setup: Setup, operation: InstallEtcd) -> tuple[str, Outcome]:
    fits = partial(_fits, operation=operation)
    offered = ""
    if operation.method == "package":
        offered = _package(fits, operation.version or operation.live_version or "3.4 or later")
    elif operation.method == "auto" and not operation.source:
        offered = packages.offered(fits)
    if offered:
        had_unit = show("etcd").exists
        packages.install(offered)
        package_override.remove(setup.service)
        if had_unit:
            reload_units()
        else:
            # The package enables its unit, which would create a cluster at the next boot. This reloads systemd too.
            set_enabled("etcd", False)
        return which("etcd", "/usr/bin"), did(f"Installed the etcd package {offered}.")
    replaceable = setup.unit_file and setup.binary and not packages.owns(setup.binary)
    binary = os.path.realpath(setup.binary) if replaceable else f"{archive.FOLDER}/etcd"
    archive.refuse_if_in_use(binary, setup.pid)
    staged = _stage_archive(setup, operation, os.path.dirname(binary))
    try:
        _check_fit(staged, operation.live_version)
        archive.swap_in(binary)
    finally:
        archive.discard(os.path.dirname(binary))
    return binary, did(f"Installed etcd {staged} as {binary}.")


def _stage_archive(setup: Setup, operation: InstallEtcd, folder: str) -> str:
    if operation.source:
        return archive.stage(operation.source, operation.checksum, operation.version, folder)
    releases = (operation.version, operation.live_version, DEFAULT_RELEASE)
    fitting = (release for release in releases if len(parse_version(release)) == 3 and _fits(release, operation))
    wanted = next(fitting, operation.version or operation.live_version)
    try:
        return archive.stage("", operation.checksum, wanted, folder)
    except QuorateError as error:
        raise QuorateError(f"{error}{_hint_to_accept_old_etcd(setup, operation)}") from None


def _hint_to_accept_old_etcd(setup: Setup, operation: InstallEtcd) -> str:
    """Name the alternative, if the archive was needed only because the installed or packaged etcd is old."""
    if not operation.avoids_old:
        return ""
    installed = read_software(setup).version
    if installed:
        return f" Or keep this host's etcd {installed}, which is too old to be safe, with etcd_install=none."
    offered = packages.offered(partial(_fits, operation=replace(operation, avoids_old=False)))
    if offered:
        return f" Or accept the etcd package {offered}, which is too old to be safe, with etcd_install=package."
    return ""


def _package(fits: Callable[[str], bool], wanted: str) -> str:
    offered = packages.offered(fits)
    if not offered:
        listed = ", ".join(dict.fromkeys(packages.versions())) or "none"
        raise QuorateError(
            f"No package offers etcd {wanted} (offered: {listed}). Add a package source that has it, choose another "
            "etcd_version, or set etcd_install=archive."
        )
    return offered


def _check_fit(version: str, live_version: str) -> None:
    if live_version and minor(version) < minor(live_version):
        raise QuorateError(
            f"etcd {version} cannot join a cluster that runs {live_version}. Set etcd_version={live_version}."
        )


def _create_if_missing(config_file: str) -> None:
    if not os.path.exists(config_file):
        write_file(config_file, "", mode=0o644)
