"""Stop a restore, a replacement, a CA rotation, an upgrade or `maintain` anywhere, and a rerun finishes it."""

import time
from contextlib import contextmanager

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from lab import etcd, programs
from support.advice import assert_same_data, status
from support.breakages import disks, hands, tls, units
from support.clusters import assert_unharmed, assert_voters, by_hand, set_aside
from support.striking import SHORT_WAITS, assert_converges_or_names, host_tasks, kill_at_host_task, strike
from support.watchers import assert_watcher_is_told, quiet_old_cluster


class Job:
    playbook = ""
    # The tasks of an undisturbed run that reach a host, and the step in the middle of which a host is lost.
    tasks, step = 0, ""

    def __init__(self, lab):
        self.lab, self.variables = lab, {}
        self.hosts = self.set_up()

    def start(self):
        return self.lab.start_playbook(self.playbook, vars={**SHORT_WAITS, **self.variables})

    def run(self, check=True):
        return self.start().wait(check=check)

    @contextmanager
    def watched(self):
        first = self.hosts[0]
        with self.lab.witness(self.hosts, tls=first.tls and first.tls.read_from(first)) as witness:
            yield witness
        assert_unharmed(witness)

    def assert_done(self):
        assert_voters(self.hosts)
        assert [etcd.get(host, "precious") for host in self.hosts] == ["data"] * len(self.hosts)
        assert_same_data(self.hosts)


class Replace(Job):
    playbook, tasks, step = "replace", 11, "Join etcd3"

    def set_up(self):
        hosts = by_hand(self.lab, 3)
        disks.damage_the_log(hosts[2])
        self.variables = {"etcd_replace": "etcd3"}
        return hosts

    def assert_done(self):
        super().assert_done()
        assert [bool(set_aside(host)) for host in self.hosts] == [False, False, True]


class Restore(Job):
    """A restore stops the cluster, so no client writes throughout. What must be there afterwards is written before."""

    playbook, tasks, step = "restore", 11, "Start the restored cluster"

    def set_up(self):
        hosts = quiet_old_cluster(self.lab, 3)
        self.variables = hands.restore_variables(self.lab, self.lab.workspace.scratch("snapshots"), hosts[0])
        etcd.put(hosts[0], "newer", "than the snapshot")
        return hosts

    @contextmanager
    def watched(self):
        revision = etcd.status(self.hosts[0]).revision
        yield None
        assert_watcher_is_told(self.hosts[-1], revision)

    def assert_done(self):
        super().assert_done()
        assert etcd.status(self.hosts[0]).cluster_id != self.variables["etcd_restore_confirm"]
        assert all(set_aside(host) for host in self.hosts)
        assert etcd.get(self.hosts[-1], "newer") == ("write" if "etcd_restore_survivor" in self.variables else None)


class RestoreFromSurvivor(Restore):
    tasks = 15

    def set_up(self):
        hosts = quiet_old_cluster(self.lab, 4)
        self.variables = {"etcd_restore_survivor": "auto", "etcd_restore_confirm": etcd.status(hosts[0]).cluster_id}
        etcd.put(hosts[0], "newer", "write")
        assert etcd.get(hosts[1], "newer") == "write"
        units.lose_quorum(hosts[:2], hosts[2:])
        self.group = hosts[:2]
        return self.group

    def start(self):
        return self.lab.start_playbook(self.playbook, {"etcd": self.group}, vars={**SHORT_WAITS, **self.variables})


class BeginRotation(Job):
    playbook, tasks, step = "rotate_ca", 11, "Restart etcd"
    trusted = 2

    def set_up(self):
        return tls.cluster(self.lab, 3)

    def assert_done(self):
        super().assert_done()
        (bundle,) = {host.read(f"{tls.PKI}/ca.crt") for host in self.hosts}
        assert bundle.count("BEGIN CERTIFICATE") == self.trusted
        assert "restart-owed" not in [finding["code"] for finding in status(self.lab)["findings"]]


