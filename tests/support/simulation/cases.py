"""Generated cases: a cluster, what has happened to it, and the job that an operator then runs."""

import random
from dataclasses import dataclass

from . import building as b
from .hosts import CLIENT_URLS, PEER_URLS, SimulatedHosts
from .observation import SNAPSHOT
from .playbook import play

JOBS = ("cluster", "remove", "replace", "restart", "upgrade", "defrag", "restore", "rotate_ca")
_UPGRADES = {"3.3.27": "3.4", "3.4.23": "3.5", "3.5.16": "3.5.32", "3.5.30": "3.5.32"}
_MEMBER_FAULTS = (
    *(b.stop, b.stop, b.power_off, b.power_off, b.cut_ssh, b.leave_out, b.unlist),
    *(b.wipe, b.reinstall, b.damage, b.remove_by_hand, b.demote),
)
_JOINER_FAULTS = (b.add_voter, b.add_learner, b.install_package, b.found_alone, b.power_off, b.leave_out)
_DISASTERS = (b.power_off, b.wipe, b.reinstall, b.damage)


@dataclass
class Case:
    simulated: SimulatedHosts
    job: str
    variables: dict
    named: tuple
    story: str

    def play(self, simulated, kill_at=None):
        return play(simulated, self.job, named=self.named, kill_at=kill_at, **self.variables)


def generate(job, seed):
    dice = random.Random(f"{job} {seed}")
    size = dice.choice(_sizes_for(job))
    version = dice.choice(list(_UPGRADES))
    tls = job == "rotate_ca" or dice.random() < 0.2
    empty = dice.choice(_empty_hosts_for(job, size))
    simulated = b.build(size, empty=empty, servers=dice.choice((0, 1, 2)), version=version, tls=tls)
    _vary_servers(dice, simulated, size)
    faults = _draw_faults(dice, simulated, job, size)
    variables = {"etcd_allow_downtime": dice.random() < 0.4, "etcd_reset_stale_data": dice.random() < 0.2}
    named = _choose_names(dice, simulated, job, faults)
    variables.update(_inputs(dice, simulated, job, named, version))
    if job == "rotate_ca" and dice.random() < 0.5 and play(simulated, job, **variables).end == "done":
        variables["etcd_rotate_ca_finish"] = True
    servers = {server.name: server.endpoints for server in simulated.servers}
    story = f"{job} {seed}: {size}+{empty} on {version}, tls={tls}, {faults}, {variables}, {servers}"
    return Case(simulated, job, variables, named, story)


def _sizes_for(job):
    sizes = (1, 2, 3, 3, 3, 4, 5, 5, 6, 7)
    if job in ("cluster", "restore"):
        # These two can begin with no cluster.
        return (*sizes, 0, 0)
    return sizes


def _empty_hosts_for(job, size):
    if not size:
        return (1, 2, 3)
    if job in ("cluster", "replace", "restore"):
        return (0, 1, 2)
    return (0, 0, 1)


def _vary_servers(dice, simulated, size):
    for server in simulated.servers:
        roll = dice.random()
        if roll < 0.3:
            server.endpoints = (dice.choice(server.endpoints),)
        elif roll < 0.4 and server is simulated.servers[0]:
            server.name = f"node{dice.randint(1, size)}"
            server.endpoints = (simulated[server.name].settings[CLIENT_URLS].split("//")[0] + "//127.0.0.1:2379",)
        elif roll < 0.5:
            server.ssh = False


def _draw_faults(dice, simulated, job, size):
    members = simulated.machines[:size]
    joiners = simulated.machines[size:]
    count = dice.choice((0, 0, 1) if job in ("upgrade", "rotate_ca") else (0, 1, 1, 1, 2, 2, 3))
    # One member stays in sight. With none, nothing tells the planner which cluster is meant.
    struck = dice.sample(members, max(min(count, size - 1), 0))
    faults = {machine.name: dice.choice(_MEMBER_FAULTS) for machine in struck}
    if job == "restore" and dice.random() < 0.6:
        faults = {machine.name: dice.choice(_DISASTERS) for machine in dice.sample(members, (size + 1) // 2)}
    if job == "replace" and size > 2 and dice.random() < 0.6:
        faults = {dice.choice(members).name: dice.choice((b.stop, b.wipe, b.reinstall, b.damage, b.remove_by_hand))}
    spared = [machine for machine in members if machine.name not in faults]
    if dice.random() < 0.15:
        faults.update({machine.name: b.stop for machine in spared})
    for machine in joiners:
        if dice.random() < 0.4:
            choices = _JOINER_FAULTS if spared else (b.install_package, b.power_off)
            faults[machine.name] = dice.choice(choices)
    b.inject_faults(simulated, **faults)
    return {name: fault.__name__ for name, fault in faults.items()}


def _choose_names(dice, simulated, job, faults):
    if job not in ("remove", "replace"):
        return ()
    names = [machine.name for machine in simulated.machines]
    likely = [*names, *list(faults) * 4]
    return tuple(dict.fromkeys(dice.choice(likely) for _ in range(dice.choice((1, 1, 2, 3)))))


def _inputs(dice, simulated, job, named, version):
    settings = {"etcd_settings": {"ETCD_SNAPSHOT_COUNT": "5000"}} if dice.random() < 0.4 else {}
    if job == "cluster" and not simulated.raft:
        for machine in simulated.machines:
            machine.binary = machine.binary or dice.choice(("", "", "3.4.23", "3.5.30"))
        return {"etcd_bootstrap_size": len(simulated.machines), "etcd_tls": dice.choice(("auto", "disabled"))}
    if job == "cluster":
        return {"etcd_bootstrap_size": dice.choice((0, len(simulated.machines))), **settings}
    if job in ("remove", "replace"):
        return {f"etcd_{job}": [_word_for(dice, simulated[name]) for name in named]}
    if job == "upgrade":
        return {"etcd_version": _UPGRADES[version]}
    if job == "defrag":
        simulated.raft.full = dice.random() < 0.3
        for machine in simulated.machines:
            if machine.disk:
                machine.disk.wasteful = dice.random() < 0.7
        return {}
    if job == "restore":
        return _restore_inputs(dice, simulated)
    return settings if job == "restart" else {}


def _word_for(dice, machine):
    words = [machine.name]
    if machine.disk and machine.raft.keys == "precious" and machine.disk.member_id in machine.raft.entries:
        words += [machine.address, machine.disk.member_id, machine.settings[PEER_URLS]]
    return dice.choice(words)


def _restore_inputs(dice, simulated):
    seen = [m for m in simulated.machines if m.in_reach]
    ids = {m.raft.id for m in seen if m.disk and m.disk.readable and m.raft.keys}
    survivor = simulated.raft and not simulated.has_quorum(simulated.raft) and dice.random() < 0.7
    source = {"etcd_restore_survivor": "auto"} if survivor else {"etcd_restore_from": SNAPSHOT.path}
    return {"etcd_restore_confirm": sorted(ids) or "empty", **source}
