"""The step that closes the members' files to the other users of their hosts."""

from __future__ import annotations

from ....module_utils._model.backups.backups import Schedule
from ....module_utils._model.operations.private_files import CloseOpenFiles
from ..._analysis.hosts.placement import Placement
from .steps import Draft


def close_open_files(draft: Draft, placement: Placement) -> None:
    """It needs etcd_fix_permissions, as a client on the same host may depend on reading a key."""
    if not draft.world.options.fix_permissions:
        return
    work = []
    paths: list[str] = []
    for placed in placement.members:
        host = placed.host
        if not host.node.open_files:
            continue
        folder = host.options.backup_dir or (host.node.backups.schedule or Schedule()).folder
        work.append((host, [CloseOpenFiles(folder)]))
        paths += (f"{host.name}: {file.path}" for file in host.node.open_files)
    draft.add("Close etcd's files on {hosts} to other users", work, details=paths)
