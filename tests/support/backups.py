"""Starting points and watchers for the tests of backups."""

import json

from lab import etcd, store, wait_until
from support.clusters import PAST_YEAR, found

FOLDER = "/var/backups/etcd"
UNIT = "quorate-etcd-backup"
SCHEDULE_FOLDER = "/var/lib/quorate-etcd/backup/etcd"
# A time that no test lives to see, for tests that fire the timers themselves.
SELDOM = "2199-01-01"


def with_store(lab, members, spares=0, variables=None):
    """A cluster of the collection's with one key, its spare hosts, and MinIO."""
    *hosts, keeper = lab.hosts(*(f"etcd{number}" for number in range(1, members + spares + 1)), "store")
    store.offer_restic(hosts)
    found(lab, hosts[:members], variables)
    etcd.put(hosts[0], "precious", "data")
    return hosts, store.minio(keeper)


def fire(*hosts):
    """Start each host's service as its timer does, and wait for all. Returns the names of the hosts where it failed."""
    for host in hosts:
        host.run(f"systemctl start --no-block {UNIT}.service")
    return failed_after_backup(*hosts)


def failed_after_backup(*hosts):
    """Wait until no backup runs on them. Returns the names of the hosts where the last one failed."""

    def state(host):
        return host.run(f"systemctl show --property=ActiveState,Job --value {UNIT}.service").stdout.split()

    wait_until(lambda: all(state(host) in (["inactive"], ["failed"]) for host in hosts), "the backup", 200, 0.3)
    return [host.name for host in hosts if state(host) == ["failed"]]


def in_folder(host, folder=FOLDER):
    """Everything in it, hidden files too, but for the notes and the backups from an old cluster's past."""
    names = host.run(["ls", "-A", folder], check=False).stdout.split()
    return sorted(name for name in names if name != ".quorate" and f"-{PAST_YEAR}" not in name[-28:])


def has_timer(host):
    return (
        host.run(f"systemctl is-active {UNIT}.timer && systemctl is-enabled {UNIT}.timer", check=False).returncode == 0
    )


def result_of(lab, job, hosts, **variables):
    """The job's `etcd_result`, and its run."""
    folder = lab.workspace.scratch("result")
    keeping = {"ansible.builtin.copy": {"content": "{{ etcd_result | to_json }}", "dest": f"{folder}/result"}}
    tasks = [
        {"ansible.builtin.import_role": {"name": "quorate.etcd.etcd", "tasks_from": job}},
        {**keeping, "delegate_to": "localhost", "run_once": True, "changed_when": False},
    ]
    (folder / "site.yml").write_text(json.dumps([{"hosts": "etcd", "gather_facts": False, "tasks": tasks}]))
    run = lab.playbook(folder / "site.yml", {"etcd": hosts}, vars=variables)
    return json.loads((folder / "result").read_text()), run


def change_one_byte(path, offset=20000):
    with path.open("r+b") as file:
        file.seek(offset)
        byte = file.read(1)
        file.seek(offset)
        file.write(bytes([byte[0] ^ 1]))
