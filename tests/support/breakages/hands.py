"""What operators do by hand, and what is left when they interrupt a job."""

import re

from lab import etcd, handbuilt, programs, wait_until
from support.clusters import raft_index
from support.striking import TASK

from .disks import DATA, WAL, alter_canary, plant_canary
from .units import lose_quorum, make_leader, start_in_vain, stop, wait_leaderless

_PARTITION = """table ip partition {
    set others { type ipv4_addr; elements = { %s }; }
    chain input { type filter hook input priority 0; ip saddr @others drop; }
}
"""


def remove(host, via):
    """`etcdctl member remove`. The member exits, and keeps its data."""
    member = etcd.status(host).member_id
    wait_until(lambda: via.etcdctl("member", "remove", member, check=False).returncode == 0, "removal", interval=0.3)
    wait_until(lambda: not host.main_pid(), f"etcd on {host.name} to exit")


def remove_and_add_again(host, via):
    make_leader(via, [via, host])
    remove(host, via)
    handbuilt.register(host, via)
    start_in_vain(host)


def restore_alone(*hosts, with_own_url=True):
    """Each host restores a snapshot for itself. With no URL given, all get the same member ID and cluster ID."""
    for host in hosts:
        host.etcdctl("snapshot", "save", "/root/snapshot.db")
    for host in hosts:
        stop(host)
    for host in hosts:
        url = f"http://{host.address}:2380"
        own = [f"--name={host.name}", f"--initial-cluster={host.name}={url}", f"--initial-advertise-peer-urls={url}"]
        restore = [programs.on_host(programs.etcd() / "etcdutl"), "snapshot", "restore", "/root/snapshot.db"]
        host.run([*restore, "--data-dir=/root/restored", *(own if with_own_url else [])])
        host.run(f"rm -r {DATA}/member && mv /root/restored/member {DATA} && chown -R etcd:etcd {DATA}")
        host.run("systemctl start etcd")


def clone(host, onto):
    """Copy a member's data to a spare host, as cloning a virtual machine does."""
    handbuilt.lay_out(onto)
    stop(host)
    host.run(f"tar -czf /root/member.tgz --exclude='*.tmp' -C {DATA} member && systemctl start etcd")
    onto.write("/root/member.tgz", host.read_bytes("/root/member.tgz"))
    onto.run(f"tar -xzf /root/member.tgz -C {DATA} && chown -R etcd:etcd {DATA}")


def show_only_the_minority(minority, majority):
    """The majority keeps its quorum and its clients, but the controller can log in to the minority alone.

    Other hosts, such as API servers, still reach both sides.
    """
    make_leader(majority[0], [minority, *majority])
    minority.run(["nft", "-f", "-"], input=_PARTITION % ", ".join(host.address for host in majority))
    for host in majority:
        host.block_port(22, reject=True)
    wait_leaderless(minority)


def leave_a_corrupt_survivor_ahead(hosts):
    """Of five members two survive and run: the first lacks three writes, and the second has a damaged log."""
    behind, ahead, *lost = hosts
    make_leader(lost[0], hosts)
    plant_canary(behind)
    behind.cut_off()
    for number in range(3):
        etcd.put(ahead, f"late/{number}", "write")
    lose_quorum([behind, ahead], lost)
    behind.reconnect()
    alter_canary(ahead, f"{WAL}/*.wal")
    assert raft_index(ahead) - raft_index(behind) == 3


def back_up(lab, folder, groups=None, **variables):
    lab.playbook("backup", groups, vars={"etcd_backup_fetch": str(folder), **variables})
    return max(folder.iterdir(), key=lambda path: path.stat().st_mtime)


def restore_variables(lab, folder, host, groups=None):
    """Back the cluster up, and return the variables that restore that snapshot over it."""
    snapshot = back_up(lab, folder, groups)
    return {"etcd_restore_from": str(snapshot), "etcd_restore_confirm": etcd.status(host).cluster_id}


def kill_restore_after_its_note(lab, variables, groups=None):
    """The hosts know of the restore, and nothing has been stopped."""
    run = lab.start_playbook("restore", groups, vars={**variables, "etcd_lock_ttl": 3})
    run.wait_for(f"{TASK}Note the restore")
    run.wait_for("TASK [")
    run.kill()


def lose_the_founder_of_a_restore(lab, variables):
    """All old data is set aside, and the host that was to start the new cluster is gone. Returns that host."""
    run = lab.start_playbook("restore", vars={**variables, "etcd_lock_ttl": 3})
    run.wait_for(f"{TASK}Start the restored cluster on ")
    output = run.kill().output
    founder = lab[re.findall(r"Start the restored cluster on (\w+)", output)[-1]]
    founder.power_off()
    return founder
