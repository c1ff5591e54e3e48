"""One case of the damage suite: damage copies of a cluster's files, salvage them, and judge what is reported."""

import random
from dataclasses import dataclass

from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.snapshots.snapshot_facts import snapshot_facts
from ansible_collections.quorate.etcd.plugins.module_utils._member.data.datadir import read_data
from ansible_collections.quorate.etcd.plugins.module_utils._member.salvage.examine import examine_files
from ansible_collections.quorate.etcd.plugins.module_utils._member.salvage.materials import Materials
from ansible_collections.quorate.etcd.plugins.module_utils._member.salvage.rebuild import rebuild
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.backups import Backup
from ansible_collections.quorate.etcd.plugins.module_utils._storage.bolt import BoltFile
from ansible_collections.quorate.etcd.plugins.module_utils._storage.key_counts import printable
from ansible_collections.quorate.etcd.plugins.module_utils._storage.writes import readable_writes
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.salvage import choice, losses
from lab import programs

from . import harm
from .histories import copy_files

# How a case has ended.
WHOLE = "whole"
EARLIER = "true at an earlier revision"
PARTIAL = "partial, within the reported loss"
NAMED = "with changed keys that the report names"
FLIPPED = "with a changed value that no checksum covers"
NOTHING = "nothing came back"


@dataclass(frozen=True)
class Harm:
    host: str
    which: str
    kind: object
    words: str


@dataclass(frozen=True)
class Salvage:
    rebuilt: object
    snapshot: object
    report: str
    holders: list


def copy_members(history, folder):
    for name, source in history.members.items():
        copy_files(source, folder / name)
    return {name: folder / name for name in history.members}


def damage(history, members, seed):
    """Every member is harmed, as one that is sound would make the case easy. Most get one kind, in one file."""
    dice = random.Random(seed)
    harms = []
    for name, data_dir in members.items():
        for _ in range(dice.choice((1, 1, 1, 2, 2, 3))):
            which = dice.choice((harm.DATABASE,) * 5 + (harm.LOG,) * 4 + (harm.SNAP,))
            files = harm.files_of(data_dir, which)
            if files:
                path = dice.choice((files[-1], dice.choice(files)))
                kind = dice.choice(harm.KINDS)
                harms.append(Harm(name, which, kind, f"{path.name}: {kind(path, dice, history.earlier[name])}"))
    return harms


def salvage(history, members, folder):
    """What the planner and the hosts do, with the logs read in place where a run would copy them."""
    holders = []
    for name, data_dir in members.items():
        data = read_data(str(data_dir))
        backups = ()
        if history.backup and not holders:
            facts = snapshot_facts(str(history.backup))
            backups = (
                Backup(history.backup.name, revision=facts.revision, marks=facts.marks, path=str(history.backup)),
            )
        holders.append(choice.Holder(name, data.member_id, examine_files(data), backups))
    ranked = choice.forecasts(holders)
    results = {}
    while forecast := choice.next_to_try(ranked, results):
        name = forecast.holder.name
        scratch = folder / f"scratch-{name}"
        scratch.mkdir()
        logs = {host: str(members[host] / "member/wal") for host in (name, *forecast.lenders)}
        with Materials(read_data(str(members[name])), logs, forecast.holder.backups, str(scratch)) as materials:
            materials.gather()
            binary = str(programs.etcd(history.version) / "etcd")
            results[name] = rebuild(materials, str(scratch / "result.db"), binary=binary, wait=60)
    best = choice.best_result(ranked, results)
    if not best:
        return Salvage(None, None, str(results), holders)
    rebuilt = results[best.holder.name]
    report = " ".join((*rebuilt.failures, *losses.what_came_back(rebuilt, best.holder, holders)))
    return Salvage(rebuilt, folder / f"scratch-{best.holder.name}/result.db", report, holders)


def keys_in(snapshot):
    keys = {}
    with open(snapshot, "rb") as file:
        for write in readable_writes(BoltFile(file)):
            keys[write.key] = (write.value, write.revision, write.lease) if write.is_put else None
    return {key: state for key, state in keys.items() if state}


def leases_in(snapshot):
    with open(snapshot, "rb") as file:
        return {int.from_bytes(key, "big") for key in BoltFile(file).bucket(b"lease")}


