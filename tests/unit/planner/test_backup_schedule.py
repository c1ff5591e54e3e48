"""Which hosts get the backup schedule, whose turn it is, and when `status` calls it stale."""

from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.backups import (
    Backup,
    RepositoryListing,
    ScheduledRun,
    order_of_turns,
)
from ansible_collections.quorate.etcd.plugins.module_utils._model.members.cluster import Cluster, Member
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.catalog import make_plan
from support.simulation import building as b
from support.simulation import observation
from support.simulation.building import build, inject_faults
from support.simulation.diagnosis import diagnose
from support.simulation.hosts import NOW
from support.simulation.operations import Operations
from support.simulation.playbook import consult, killed_anywhere, play

OFF_SITE = {"etcd_backup_repository": "s3:https://store.test/etcd", "etcd_backup_password": "secret"}
DAILY = {**OFF_SITE, "etcd_backup_schedule": "daily", "etcd_backup_keep": 30}


def scheduled(members=3, variables=DAILY, **options):
    simulated = build(members, **options)
    spare = simulated.machines[members:]
    del simulated.machines[members:]
    assert play(simulated, "backup", **variables).end == "done"
    simulated.machines += spare
    return simulated


def schedules(simulated):
    """The one schedule of the hosts whose timers run, and their names."""
    timed = [machine for machine in simulated.machines if machine.backups.timer_runs]
    (schedule,) = {machine.backups.schedule for machine in timed}
    return schedule, tuple(machine.name for machine in timed)


def stale(simulated):
    return [(one.host, one.cause) for one in diagnose(simulated).findings if one.code == "backup-stale"]


def test_a_new_cluster_gets_the_schedule_wherever_the_run_is_killed():
    for world in killed_anywhere(build(0, empty=3), "cluster", etcd_bootstrap_size=3, etcd_tls="disabled", **DAILY):
        schedule, names = schedules(world)
        assert schedule.takers == names == ("node1", "node2", "node3")


def test_a_joiner_inherits_it_wherever_the_run_is_killed():
    for world in killed_anywhere(scheduled(1, empty=2), "cluster"):
        schedule, names = schedules(world)
        assert (schedule.keep, schedule.takers, len(names)) == (30, names, 3)
        assert play(world, "cluster").titles == []


def test_a_removed_member_loses_it_wherever_the_run_is_killed():
    for world in killed_anywhere(scheduled(), "remove", named=["node1"], etcd_remove="node1"):
        schedule, names = schedules(world)
        assert schedule.takers == names == ("node2", "node3")


def test_a_reinstalled_member_gets_it_back():
    simulated = inject_faults(scheduled(), node1=b.reinstall)
    simulated["node1"].backups = build(1)["node1"].backups
    play(simulated, "replace", named=["node1"], etcd_replace="node1")
    assert schedules(simulated)[1] == ("node1", "node2", "node3")


def test_a_joiner_does_not_bring_another_clusters_schedule():
    simulated = build(1, empty=2)
    simulated["node3"].backups = scheduled()["node3"].backups
    play(simulated, "cluster")
    assert [machine.backups.schedule for machine in simulated.machines] == [None] * 3


def test_without_the_calendar_no_variable_changes_the_schedule():
    simulated = scheduled()
    before = schedules(simulated)
    assert len(play(simulated, "backup", etcd_backup_keep=1, etcd_backup_dir="/mnt").titles) == 1
    assert schedules(simulated) == before
    play(simulated, "cluster", etcd_backup_schedule="hourly")
    assert schedules(simulated)[0] == replace(before[0], calendar="hourly", serial=before[0].serial + 1)


@pytest.mark.parametrize(
    ("variables", "is_stored"),
    [({}, True), ({"etcd_backup_repository": "none"}, False), ({"etcd_backup_schedule": "none"}, False)],
)
def test_a_manual_backup_goes_where_the_scheduled_ones_go(variables, is_stored):
    assert ("store it in s3:https://store.test" in play(scheduled(), "backup", **variables).titles[0]) == is_stored


