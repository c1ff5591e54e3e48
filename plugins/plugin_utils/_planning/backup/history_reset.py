"""The step that records that an earlier history is given up, so that `status` and `latest` skip its backups."""

from __future__ import annotations

import posixpath

from ..._analysis.backups.histories import known_backups, other_histories
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.hosts.placement import Placement
from ..core.steps import Draft
from .backup_search import Search, search_repository


def accept_history_reset(draft: Draft, placement: Placement) -> None:
    """The variable names a backup, so a value that stays in the inventory does not accept a later reset."""
    world = draft.world
    names = [posixpath.basename(word) for word in world.options.accept_history_reset]
    new = [name for name in names if name not in draft.record.accepted_resets]
    if not new:
        return
    ended = [backup.name for backup in other_histories(placement, known_backups(world))]
    search = Search()
    if not set(new) <= set(ended):
        # The refusal of `latest` may have named a backup that only the repository has.
        search_repository(search, world)
        known = {backup.name: backup for backup in (*known_backups(world), *search.backups)}
        for backups in (search.backups, known.values()):
            ended += [backup.name for backup in other_histories(placement, backups) if backup.name not in ended]
    unknown = [name for name in new if name not in ended]
    if unknown:
        fix = f"Give {listed(ended)}." if ended else "There is none, so take the variable out."
        raise Refusal(
            f"{world.options.group}: etcd_accept_history_reset names {listed(unknown)}, which is not the newest "
            f"backup of an earlier history. {fix}",
            *search.failures,
            code=RefusalCode.BAD_INPUT,
        )
    draft.change_record(accepted_resets=(*draft.record.accepted_resets, *new))
    work = [(placed.host, draft.recording(placed.host)) for placed in placement.members]
    draft.add("Note on {hosts} that the earlier history is given up. Its backups stay", work)
