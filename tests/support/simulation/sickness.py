"""Clusters that are sick, or only look so: members that cannot be judged, partitions and bad data."""

import random

from . import building as b
from .hosts import HEALTH_PAGE, PEER_PORT, TLS_ERRORS

# etcd starts with it, and then serves no client.
HARMFUL_SETTING = ("ETCD_CIPHER_SUITES", "TLS_RSA_WITH_RC4_128_SHA")


def show_the_health_page(simulated, machine):
    machine.obscured = HEALTH_PAGE


def show_the_peer_port(simulated, machine):
    machine.obscured = PEER_PORT


def show_tls_errors(simulated, machine):
    machine.obscured = TLS_ERRORS


def freeze(simulated, machine):
    machine.frozen = True


def tear_the_log(simulated, machine):
    machine.disk.torn = True


def alter_a_value(simulated, machine):
    machine.disk.flaw = f"altered on {machine.name}"


def raise_corrupt(simulated, machine):
    """etcd's own check finds the altered value. The leader makes the check, and so never blames itself."""
    alter_a_value(simulated, machine)
    raft = machine.raft
    own = machine.disk.member_id
    raft.accused = tuple(voter for voter in raft.voters if voter != own) if raft.leader == own else (own,)


def raise_corrupt_against_nobody(simulated, machine):
    alter_a_value(simulated, machine)
    machine.raft.accused = ("0",)


def isolate(simulated, machine):
    split(simulated, [machine])


def drop_outgoing(simulated, machine):
    simulated.blocked |= {(machine.name, other.name) for other in simulated.machines if other is not machine}


def drop_incoming(simulated, machine):
    simulated.blocked |= {(other.name, machine.name) for other in simulated.machines if other is not machine}


def split(simulated, side, servers=()):
    """These machines and API servers are cut off from all the others."""
    here = {host.name for host in (*side, *servers)}
    there = {host.name for host in (*simulated.machines, *simulated.servers)} - here
    simulated.blocked |= {pair for one in here for other in there for pair in ((one, other), (other, one))}


def strand_the_controller(simulated, side, servers=()):
    """The controller reaches the machines of this side alone, and the others go on among themselves."""
    split(simulated, side, servers)
    for machine in simulated.machines:
        machine.ssh = machine in side
    simulated.let_time_pass()
    return simulated


OBSCURITIES = (show_the_health_page, show_the_peer_port, show_tls_errors)
_FAULTS = (
    *(*OBSCURITIES, isolate, drop_outgoing, drop_incoming, freeze, tear_the_log, tear_the_log),
    *(alter_a_value, alter_a_value, raise_corrupt, raise_corrupt, raise_corrupt_against_nobody),
    *(b.stop, b.stop, b.stop, b.power_off, b.power_off, b.cut_ssh, b.wipe, b.damage, b.remove_by_hand, b.demote),
)


def sick_cluster(seed):
    """The cluster, and the story of what has happened to it."""
    dice = random.Random(f"sick {seed}")
    size = dice.choice((1, 2, 3, 3, 3, 3, 4, 5, 5))
    version = dice.choice(("3.4.23", "3.5.30", "3.5.30"))
    simulated = b.build(size, servers=dice.choice((0, 1)), version=version)
    machines = simulated.machines
    roll = dice.random()
    struck = dice.sample(machines, min(size, dice.choice((1, 1, 2, 2, 3))))
    faults = {machine.name: dice.choice(_FAULTS) for machine in struck}
    story = f"sick {seed}: {size} on {version}, {len(simulated.servers)} API servers"
    if roll < 0.2:
        # What hides one member from this collection mostly hides them all.
        hiding = dice.choice(OBSCURITIES)
        b.inject_faults(simulated, **dict.fromkeys(_names(machines), hiding))
        faults = {name: dice.choice((fault, b.stop, b.cut_ssh)) for name, fault in faults.items()}
        story += f", all {hiding.__name__}"
    elif roll < 0.45 and size > 2:
        side = dice.sample(machines, (size - 1) // 2)
        faults = {m.name: dice.choice((*OBSCURITIES, b.stop)) for m in side if dice.random() < 0.5}
        kind = dice.choice(("both ways", "both ways", "with the API servers", "one way", "by SSH alone"))
        strand_the_controller(simulated, side, simulated.servers if kind == "with the API servers" else ())
        if kind in ("one way", "by SSH alone"):
            simulated.blocked = {pair for pair in simulated.blocked if kind == "one way" and pair[0] in _names(side)}
        story += f", {_names(side)} cut off {kind}"
    simulated.raft.full = dice.random() < 0.08
    b.inject_faults(simulated, **faults)
    told = {name: fault.__name__ for name, fault in faults.items()}
    return simulated, f"{story}, full={simulated.raft.full}, {told}"


def _names(machines):
    return [machine.name for machine in machines]