@pytest.mark.parametrize("calendar", ["hourly", "none"])
def test_a_member_that_was_away_does_not_bring_the_old_schedule_back(calendar):
    simulated = inject_faults(scheduled(), node1=b.cut_ssh)
    assert "does not reach this host" in play(simulated, "backup", etcd_backup_schedule=calendar).undone[0]
    simulated["node1"].ssh = True
    assert stale(simulated) == [("node1", "This member has missed a change of the backup schedule.")]
    play(simulated, "backup")
    assert {machine.backups.schedule.calendar for machine in simulated.machines} == {calendar.replace("none", "")}
    assert stale(simulated) == []


def test_the_only_holder_of_the_ca_key_takes_the_backups():
    simulated = build(3, tls=True)
    for name in ("node1", "node2"):
        del simulated[name].keys[f"{b.PKI}/ca.key"]
    assert play(simulated, "backup", **DAILY).titles[0].startswith("Take a snapshot on node3")
    assert schedules(simulated)[0].takers == ("node3", "node1", "node2")


def test_lost_passwords_fail_the_run_with_advice_that_works():
    simulated = scheduled(1)
    simulated["node1"].backups = replace(simulated["node1"].backups, has_credentials=False, timer_runs=False)
    assert "No reachable member has the password" in play(simulated, "cluster").undone[0]
    assert any(title.startswith("Set the backup") for title in play(simulated, "backup", **OFF_SITE).titles)


@pytest.mark.parametrize(
    ("states", "order"),
    [("hhh", "abc"), ("dhh", "bc"), ("shh", "bc"), ("dds", "c"), ("ddd", ""), ("dsh", "c")],
)
def test_the_healthy_members_take_turns(states, order):
    """A member is healthy, sick or down."""
    members = (
        Member(name, name, (), (), healthy=state == "h", reachable=state != "d")
        for name, state in zip("abc", states, strict=True)
    )
    schedule = replace(schedules(scheduled(1))[0], takers=("a", "b", "c"))
    assert order_of_turns(schedule, Cluster("c1", tuple(members))) == tuple(order)


TOOK = ScheduledRun(NOW - 100, NOW + 100)
SAW_IT = replace(TOOK, left_to="node1", is_confirmed=True)
LEFT_IT = replace(TOOK, left_to="node1")
FAILED = replace(TOOK, error="The disk is full.")
JUST_DUE = ScheduledRun(NOW - 9000, NOW - 30)
OVERDUE = ScheduledRun(NOW - 9000, NOW - 600)


def after_runs(*runs):
    """A cluster whose timers have last run like this, and that has a backup which was just taken by hand."""
    simulated = scheduled(len(runs), variables={"etcd_backup_schedule": "daily"})
    simulated["node1"].folder = (Backup("by hand", "c1", NOW),)
    for machine, run in zip(simulated.machines, runs, strict=True):
        machine.backups = replace(machine.backups, last_run=run)
    return simulated


def severities(simulated):
    return {one.host: one.severity for one in diagnose(simulated).findings if one.code == "backup-stale"}


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ((TOOK, SAW_IT, SAW_IT), {}),
        ((JUST_DUE,), {}),
        ((OVERDUE,), {"node1": "error"}),
        ((FAILED,), {"node1": "error"}),
        ((FAILED, TOOK, SAW_IT), {"node1": "warning"}),
        ((OVERDUE, TOOK, SAW_IT), {"node1": "warning"}),
        ((FAILED, LEFT_IT, LEFT_IT), {"node1": "error"}),
        ((FAILED, FAILED, FAILED), {"node1": "error", "node2": "warning", "node3": "warning"}),
    ],
    ids=["kept", "just due", "overdue", "failed", "taken over", "slept", "left in vain", "all failed"],
)
def test_a_missed_backup_is_an_error_that_only_a_scheduled_one_clears(runs, expected):
    simulated = after_runs(*runs)
    assert severities(simulated) == expected
    titles = play(simulated, "backup").titles
    assert any(title.startswith("Run the scheduled backup") for title in titles) == bool(expected)
    assert severities(simulated) == {}


def test_a_backup_that_is_under_way_is_not_missed():
    simulated = after_runs(OVERDUE)
    simulated["node1"].backups = replace(simulated["node1"].backups, is_backing_up=True)
    assert severities(simulated) == {}


@pytest.mark.parametrize(
    ("fault", "severity"),
    [({"timer_runs": False}, "error"), ({"login_is_rejected": True}, "error"), ({"program": "older"}, "warning")],
)
def test_a_timer_that_will_not_work_is_named_before_its_time_and_repaired(fault, severity):
    simulated = after_runs(TOOK)
    simulated["node1"].backups = replace(simulated["node1"].backups, **fault)
    assert severities(simulated) == {"node1": severity}
    play(simulated, "backup")
    assert severities(simulated) == {}


