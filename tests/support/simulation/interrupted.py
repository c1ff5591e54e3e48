"""Jobs that were killed, and the jobs that an operator may run next."""

from dataclasses import dataclass, field, replace

from . import building as b
from .observation import SNAPSHOT
from .playbook import play
from .sickness import HARMFUL_SETTING

NEW_ADDRESSES = {f"node{number}": f"192.0.2.{100 + number}" for number in (1, 2, 3)}


@dataclass(frozen=True)
class Run:
    job: str
    variables: dict = field(default_factory=dict)
    named: tuple = ()

    def play(self, simulated, **more):
        variables = dict(self.variables)
        if "etcd_restore_from" in variables:
            variables.setdefault("etcd_restore_confirm", _held_clusters(simulated))
        return play(simulated, self.job, named=self.named, **variables, **more)


RUNS = {
    "cluster": Run("cluster"),
    "good setting": Run("cluster", {"etcd_settings": {"ETCD_SNAPSHOT_COUNT": "5000"}}),
    "harmful setting": Run("cluster", {"etcd_settings": dict([HARMFUL_SETTING])}),
    "leave kubeadm": Run("cluster", {"etcd_leave_kubeadm": True}),
    "API servers": Run("apiservers"),
    "remove": Run("remove", {"etcd_remove": "node3"}, ("node3",)),
    "replace": Run("replace", {"etcd_replace": "node3", "etcd_replace_force": True}, ("node3",)),
    "readdress": Run("readdress"),
    "restart": Run("restart"),
    "defrag": Run("defrag", {"etcd_defrag_min_mib": 0, "etcd_defrag_min_percent": 0}),
    "upgrade": Run("upgrade", {"etcd_version": "3.5.32"}),
    "maintain": Run("maintain", {"etcd_maintain_reboot": True}),
    "turn authentication on": Run("access", {"etcd_auth_enabled": True}),
    "backup": Run("backup"),
    "inspect": Run("inspect"),
    "undelete": Run("undelete", {"etcd_undelete_prefix": "/app/", "etcd_undelete_confirm": "5-5-0123abcd"}),
    "restore": Run("restore", {"etcd_restore_from": SNAPSHOT.path}),
    "cancel restore": Run("restore", {"etcd_abandon": True, "etcd_restore_allow_loss": True}),
    "rotate": Run("rotate_ca"),
    "finish rotation": Run("rotate_ca", {"etcd_rotate_ca_finish": True}),
    "cancel rotation": Run("rotate_ca", {"etcd_abandon": True}),
    "replace expired CA": Run("rotate_ca", {"etcd_allow_downtime": True}),
    "enable TLS": Run("enable_tls"),
    "finish TLS": Run("enable_tls", {"etcd_enable_tls_finish": True}),
    "cancel TLS": Run("enable_tls", {"etcd_abandon": True}),
}


def plain():
    """Three members, and a fourth host that is added to the inventory only after the kill."""
    return _with_a_late_host(b.build(3, empty=1, servers=1))


def secured():
    return _with_a_late_host(b.build(3, empty=1, servers=1, tls=True))


def with_client_names():
    """Authentication is off, and the API server's certificate has a name with which it could log in."""
    simulated = _with_a_late_host(b.build(3, empty=1, servers=1, tls=True, auth=True))
    simulated.raft.accounts = replace(simulated.raft.accounts, enabled=False)
    b.save_snapshot(simulated)
    return simulated


def with_second_addresses():
    return b.plan_move(secured(), **NEW_ADDRESSES)


def at_new_addresses():
    return b.boot_at(secured(), **NEW_ADDRESSES)


def expired():
    return _with_a_late_host(b.build(3, empty=1, servers=1, tls=True, expired=True))


def growing():
    simulated = b.build(3, empty=2, servers=1, tls=True)
    simulated.harmful = (HARMFUL_SETTING,)
    return simulated


def stacked():
    simulated = b.build_stacked(3, empty=1)
    simulated.harmful = (HARMFUL_SETTING,)
    return simulated


def _with_a_late_host(simulated):
    simulated["node4"].in_inventory = False
    simulated.harmful = (HARMFUL_SETTING,)
    simulated.variables.update(b.LOGIN)
    return simulated


# By name: the cluster, the runs that have ended, and last the one that is killed.
KILLED = {
    "growth": (growing, "cluster"),
    "good setting": (secured, "good setting"),
    "harmful setting": (plain, "harmful setting"),
    "leave kubeadm": (stacked, "leave kubeadm"),
    "remove": (secured, "remove"),
    "replace": (secured, "replace"),
    "planned move": (with_second_addresses, "readdress"),
    "move without quorum": (at_new_addresses, "readdress"),
    "restart": (plain, "restart"),
    "upgrade": (plain, "upgrade"),
    "maintain": (plain, "maintain"),
    "turn authentication on": (with_client_names, "turn authentication on"),
    "restore": (secured, "restore"),
    "rotate": (secured, "rotate"),
    "finish rotation": (secured, "rotate", "finish rotation"),
    "cancel rotation": (secured, "rotate", "cancel rotation"),
    "replace expired CA": (expired, "replace expired CA"),
    "enable TLS": (plain, "enable TLS"),
    "finish TLS": (plain, "enable TLS", "finish TLS"),
    "cancel TLS": (plain, "enable TLS", "cancel TLS"),
}


def before_the_kill(name):
    """The cluster, the run that is to be killed, and the number of moments at which it can be."""
    build, *earlier, last = KILLED[name]
    simulated = build()
    for run in earlier:
        assert RUNS[run].play(simulated).end == "done"
    return simulated, RUNS[last], RUNS[last].play(simulated.copy()).moments


def killed_at(simulated, run, moment):
    simulated = simulated.copy()
    assert run.play(simulated, kill_at=moment).end == "killed"
    for machine in simulated.machines:
        machine.in_inventory = True
    return simulated


def _held_clusters(simulated):
    for machine in simulated.machines:
        if machine.record.restore and not machine.record.restore.finished:
            return machine.record.restore.replaces
    return sorted({machine.raft.id for machine in simulated.machines if machine.disk and machine.raft.keys})
