"""Stop a run anywhere, run it again, and nothing is lost. The witness writes throughout every case."""

import re
from dataclasses import dataclass, field

import pytest
from lab import etcd
from support.clusters import assert_unharmed, assert_voters, by_hand, controller_address, set_aside
from support.striking import SHORT_WAITS, TASK, assert_converges_or_names, host_tasks, kill_at_host_task, strike
from support.tcp_relay import Relay


@dataclass(frozen=True)
class Job:
    playbook: str
    members: int
    spares: int
    # The tasks of an undisturbed run that reach a host.
    tasks: int
    variables: dict = field(default_factory=dict)

    def set_up(self, lab):
        hosts = by_hand(lab, self.members, self.spares)
        if self.playbook == "remove":
            # The hardest member to remove is the leader.
            leader = etcd.leader(hosts)
            leader.etcdctl("move-leader", etcd.status(hosts[-1]).member_id)
        return hosts

    def start(self, lab):
        return lab.start_playbook(self.playbook, vars={**SHORT_WAITS, **self.variables})

    def run(self, lab, check=True):
        return self.start(lab).wait(check=check)

    def assert_done(self, hosts):
        staying = [host for host in hosts if host.name != self.variables.get("etcd_remove")]
        assert_voters(staying)
        assert all(etcd.get(host, "precious") == "data" for host in staying)
        for host in hosts:
            if host not in staying:
                assert (host.main_pid(), len(set_aside(host))) == (0, 1)
            elif self.playbook != "cluster" or not self.variables:
                listed = next(
                    line for line in host.read("/etc/default/etcd").splitlines() if "INITIAL_CLUSTER=" in line
                )
                assert listed.count("=http") == len(staying)
            for key, value in self.variables.get("etcd_settings", {}).items():
                assert host.environment()[key] == str(value)


JOBS = {
    "join": Job("cluster", 1, 2, 8),
    "removal": Job("remove", 3, 0, 7, {"etcd_remove": "etcd3"}),
    "restart": Job("cluster", 3, 0, 9, {"etcd_settings": {"ETCD_SNAPSHOT_COUNT": 5000}}),
}
# With these one more host can fail, and writes still go on.
ROOMY = {
    "join": (Job("cluster", 3, 1, 0), "Join etcd4"),
    "removal": (Job("remove", 5, 0, 0, {"etcd_remove": "etcd5"}), "Remove etcd5"),
    "restart": (Job("cluster", 5, 0, 0, JOBS["restart"].variables), "Restart etcd"),
}


@pytest.mark.parametrize("name", JOBS)
def test_undisturbed(lab, name):
    """This also shows that the kills below reach every task."""
    job = JOBS[name]
    hosts = job.set_up(lab)
    with lab.witness(hosts) as witness:
        run = job.run(lab)
    assert_unharmed(witness)
    job.assert_done(hosts)
    assert len(host_tasks(run.output)) == job.tasks, run.output


@pytest.mark.parametrize(("name", "task"), [(name, task) for name, job in JOBS.items() for task in range(job.tasks)])
def test_controller_killed(lab, name, task):
    job = JOBS[name]
    hosts = job.set_up(lab)
    with lab.witness(hosts) as witness:
        kill_at_host_task(job.start(lab), task)
        job.run(lab)
    assert_unharmed(witness)
    job.assert_done(hosts)


@pytest.mark.parametrize("fault", ["power", "partition"])
@pytest.mark.parametrize(
    ("name", "victim"),
    [("join", "joiner"), *((name, victim) for name in ROOMY for victim in ("follower", "leader"))],
)
def test_host_lost_midway(lab, name, victim, fault):
    job, step = ROOMY[name]
    hosts = by_hand(lab, job.members, job.spares)
    members = hosts[:3]
    etcd.leader(hosts[: job.members]).etcdctl("move-leader", etcd.status(members[1]).member_id)
    host = {"joiner": hosts[-1], "follower": members[0], "leader": members[1]}[victim]
    harm, heal = (host.power_off, host.power_on) if fault == "power" else (host.cut_off, host.reconnect)
    with lab.witness(hosts) as witness:
        strike(job.start(lab), step, hosts, harm)
        assert_converges_or_names(job.run(lab, check=False), host)
        heal()
        job.run(lab)
    assert_unharmed(witness)
    job.assert_done(hosts)


