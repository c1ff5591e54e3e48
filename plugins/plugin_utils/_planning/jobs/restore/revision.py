"""The revision at which a restored cluster begins. It must be above any that a client has seen."""

from __future__ import annotations

from .....module_utils._model.backups.backups import REVISION_MARGIN, Backup
from ...._analysis.backups.histories import known_backups
from ...._analysis.hosts.placement import Placement
from ...._analysis.hosts.world import Host, World

# The snapshot's cluster may be gone, also where another one stands on its hosts. Its revision is taken to have grown by
# this many each second.
REVISIONS_PER_SECOND = 10_000


def seen_revision(world: World, placement: Placement) -> int:
    """The revision of the cluster that is replaced, or 0 where no member and no database shows it."""
    databases = (revision for host in world.seen for revision in _stored_revisions(host))
    rebuilt = (result.revision for result in world.rebuilt.values())
    return max((*databases, *rebuilt, *(member.revision for member in placement.cluster.members)), default=0)


def _stored_revisions(host: Host) -> list[int]:
    """A quick look at a damaged database can give any number, so a careful reading counts where there is one."""
    if host.node.files:
        return [tree.revision for tree in host.node.files.trees]
    return [] if host.node.data.disposable else [host.node.backups.database.revision]


def first_revision(world: World, placement: Placement) -> int:
    """A watcher that is ahead of the restored cluster would get no error, and would miss writes."""
    records = (host.node.record.restore_start for host in world.seen)
    highest = max(
        seen_revision(world, placement),
        world.snapshot.revision,
        *(start.revision for start in records if start),
        *(backup.revision for backup in listed_backups(world)),
    )
    age = max(world.now - (world.snapshot.taken or world.now), 0)
    return highest + REVISION_MARGIN + int(age * REVISIONS_PER_SECOND)


def listed_backups(world: World) -> list[Backup]:
    return [*known_backups(world), *(backup for listing in world.listings.values() for backup in listing.backups)]