class FinishRotation(BeginRotation):
    tasks, trusted = 16, 1

    def set_up(self):
        hosts = super().set_up()
        self.old = hosts[0].read(f"{tls.PKI}/ca.crt")
        self.lab.playbook("rotate_ca")
        self.variables = {"etcd_rotate_ca_finish": True}
        return hosts

    @contextmanager
    def watched(self):
        bundle, key = self.hosts[0].read(f"{tls.PKI}/ca.crt"), pki.new_key()
        signer = pki.read_all(bundle)[1], self.hosts[0].read(f"{tls.PKI}/ca-next.key")
        details = {"common_name": "witness", "unit": "", "names": (), "usages": ["clientAuth"], "days": 1}
        certificate = pki.issue(*signer, pki.public_half(key), now=time.time(), **details)
        with self.lab.witness(self.hosts, tls=(bundle, certificate, key)) as witness:
            yield witness
        assert_unharmed(witness)

    def assert_done(self):
        super().assert_done()
        assert self.hosts[0].read(f"{tls.PKI}/ca.crt") != self.old


class Upgrade(Job):
    playbook, tasks, step = "upgrade", 10, "Upgrade etcd"
    shape = "kubeadm"

    def set_up(self):
        self.variables = {"etcd_archive": str(programs.etcd_archive("3.5")[0])}
        return by_hand(self.lab, 3, shape=self.shape, etcd="3.4")

    def assert_done(self):
        super().assert_done()
        assert {etcd.status(host).version for host in self.hosts} == {programs.etcd_version("3.5")}


class LeavePackage(Upgrade):
    shape = "debian"


class Maintain(Job):
    playbook, tasks, step = "maintain", 24, "Start etcd"

    def set_up(self):
        path = self.lab.workspace.scratch("tasks") / "patch.yml"
        path.write_text("- ansible.builtin.shell: '! pgrep --exact etcd && touch /patched'\n  name: Patch\n")
        self.variables = {"etcd_maintain_tasks": str(path)}
        return by_hand(self.lab, 3)

    def assert_done(self):
        super().assert_done()
        assert all(host.exists("/patched") for host in self.hosts)


JOBS = (Maintain, Replace, Restore, RestoreFromSurvivor, BeginRotation, FinishRotation, Upgrade, LeavePackage)


def named(value):
    return getattr(value, "__name__", None)


@pytest.mark.parametrize("kind", JOBS, ids=named)
def test_undisturbed(lab, kind):
    """This also shows that the kills below reach every task."""
    job = kind(lab)
    with job.watched():
        run = job.run()
    job.assert_done()
    assert len(host_tasks(run.output)) == job.tasks, run.output


@pytest.mark.parametrize(("kind", "task"), [(kind, task) for kind in JOBS for task in range(kind.tasks)], ids=named)
def test_controller_killed(lab, kind, task):
    job = kind(lab)
    with job.watched():
        kill_at_host_task(job.start(), task)
        job.run()
    job.assert_done()


@pytest.mark.parametrize("fault", ["power", "partition", "controller-cut-off"])
@pytest.mark.parametrize("kind", JOBS, ids=named)
def test_host_lost_midway(lab, kind, fault):
    """The host is the last one, which none of the jobs has finished with when the step begins."""
    job = kind(lab)
    host = job.hosts[-1]
    harm, heal = {
        "power": (host.power_off, host.power_on),
        "partition": (host.cut_off, host.reconnect),
        "controller-cut-off": (lambda: host.block_port(22, reject=True), lambda: host.unblock_port(22)),
    }[fault]
    with job.watched():
        strike(job.start(), job.step, job.hosts, harm)
        heal()
        again = job.run(check=False)
        if again.rc:
            # The member may need a start, or a moment to find the others.
            assert_converges_or_names(again, host)
            lab.playbook("cluster", {"etcd": job.hosts}, vars=SHORT_WAITS, check=False)
            job.run()
        elif f"{host.name}: This host is not a member of the cluster. Run `ansible-playbook" in again.output:
            # A restore finishes without a host that is away.
            lab.playbook("cluster", {"etcd": job.hosts}, vars=SHORT_WAITS)
    job.assert_done()