def test_one_of_two_voters_lost(lab):
    job = JOBS["join"]
    hosts = job.set_up(lab)
    with lab.witness(hosts) as witness:
        run = job.start(lab)
        run.wait_for(TASK + "Join etcd3")
        hosts[1].power_off()
        assert run.wait(check=False).rc != 0
        refused = job.run(lab, check=False)
        assert refused.rc != 0
        assert "has no quorum" in refused.output, refused.output
        assert "quorate.etcd.restore" in refused.output
        hosts[1].power_on()
        job.run(lab)
    assert_unharmed(witness)
    job.assert_done(hosts)


@pytest.mark.parametrize("call", ["add", "promote"])
def test_reply_lost(lab, call):
    job = JOBS["join"]
    hosts = job.set_up(lab)
    first = hosts[0]

    def applied():
        members = etcd.members(first)
        return len(members) == 2 and (call == "add" or not any(member.is_learner for member in members))

    with Relay(2379, target=first.address, address=controller_address(first)) as relay:
        first.write("/etc/default/etcd", f"{first.read('/etc/default/etcd')}ETCD_ADVERTISE_CLIENT_URLS={relay.url}\n")
        first.run("systemctl restart etcd")
        relay.lose_reply(f"/member/{call}".encode(), applied)
        ports = {"etcd2": {"etcd_client_port": 2379}, "etcd3": {"etcd_client_port": 2379}}
        with lab.witness(hosts) as witness:
            lab.playbook("cluster", vars=SHORT_WAITS, host_vars=ports)
        assert relay.lost_replies == 1
    assert_unharmed(witness)
    job.assert_done(hosts)


@pytest.mark.parametrize(
    ("name", "host", "folder"),
    [
        ("join", "etcd3", "/var/lib/etcd"),
        ("join", "etcd2", "/etc/default"),
        ("join", "etcd1", "/etc/default"),
        ("removal", "etcd2", "/var/lib/quorate-etcd"),
        ("removal", "etcd1", "/etc/default"),
        ("restart", "etcd2", "/etc/default"),
    ],
)
def test_disk_full(lab, name, host, folder):
    job = JOBS[name]
    hosts = job.set_up(lab)
    lab[host].run(
        f"mkdir -p {folder} && cp -a {folder} /root/copy && mount -t tmpfs -o size=1m,mode=755 full {folder} && "
        f"cp -a /root/copy/. {folder} && ! cat /dev/zero >{folder}/filler"
    )
    with lab.witness(hosts) as witness:
        for _ in range(2):
            run = job.run(lab, check=False)
            assert run.rc != 0
            assert re.search(rf"\b{host}: (?:.+\n)*.*no space", run.output, re.IGNORECASE), run.output
        lab[host].run(f"rm {folder}/filler && mount -o remount,size=1g {folder}")
        job.run(lab)
    assert_unharmed(witness)
    job.assert_done(hosts)


@pytest.mark.parametrize("name", JOBS)
def test_two_runs_at_once(lab, name):
    job = JOBS[name]
    hosts = job.set_up(lab)
    with lab.witness(hosts) as witness:
        runs = [lab.start_playbook(job.playbook, vars=job.variables) for _ in range(2)]
        changes = sorted(run.wait().changed for run in runs)
    assert changes[0] == 0 < changes[1]
    assert_unharmed(witness)
    job.assert_done(hosts)


def test_two_bootstraps_at_once(lab):
    hosts = lab.hosts("etcd1", "etcd2", "etcd3")
    variables = {"etcd_bootstrap_size": 3, "etcd_tls": "disabled"}
    runs = [lab.start_playbook("cluster", {"etcd": order}, vars=variables) for order in (hosts, hosts[::-1])]
    assert sum("Create the cluster" in run.wait().output for run in runs) == 1
    assert_voters(hosts)
