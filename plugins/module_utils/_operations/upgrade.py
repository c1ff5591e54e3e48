"""Giving a live member another version of etcd."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial

from .._base.errors import QuorateError
from .._base.files import FileEdit
from .._base.outcome import Outcome, did
from .._etcd_api import downgrade
from .._member.config.edit import apply_edits, plan_edits, revert_edits
from .._member.data.datadir import find_data
from .._member.host.software import read_software, version_of
from .._member.install import archive, package_override, packages
from .._member.service.local_member import peer_urls_of
from .._member.service.shared_program import check_sharers
from .._member.service.takeover import check_takeover
from .._member.service.v2_store import v2_checker, v2_content
from .._model.operations.upgrade import (
    AwaitEndOfDowngrade,
    AwaitOlderStorage,
    CancelDowngrade,
    CheckV2Store,
    EnableDowngrade,
    FetchEtcd,
    UpgradeMember,
)
from .._model.releases import NO_V2_STORE
from .._model.setup import Setup
from .._model.versions import matches, minor
from .._runtime.systemd import reload_units
from .restart import restart_with_rollback, with_trial_rollback
from .step.context import Context
from .step.table import handles


@handles(CheckV2Store)
def check_v2_store(context: Context, operation: CheckV2Store) -> Outcome:
    setup = context.local.setup()
    software = read_software(setup)
    folder = os.path.dirname(os.path.realpath(setup.binary))
    checker = v2_checker(folder)
    if not checker and minor(software.version) >= NO_V2_STORE:
        warning = f"etcd {software.version} is installed already, and its etcdutl cannot check the v2 store."
        return Outcome(warnings=(warning,))
    if not checker:
        raise QuorateError(
            f"Before etcd 3.6, `etcdutl check v2store` must pass, and this host has no etcdutl that can run it. Put "
            f"the etcdutl of etcd {software.version} into {folder}, and run again."
        )
    found = v2_content(checker, find_data(setup, context.local.data_dir))
    if found:
        raise QuorateError(f"`etcdutl check v2store` has {found}, and etcd 3.6 would exit on that. {operation.fix}")
    return Outcome()


@handles(FetchEtcd)
def fetch_etcd(context: Context, operation: FetchEtcd) -> Outcome:
    setup = context.local.setup()
    data = find_data(setup, context.local.data_dir)
    version = operation.version
    binary = os.path.realpath(setup.binary)
    installed = version_of(binary)
    if matches(installed, version):
        return check_takeover(setup, data, binary, operation)
    packaged = packages.owns(binary)
    folder = package_override.folder_for(setup.service) if packaged else os.path.dirname(binary)
    offered = packages.offering(version, certain=True) if packaged and not operation.source else ""
    if offered:
        # An archive that an earlier run has staged would be installed in place of the package.
        archive.discard(folder)
        packages.install(offered, download_only=True)
        with packages.unpacked_etcd(offered, archive.FOLDER) as program:
            shared = check_sharers(setup, program, packages.upstream(offered))
            checked = check_takeover(setup, data, program, operation)
            return did(f"Fetched the etcd package {offered}.") + checked + shared
    if packaged:
        package_override.require_possible(setup)
    staged = _stage(setup, operation, folder)
    try:
        program = archive.staged_path(folder)
        # A member that leaves its package gets a program of its own.
        shared = Outcome() if packaged else check_sharers(setup, program, staged)
        return did(f"Fetched etcd {staged}.") + check_takeover(setup, data, program, operation) + shared
    except QuorateError:
        archive.discard(folder)
        raise


def _stage(setup: Setup, operation: FetchEtcd, folder: str) -> str:
    """The way back to the very release that this host has had needs no download."""
    kept = [archive.previous_programs(os.path.realpath(setup.binary))]
    packaged = package_override.packaged_program(setup.service)
    if packaged:
        kept.append(archive.places(packaged))
    if not operation.source:
        for programs in kept:
            if version_of(programs["etcd"]) == operation.version:
                archive.stage_copies(programs, folder)
                return operation.version
    return archive.stage(operation.source, operation.checksum, operation.version, folder)


@handles(UpgradeMember)
def upgrade_member(context: Context, operation: UpgradeMember) -> Outcome:
    setup = context.local.setup()
    outcome = Outcome()
    rollback: Callable[[], object] | None = None
    # An edit that is not possible fails here, while the old program is still in place.
    plan_edits(setup, operation.settings)
    if not matches(version_of(setup.binary), operation.version):
        outcome, rollback = _put_in_place(setup, operation.version)
        setup = context.local.setup()
    edits = plan_edits(setup, operation.settings)
    apply_edits(setup, edits)
    if rollback and edits:
        rollback = partial(_roll_back_both, setup, edits, rollback)
    full_rollback = with_trial_rollback(context, setup, operation.member_id, rollback)
    restart_with_rollback(
        context, setup, operation.member_id, operation.allow_downtime, full_rollback, is_final=operation.is_final
    )
    return outcome + did(f"It runs etcd {version_of(setup.binary)}.")


def _roll_back_both(setup: Setup, edits: Sequence[FileEdit], roll_back_program: Callable[[], object]) -> None:
    revert_edits(setup, edits)
    roll_back_program()


def _put_in_place(setup: Setup, version: str) -> tuple[Outcome, Callable[[], object] | None]:
    """Install the fetched version. Return the outcome, and the function that rolls it back if there is one."""
    binary = os.path.realpath(setup.binary)
    if not packages.owns(binary):
        archive.swap_in(binary)
        return Outcome(), partial(archive.restore_previous, binary)
    folder = package_override.folder_for(setup.service)
    if archive.is_staged(folder):
        program = f"{folder}/etcd"
        note = f"{package_override.leave_package(setup, program)} now runs {program} in place of the package's etcd."
        return did(note), partial(package_override.return_to_package, setup.service, program)
    offered, old_package = packages.each_offering(version, version_of(binary))
    if not offered:
        raise QuorateError(f"No package offers etcd {version} any more. Run again.")
    _install_package(offered)
    return Outcome(), partial(_install_package, old_package) if old_package else None


def _install_package(version: str) -> None:
    packages.install(version)
    reload_units()


@handles(EnableDowngrade)
def enable_downgrade(context: Context, operation: EnableDowngrade) -> Outcome:
    downgrade.enable(context.connection(), operation.member_id, operation.minor)
    return did(f"The downgrade to etcd {operation.minor} is enabled.")


@handles(AwaitOlderStorage)
def await_older_storage(context: Context, operation: AwaitOlderStorage) -> Outcome:
    downgrade.await_storage_version(context.connection(), operation.member_id, operation.minor, context.wait)
    return Outcome()


@handles(CancelDowngrade)
def cancel_downgrade(context: Context, operation: CancelDowngrade) -> Outcome:
    downgrade.cancel(context.connection(), operation.member_id)
    return did("etcd has cancelled the downgrade.")


@handles(AwaitEndOfDowngrade)
def await_end_of_downgrade(context: Context, operation: AwaitEndOfDowngrade) -> Outcome:
    setup = context.local.setup()
    if downgrade.ends_soon(context.local.peer_connection(setup), peer_urls_of(setup)):
        return Outcome()
    warning = (
        "All members run the older etcd, and the leader has not yet ended the downgrade. No member can join until it "
        "has. It does so at the interval of etcd's setting downgrade-check-time, which must not be 0."
    )
    return Outcome(warnings=(warning,))
