"""Seeded sequences of jobs, kills and faults on one simulated cluster."""

import random
from dataclasses import dataclass, replace

from . import building as b
from . import sickness
from .observation import SNAPSHOT
from .playbook import play
from .sickness import HARMFUL_SETTING

_APPLICATION = {
    "etcd_roles": [{"name": "app", "permissions": [{"prefix": "/app/", "access": "readwrite"}]}],
    "etcd_users": [{"name": "app", "password": "of the application", "roles": ["app"]}],
}
# What an operator may run: each name has a job and its extra vars. In them, {host} and {cluster} are filled in.
RUNS = {
    "turn authentication on": ("access", {"etcd_auth_enabled": True}),
    "turn authentication off": ("access", {"etcd_auth_enabled": False}),
    "add a user": ("access", _APPLICATION),
    "point the API servers": ("apiservers", {}),
    "back up": ("backup", {}),
    "schedule backups": ("backup", {"etcd_backup_schedule": "daily", "etcd_backup_keep": 7}),
    "converge": ("cluster", {}),
    "change a setting": ("cluster", {"etcd_settings": {"ETCD_SNAPSHOT_COUNT": "5000"}}),
    "try a harmful setting": ("cluster", {"etcd_settings": dict([HARMFUL_SETTING])}),
    "defragment": ("defrag", {"etcd_defrag_min_percent": 0, "etcd_defrag_min_mib": 0}),
    "begin TLS": ("enable_tls", {}),
    "finish TLS": ("enable_tls", {"etcd_enable_tls_finish": True}),
    "cancel TLS": ("enable_tls", {"etcd_abandon": True}),
    "export": ("export", {"etcd_export_dir": "/export", "etcd_export_allow_used": True}),
    "inspect": ("inspect", {"etcd_inspect_bundle": "/bundle"}),
    "maintain": ("maintain", {"etcd_maintain_reboot": True}),
    "readdress": ("readdress", {}),
    "remove": ("remove", {"etcd_remove": "{host}"}),
    "replace": ("replace", {"etcd_replace": "{host}", "etcd_replace_force": True}),
    "restart": ("restart", {}),
    "restore the snapshot": ("restore", {"etcd_restore_from": SNAPSHOT.path, "etcd_restore_confirm": "{cluster}"}),
    "restore a survivor": ("restore", {"etcd_restore_survivor": "auto", "etcd_restore_confirm": "{cluster}"}),
    "cancel the restore": ("restore", {"etcd_abandon": True}),
    "begin a rotation": ("rotate_ca", {}),
    "finish the rotation": ("rotate_ca", {"etcd_rotate_ca_finish": True}),
    "cancel the rotation": ("rotate_ca", {"etcd_abandon": True}),
    "status": ("status", {}),
    "undelete": ("undelete", {"etcd_undelete_prefix": "/app/", "etcd_undelete_confirm": "5-5-0123abcd"}),
    "upgrade": ("upgrade", {"etcd_version": "3.5.32"}),
    "drill": ("verify_backup", {"etcd_restore_from": SNAPSHOT.path}),
}
FAULTS = {
    "stop": b.stop,
    "power off": b.power_off,
    "power on": b.power_on,
    "reboot": b.reboot,
    "cut SSH": b.cut_ssh,
    "isolate": sickness.isolate,
    "wipe": b.wipe,
    "reinstall": b.reinstall,
    "damage": b.damage,
}
_LOSES_DATA = ("wipe", "reinstall", "damage")
# These runs go on with the work of an earlier one, and are mostly refused without it.
_FOLLOWING = {
    "begin TLS": ("finish TLS", "finish TLS", "cancel TLS"),
    "begin a rotation": ("finish the rotation", "finish the rotation", "cancel the rotation"),
    "restore the snapshot": ("cancel the restore",),
    "restore a survivor": ("cancel the restore",),
}
# These runs change the most, so they are drawn more often.
_FREQUENT = ("converge", "remove", "replace", "try a harmful setting")


