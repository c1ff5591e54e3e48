"""What goes wrong with a member's disk and data directory."""

import json

from lab import etcd, wait_until
from support.clusters import fill

from .units import restart_on_failure, set_to, start_in_vain, stop

DATA = "/var/lib/etcd"
WAL, DB = f"{DATA}/member/wal", f"{DATA}/member/snap/db"
CANARY, GENUINE, ALTERED = "canary", "the-genuine-value", "the-altered-value"
CHECKS_ITSELF = {"ETCD_EXPERIMENTAL_CORRUPT_CHECK_TIME": "2s"}
SMALL_QUOTA = {"ETCD_QUOTA_BACKEND_BYTES": 6_000_000}

_ALTER = """
import glob, mmap, sys
pattern, old, new = sys.argv[1], sys.argv[2].encode(), sys.argv[3].encode()
altered = 0
for path in glob.glob(pattern):
    with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as content:
        while (at := content.find(old)) >= 0:
            content[at : at + len(old)] = new
            altered += 1
sys.exit(0 if altered else "The value is not there.")
"""


def plant_canary(host):
    """Write a value that is easy to find in the files, and one entry more, so that it is not the last in the log."""
    etcd.put(host, CANARY, GENUINE)
    etcd.put(host, "after-the-canary", "data")
    assert etcd.get(host, CANARY) == GENUINE


def alter_canary(host, pattern):
    host.run(["python3", "-", pattern, GENUINE, ALTERED], input=_ALTER)


def own_value(host, key):
    return host.etcdctl("get", key, "--consistency=s", "--print-value-only").stdout.strip()


def alter_a_value(host):
    """The member runs, and serves other bytes for the canary than the rest of the cluster."""
    plant_canary(host)
    stop(host)
    alter_canary(host, DB)
    host.run("systemctl start etcd")


def alarms(host):
    """The alarms, as pairs of the kind's name and the member's ID."""
    listed = json.loads(host.etcdctl("alarm", "list", "--write-out=json").stdout).get("alarms", [])
    return [({1: "NOSPACE", 2: "CORRUPT"}[alarm["alarm"]], f"{alarm.get('memberID', 0):x}") for alarm in listed]


def wait_for_corrupt_alarm(host):
    """The cluster must have the settings in CHECKS_ITSELF."""
    wait_until(lambda: any(kind == "CORRUPT" for kind, _ in alarms(host)), "the alarm CORRUPT", interval=0.3)


def damage_the_log(host):
    """A record in the log no longer matches its CRC."""
    plant_canary(host)
    stop(host)
    alter_canary(host, f"{WAL}/*.wal")
    start_in_vain(host)


def _after(host, command):
    stop(host)
    host.run(command)
    start_in_vain(host)


def wipe(host):
    _after(host, f"rm -r {DATA}/member")


def delete_the_log(host):
    _after(host, f"rm -r {WAL}")


def truncate_the_database(host):
    _after(host, f"truncate --size=8192 {DB}")


def overwrite_the_database(host):
    _after(host, f"dd if=/dev/zero of={DB} bs=4096 count=2 conv=notrunc")


def delete_the_database(host):
    """Until it has cut its log at a snapshot, etcd builds the database again. So it is made to take one first."""
    set_to(host, "ETCD_SNAPSHOT_COUNT", 5)
    host.run("systemctl restart etcd")
    for number in range(12):
        etcd.put(host, f"filler/{number}", "data")
    wait_until(lambda: host.run(f"ls {DATA}/member/snap/*.snap", check=False).stdout, "a snapshot")
    _after(host, f"rm {DB}")


def give_the_log_to_root(host, state="existing"):
    """etcd takes a log that it cannot list for none. With the state `new`, it never says "permission denied"."""
    set_to(host, "ETCD_INITIAL_CLUSTER_STATE", state)
    restart_on_failure(host, "200ms")
    _after(host, f"chown -R root:root {WAL}")


def give_the_data_back(host):
    host.run(f"chown -R etcd:etcd {DATA}")


def wipe_between_restarts(host, pause):
    """The member has crashed and lost its data, and systemd starts it again after each pause."""
    set_to(host, "ETCD_INITIAL_CLUSTER_STATE", "existing")
    restart_on_failure(host, pause)
    host.run(f"kill -STOP {host.main_pid()} && rm -r {DATA}/member && kill -KILL {host.main_pid()}")


def move_to_a_small_disk(host):
    stop(host)
    host.run(f"mv {DATA}/member /root/member && mount -t tmpfs -o size=400m,mode=700 none {DATA}")
    host.run(f"rm -f /root/member/wal/*.tmp && mv /root/member {DATA} && chown etcd:etcd {DATA}")
    host.run("systemctl start etcd")


def fill_the_disk(host):
    """The data directory is a file system of its own, on which another file has taken all the space."""
    move_to_a_small_disk(host)
    host.run(f"cat /dev/zero >{DATA}/ballast", check=False)

    def has_exited():
        # The log's space is allocated in advance, so etcd notices only when its database must grow.
        fill(host, 1)
        if "no space left on device" not in host.journal(lines=200) or host.main_pid():
            return False
        # It may come up once more, and serve until the next write that needs space.
        return host.run("systemctl start etcd", check=False).returncode != 0

    wait_until(has_exited, f"etcd on {host.name} to run out of space", timeout=60)


def free_the_disk(host):
    host.run(f"rm -f {DATA}/ballast")


def leave_the_small_disk(host):
    """Undo the mount of `fill_the_disk`, which is in memory and would not last through a reboot."""
    stop(host)
    host.run(f"mv {DATA}/member /root/member && umount {DATA} && mv /root/member {DATA} && systemctl start etcd")


def size_in_use(host):
    return json.loads(host.etcdctl("endpoint", "status", "--write-out=json").stdout)[0]["Status"]["dbSizeInUse"]


def exceed_the_quota(host):
    """Raise NOSPACE with old revisions of one key, which a compaction frees. The cluster must have SMALL_QUOTA."""
    wait_until(lambda: "database space exceeded" in fill(host, 1).stderr, "the alarm NOSPACE")


def make_room_under_the_alarm(hosts):
    hosts[0].etcdctl("compact", "--physical", etcd.status(hosts[0]).revision)
    for host in hosts:
        host.etcdctl("defrag")


def hashes(hosts, *options):
    """Each member's hash of its keys, at one revision."""
    answers = [json.loads(host.etcdctl(*options, "get", "health", "--write-out=json").stdout) for host in hosts]
    command = ("endpoint", "hashkv", f"--rev={min(answer['header']['revision'] for answer in answers)}", "-w", "json")
    return [json.loads(host.etcdctl(*options, *command).stdout)[0]["HashKV"]["hash"] for host in hosts]
