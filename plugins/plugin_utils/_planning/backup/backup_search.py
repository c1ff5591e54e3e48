"""Where a restore and a drill look for backups: in the repository, and in the hosts' folders."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

from ....module_utils._model.backups.backups import NONE, Backup, RepositoryListing, is_local
from ....module_utils._model.operations.backup import InstallRestic
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.world import Host, NeedListing, World
from ..core.steps import Draft, Plan


@dataclass(frozen=True)
class FoundBackup:
    backup: Backup
    # The host that has to read the backup. It is empty if every host can.
    holder: str
    # It is empty for a backup in a folder.
    repository: str

    @property
    def place(self) -> str:
        if not self.repository:
            return f"on {self.holder}"
        return f"in {self.repository} on {self.holder}" if is_local(self.repository) else f"in {self.repository}"


@dataclass
class Search:
    """The backups by their names. Of two copies, the one that was found first counts."""

    found: dict[str, FoundBackup] = field(default_factory=dict)
    # A phrase for each place that was searched.
    places: list[str] = field(default_factory=list)
    # A sentence for each place that could not be searched completely.
    failures: list[str] = field(default_factory=list)
    # A repository has snapshots that cannot be read, and one of them may be the newest backup.
    has_unreadable: bool = False

    @property
    def backups(self) -> list[Backup]:
        return [one.backup for one in self.found.values()]

    @property
    def where(self) -> str:
        return " or ".join(self.places)

    def add(self, backups: Iterable[Backup], holder: str, repository: str = "") -> None:
        for backup in backups:
            self.found.setdefault(backup.name, FoundBackup(backup, holder, repository))


def has_given_repository(world: World) -> bool:
    return world.options.backup_repository not in ("", NONE)


def installing_restic(world: World, placement: Placement) -> Plan | None:
    """Plan a round that installs restic on the hosts that must search the repository, if any of them lacks it."""
    draft = Draft(world, placement.cluster)
    listings = ((host, host.node.backups.in_repository) for host in world.seen)
    lacking = [host for host, listing in listings if listing and listing.lacks_restic]
    draft.add("Install restic on {hosts}", [(host, [InstallRestic()]) for host in lacking])
    return draft.plan(more=True) if lacking else None


def search_folders(search: Search, world: World, preferred_host: str = "") -> None:
    for host in _preferred_first(world.seen, preferred_host):
        search.add(host.node.backups.in_folder or (), host.name)
    search.places.append(f"in the backup folders of {listed(host.name for host in world.seen)}")


def search_repository(search: Search, world: World) -> None:
    """Search the repository that the variables name, or else the schedule's."""
    if has_given_repository(world):
        search_given_repository(search, world)
    search_schedules_repository(search, world)


def search_given_repository(search: Search, world: World, preferred_host: str = "") -> None:
    repository = world.options.backup_repository
    hosts = [host for host in world.seen if host.options.backup_repository == repository]
    if not hosts:
        raise Refusal(
            f"{world.options.group}: No reachable host has etcd_backup_repository. Set it for the whole group.",
            code=RefusalCode.BAD_INPUT,
        )
    _search_repository(search, world, repository, _preferred_first(hosts, preferred_host), is_given=True)


def search_schedules_repository(search: Search, world: World, preferred_host: str = "") -> None:
    """A member that has the schedule has the repository's passwords too, so a run needs no variable for them."""
    if world.options.backup_repository:
        return
    schedules = [(host, host.node.backups.schedule) for host in world.seen if host.node.backups.has_credentials]
    newest = max((schedule for dummy, schedule in schedules if schedule), key=lambda one: one.serial, default=None)
    if newest and newest.repository:
        hosts = [host for host, schedule in schedules if schedule == newest]
        _search_repository(search, world, newest.repository, _preferred_first(hosts, preferred_host), is_given=False)


def listings_of(world: World, repository: str, hosts: list[Host]) -> list[tuple[Host, RepositoryListing]]:
    """Have the repository listed. A local folder may differ on each host, so all list it. Otherwise one is enough."""
    if is_local(repository):
        listers = hosts
    else:
        already_asked = [host for host in hosts if host.name in world.listings]
        listers = (already_asked or hosts)[:1]
    unasked = [host.name for host in listers if host.name not in world.listings]
    if unasked:
        raise NeedListing(*unasked)
    return [(host, world.listings[host.name]) for host in listers]


def _search_repository(search: Search, world: World, repository: str, hosts: list[Host], is_given: bool) -> None:
    search.places.append(f"in {repository}")
    for host, listing in listings_of(world, repository, hosts):
        if listing.error or listing.unreadable:
            search.failures.append(f"{host.name}: {listing.error or listing.unreadable}")
        search.has_unreadable |= bool(listing.unreadable)
        if is_local(repository):
            search.add(listing.backups, host.name, repository)
        else:
            search.add(listing.backups, "" if is_given else hosts[0].name, repository)


def _preferred_first(hosts: Iterable[Host], name: str) -> list[Host]:
    return sorted(hosts, key=lambda host: host.name != name)