@dataclass(frozen=True)
class Shape:
    """The cluster with which a sequence begins."""

    members: int = 3
    empty: int = 0
    servers: int = 0
    tls: bool = False
    auth: bool = False
    stacked: bool = False

    def build(self):
        if self.stacked:
            simulated = b.build_stacked(self.members, auth=self.auth)
        else:
            simulated = b.build(self.members, empty=self.empty, servers=self.servers, tls=self.tls, auth=self.auth)
        simulated.harmful = (HARMFUL_SETTING,)
        # A run may turn authentication on, so the inventory always has the login.
        simulated.variables.update(b.LOGIN)
        if self.members < 3:
            simulated.variables["etcd_allow_downtime"] = True
        b.save_snapshot(simulated)
        return simulated


@dataclass(frozen=True)
class Event:
    # A key of RUNS or of FAULTS.
    name: str
    # The host that a fault strikes, or that a run names.
    host: str = ""
    # The moment at which the run is killed, if it gets that far.
    kill_at: int | None = None
    has_login: bool = True

    def happen(self, simulated):
        """The result of a run, or None for a fault."""
        if self.name in FAULTS:
            self._strike(simulated)
            return None
        job, template = RUNS[self.name]
        variables = {name: self._filled_in(value, simulated) for name, value in template.items()}
        if not self.has_login:
            variables.update(b.NO_LOGIN)
        named = [self.host] if job in ("remove", "replace") else []
        return play(simulated, job, named=named, kill_at=self.kill_at, **variables)

    def _filled_in(self, value, simulated):
        if isinstance(value, str):
            return value.format(host=self.host, cluster=simulated.raft.id)
        return value

    def _strike(self, simulated):
        machine = simulated[self.host]
        if self.name in _LOSES_DATA and not _can_lose_its_data(simulated, machine):
            return
        FAULTS[self.name](simulated, machine)
        simulated.let_time_pass()


@dataclass(frozen=True)
class Sequence:
    shape: Shape
    events: tuple

    def without(self, index):
        return replace(self, events=self.events[:index] + self.events[index + 1 :])


def draw_sequence(seed, *, tls, auth):
    dice = random.Random(f"sequence {seed} {tls} {auth}")
    shape = _draw_shape(dice, tls, auth)
    hosts = [f"node{number}" for number in range(1, shape.members + shape.empty + 1)]
    events = []
    for _ in range(dice.randint(3, 6)):
        if dice.random() < 0.2:
            events.append(Event(dice.choice(list(FAULTS)), dice.choice(hosts)))
        else:
            events.append(_draw_run(dice, shape, hosts, events))
    return Sequence(shape, tuple(events))


def shortest(sequence, fails):
    """Leave events out for as long as `fails` still holds for the rest."""
    for index in range(len(sequence.events)):
        if fails(sequence.without(index)):
            return shortest(sequence.without(index), fails)
    return sequence


def _draw_shape(dice, tls, auth):
    members = dice.choice((1, 3, 3, 3, 3, 3, 5))
    if tls and dice.random() < 0.15:
        return Shape(members, servers=members, tls=True, auth=auth, stacked=True)
    # An API server cannot log in over HTTP.
    servers = 0 if auth and not tls else dice.choice((0, 1, 1, 2))
    return Shape(members, dice.choice((0, 0, 1)), servers, tls, auth)


def _likely_runs(shape, earlier):
    """Drawn evenly, most runs would be refused or have nothing to do."""
    following = []
    for event in earlier:
        following += _FOLLOWING.get(event.name, ())
    later_runs = set().union(*_FOLLOWING.values())
    names = [name for name in RUNS if name not in later_runs and name not in ("begin TLS", "begin a rotation")]
    names += _FREQUENT
    if following:
        return names + following * 6
    return names + ["begin a rotation" if shape.tls else "begin TLS"] * 10


def _draw_run(dice, shape, hosts, earlier):
    name = dice.choice(list(RUNS) if dice.random() < 0.1 else _likely_runs(shape, earlier))
    # Short jobs have a few moments and long ones have dozens, so early moments are drawn more often.
    kill_at = dice.randint(1, dice.choice((6, 20, 50))) if dice.random() < 0.55 else None
    host = dice.choice(hosts) if name in ("remove", "replace") else ""
    return Event(name, host, kill_at, has_login=dice.random() > 0.05)


def _can_lose_its_data(simulated, machine):
    """Another host keeps a member's data, so that the cluster can always be brought back from its own hosts."""
    if not machine.disk or machine.stacked:
        return False
    others = (other for other in simulated.machines if other is not machine and other.raft is simulated.raft)
    return any(other.disk.readable and other.disk.member_id in other.raft.voters for other in others)
