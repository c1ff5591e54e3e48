"""What goes wrong between a cluster and its backups."""

from lab import etcd
from lab.shell import in_parallel
from support.backups import SELDOM, UNIT
from support.breakages.disks import DATA


def revert_the_disks(lab, hosts):
    """Every host goes back to a copy of its disk from before the newest backup, as virtual machines can."""

    def while_killed(command):
        in_parallel(lambda host: host.run("systemctl kill --signal=KILL etcd; systemctl stop etcd"), hosts)
        in_parallel(lambda host: host.run(f"{command} && systemctl reset-failed && systemctl start etcd"), hosts)
        etcd.wait_healthy(*hosts)

    while_killed(f"rm -f {DATA}/member/wal/*.tmp && cp -a {DATA}/member /root/image")
    etcd.put(hosts[0], "after-the-image", "write")
    lab.playbook("backup", {"etcd": hosts})
    while_killed(f"rm -r {DATA}/member && mv /root/image {DATA}/member")


def stop_the_timers(lab, hosts):
    lab.playbook("backup", {"etcd": hosts}, vars={"etcd_backup_schedule": SELDOM, "etcd_backup_keep": 5})
    for host in hosts:
        host.run(f"systemctl disable --now {UNIT}.timer")