def judge(history, harms, result):
    """Assert that the report is true, and return how the case has ended."""
    outcome = _outcome(history, harms, result) if result.rebuilt else NOTHING
    harmed = {one.which for one in harms} - {harm.SNAP}
    if len(harmed) < 2 and history.log_reaches_back and harmed != {harm.LOG}:
        assert outcome == WHOLE, "the log reaches back, and something is lost"
    if harm.DATABASE not in harmed:
        # The database lags behind the log by the writes of a tenth of a second, which only the log has.
        stored = max(tree.revision for holder in result.holders for tree in holder.files.trees)
        assert outcome in (WHOLE, EARLIER) and result.rebuilt.revision >= stored, "a sound database was not used"
    return outcome


def _outcome(history, harms, result):
    rebuilt, truth = result.rebuilt, history.truth
    keys = keys_in(result.snapshot)
    assert rebuilt.keys == len(keys)
    assert rebuilt.revision == snapshot_facts(str(result.snapshot)).revision
    if keys == truth.keys and rebuilt.revision == truth.revision:
        assert not rebuilt.changed_keys, "a sound key is said to be changed"
        if losses.NOTHING_IS_LOST in result.report:
            assert snapshot_facts(str(result.snapshot)).auth_enabled == history.has_auth
            assert leases_in(result.snapshot) == set(history.leases)
        return WHOLE
    expected = truth.at(rebuilt.revision)
    differing = {key for key in {*keys, *expected} if keys.get(key) != expected.get(key)}
    unexplained = {key for key in differing if not _is_within_the_loss(key, keys.get(key), rebuilt, truth)}
    unexplained -= {name.encode() for name in rebuilt.first_blanked_keys}
    has_named_keys = bool(unexplained) and "probably changed" in result.report
    if has_named_keys:
        unexplained -= _keys_behind(rebuilt.first_changed_keys, keys, truth)
    if unexplained:
        # A value has no checksum, and neither has a key's name.
        can_go_unseen = (harm.flip_bits, harm.zero_pages)
        assert any(one.which == harm.DATABASE and one.kind in can_go_unseen for one in harms), unexplained
        assert "has no checksums" in result.report and losses.NOTHING_IS_LOST not in result.report, unexplained
        return FLIPPED
    claims_every_write = losses.NOTHING_IS_LOST in result.report or "No write is missing" in result.report
    has_every_write = rebuilt.revision == truth.revision and not rebuilt.lost
    if claims_every_write and not has_every_write:
        assert _has_gone_back(history, harms, rebuilt), "the report denies a loss"
        assert losses.UNLESS_PUT_BACK in result.report
    if has_named_keys:
        return NAMED
    assert not differing or "NOT whole" in result.report or "may be damaged" in result.report
    return PARTIAL if differing else EARLIER


def _keys_behind(names, keys, truth):
    """The keys with these printed names, and for a name that the disk has changed, the key that was really written."""
    named = {key for key in keys if printable(key) in names}
    strange = {keys[key][1] for key in named if keys[key][1] not in truth.revisions_of(key)}
    return named | {key for at, key, _ in truth.events if at in strange}


def _is_within_the_loss(key, state, rebuilt, truth):
    """The key's true last write lies in a range that is reported as lost, or the one that has come back does."""
    written = truth.revisions_of(key)
    last = [at for at in written if at <= rebuilt.revision][-1:] + written[-1:]
    if state and rebuilt.doubtful_keys:
        last.append(state[1])
    elif state:
        last += [state[1]] if rebuilt.lost and not rebuilt.lost[-1].last else []
    return any(lost.overlaps(at, at) for lost in rebuilt.lost for at in last)


def _has_gone_back(history, harms, rebuilt):
    """An older log beside a database that shows nothing later looks like a member that has stopped earlier."""
    older_logs = {one.host for one in harms if one.which == harm.LOG and one.kind is harm.put_back_an_older_copy}
    harmed_databases = {one.host for one in harms if one.which == harm.DATABASE}
    for host in older_logs:
        stored = snapshot_facts(str(history.members[host] / "member/snap/db")).revision
        if host in harmed_databases or stored <= rebuilt.revision:
            return True
    return False