def test_a_cluster_with_no_backup_of_its_own_is_told_so():
    def codes(simulated):
        return [finding.code for finding in diagnose(simulated, with_all=True, etcd_tls="disabled").findings]

    simulated = build(3)
    simulated["node2"].folder = (Backup("another cluster's", "c2", NOW), Backup("doubtful", "c1", NOW, False))
    assert codes(simulated) == ["no-backup"]
    simulated["node3"].folder = (Backup("good", "c1", NOW),)
    assert codes(simulated) == []
    assert codes(scheduled()) == []


NO_NUMBER = {**OFF_SITE, "etcd_backup_schedule": "daily"}


def holding(count):
    return RepositoryListing(
        displaceable=tuple(f"etcd-c1-202601{day:02}T000000.000000Z.db" for day in range(1, count + 1))
    )


@pytest.mark.parametrize("job", ["backup", "cluster"])
@pytest.mark.parametrize(
    ("listing", "said"),
    [
        (holding(7), ""),
        (RepositoryListing(error="It does not exist.", is_missing=True), ""),
        (holding(8), "There are 8 backups of this cluster in s3:"),
        (RepositoryListing(error="It cannot be reached."), "It cannot be reached."),
        (RepositoryListing(unreadable="It is damaged."), "It is damaged."),
    ],
    ids=["few", "missing", "many", "down", "damaged"],
)
def test_a_new_schedule_without_a_number_deletes_nothing_from_the_repository(monkeypatch, job, listing, said):
    monkeypatch.setattr(observation, "_listing", lambda *_: listing)
    result = play(build(3), job, **NO_NUMBER)
    assert result.end == ("refused" if said else "done")
    if said:
        assert (said in result.message, "etcd_backup_keep" in result.message, result.titles) == (True, True, [])
    assert play(build(3), job, **DAILY).end == "done"


def test_each_member_counts_the_backups_in_its_own_local_repository(monkeypatch):
    monkeypatch.setattr(observation, "_listing", lambda _, machine: holding(20 if machine.name == "node3" else 0))
    result = play(build(3), "cluster", **{**NO_NUMBER, "etcd_backup_repository": "/srv/restic"})
    assert result.message.startswith("node3: There are 20 backups")


@pytest.mark.parametrize(("job", "members"), [("backup", 3), ("cluster", 3), ("cluster", 0)])
@pytest.mark.parametrize(("count", "end"), [(0, "done"), (20, "refused")])
def test_the_first_run_installs_restic_and_then_counts(monkeypatch, job, members, count, end):
    installed = set()

    def listing(_, machine):
        return holding(count) if machine.name in installed else RepositoryListing(lacks_restic=True)

    monkeypatch.setattr(observation, "_listing", listing)
    monkeypatch.setattr(Operations, "install_restic", lambda self: installed.add(self.host.name), raising=False)
    simulated = build(members, empty=3 - members)
    result = play(simulated, job, etcd_bootstrap_size=3, etcd_tls="disabled", **NO_NUMBER)
    assert (result.end, installed) == (end, {"node1"})
    assert [machine.backups.timer_runs for machine in simulated.machines] == [end == "done"] * 3
    assert len(simulated.backups) == ((job, end) == ("backup", "done"))


def test_check_mode_shows_the_whole_plan_without_restic(monkeypatch):
    monkeypatch.setattr(observation, "_listing", lambda *_: RepositoryListing(lacks_restic=True))
    plan = consult(make_plan, build(3), "backup", NO_NUMBER, check_mode=True)
    assert plan.steps[-1].title.startswith("Set the backup schedule")
    assert "check mode cannot count the backups" in "".join(plan.warnings)


def test_a_restore_sets_a_new_schedule_without_asking_the_store(monkeypatch):
    monkeypatch.setattr(observation, "_listing", lambda *_: RepositoryListing(error="It cannot be reached."))
    simulated = build(3)
    result = play(simulated, "restore", etcd_restore_from="/backups/etcd.db", etcd_restore_confirm="c1", **NO_NUMBER)
    assert (result.end, schedules(simulated)[0].keep) == ("done", 7)
