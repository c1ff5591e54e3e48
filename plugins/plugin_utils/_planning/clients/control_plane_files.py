"""Getting the control plane's files into a backup, and telling the operator of a restore where they are."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import replace

from ....module_utils._base.masking import MASK
from ....module_utils._model.backups.control_plane_files import FOLDER, SHARED, kept_elsewhere, what_is_lacking
from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.controller import (
    BorrowControlPlaneFiles,
    ExamineTakenSnapshot,
    PassControlPlaneFiles,
)
from ..._analysis.core.wording import duration, listed
from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.world import Host, World
from ..core.steps import Draft
from .apiservers import uses

_TARGET = "/root/etcd-backup"


def with_control_plane_files(
    draft: Draft, placement: Placement, taker: Host, work: Sequence[Operation], *, is_stored: bool
) -> list[Operation]:
    """Extend `work`, which takes a backup on `taker`, by the control plane's files. This may add a step.

    `is_stored` says that the backup goes into a repository.
    """
    if not is_stored:
        return [*work, ExamineTakenSnapshot()]
    source = _source_server(draft, placement, taker)
    if not source:
        return list(work)
    reading = BorrowControlPlaneFiles(source.options.apiserver_config_file)
    # The step only reads, so --limit does not keep it from the host.
    reader = replace(source, off_limits=False)
    draft.add("Read the control plane's keys and CAs from {hosts}", [(reader, [reading])], on_apiserver=True)
    return [PassControlPlaneFiles(), *work]


def _source_server(draft: Draft, placement: Placement, taker: Host) -> Host | None:
    """Choose an API server of this cluster to read the files from, if possible one that runs."""
    servers = draft.world.servers
    usable = [server for server in servers if server.seen and server.apiserver.path and uses(server, placement)]
    if not usable:
        for server in servers:
            if not server.seen:
                draft.warn(
                    f"{server.name}: This API server {server.absence}, so its keys and CAs are not read. The backup "
                    "gets those of an earlier backup, if one has them."
                )
        return None
    return min(usable, key=lambda server: (not server.apiserver.running, server.name != taker.name))


def where_the_files_are(world: World) -> list[str]:
    """Tell the operator of a restore how to get the control plane's files.

    Every restore says this, because reinstalled hosts can look like the old ones.
    """
    backup = world.snapshot.backup
    if not backup:
        return []
    files = backup.control_plane_files
    sentences = [*what_is_lacking(backup.needs, files), *kept_elsewhere(backup.needs)]
    if not files:
        return sentences
    held = []
    if files.encryption_config:
        held.append(f"the encryption configuration {files.encryption_config}")
    if files.signing_key:
        held.append(f"the service account key {files.signing_key}")
    restic = ["restic", "--repo", world.snapshot.repository, "--no-lock", "restore", backup.restic_id[:8]]
    restic_command = shlex.join([*restic, "--include", f"/{FOLDER}", "--target", _TARGET])
    login = "etcd_backup_password in RESTIC_PASSWORD and the variables of etcd_backup_environment"
    if MASK in world.snapshot.repository:
        login += f", put the repository's login in place of {MASK}"
    return [
        f"The backup also holds {listed([*held, 'the CAs'])}, as {files.host} had them "
        f"{duration(world.now - files.read)} ago. A new control plane needs them, and no restore puts them back.",
        f"As root on each new control plane, install restic, export {login}, and run "
        f"`{restic_command} && cp -r {_TARGET}/{SHARED}/. /`.",
        "Do that before `kubeadm init`. If that has run already with new keys, run `kubeadm reset` first.",
        *sentences,
    ]
