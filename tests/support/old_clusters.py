"""Clusters with a past. `old_cluster` builds one, and `age` gives a past to one that runs."""

import json
import re
from contextlib import closing
from dataclasses import dataclass
from datetime import timedelta

from lab import etcd, handbuilt, programs, wait_until
from lab.shell import in_parallel
from support.breakages.tls import Authority
from support.breakages.units import make_leader
from support.clusters import PAST_YEAR, boot
from support.gateway import Gateway

BACKUP_FOLDER = "/var/backups/etcd"
BACKUP_DAYS = (f"{PAST_YEAR}0301", f"{PAST_YEAR}0302", f"{PAST_YEAR}0303")
ASIDE_AT_THE_RESTORE = f"aside-{PAST_YEAR}0304T090000Z"
ASIDE_AT_THE_REPLACEMENT = f"aside-{PAST_YEAR}0610T090000Z"
WATCHER_UNIT = "old-watcher"
SMALL_KEYS = {f"/old/small/{number:04}": f"value {number}" for number in range(1000)}
LARGE_KEYS = {f"/old/large/{number}": str(number) * 200_000 for number in range(3)}
LEASED_KEYS = tuple(f"/old/leased/{number}" for number in range(3))
JOURNAL_LINES = 2000

# etcd begins a new segment of its log after 64 MB.
_SEGMENT_MEGABYTES = 64
_SNAPSHOT_COUNT = 20
_LEASE_SECONDS = 7 * 24 * 3600
_SNAPSHOT_APPLIED = re.compile(r'"msg":"applied snapshot"|finished applying incoming snapshot')
_FOLDER = "/run/aging"
_DROP_IN = "/run/systemd/system/etcd.service.d/zz-aging.conf"
_DROP_IN_TEXT = f"""[Service]
Restart=no
EnvironmentFile={_FOLDER}/settings
ExecStartPre=/bin/cat {_FOLDER}/lines
"""
# These replace the cluster's own settings while it ages.
_SETTINGS = {
    "ETCD_SNAPSHOT_COUNT": _SNAPSHOT_COUNT,
    "ETCD_STRICT_RECONFIG_CHECK": "false",
    "ETCD_QUOTA_BACKEND_BYTES": 0,
    "ETCD_HEARTBEAT_INTERVAL": 100,
    "ETCD_ELECTION_TIMEOUT": 1000,
    "ETCD_INITIAL_CLUSTER_STATE": "existing",
}


@dataclass(frozen=True)
class _Member:
    name: str
    peer_url: str
    data_dir: str


def old_cluster(lab, members, spares=0, *, shape="debian", settings=None, **options):
    """What `by_hand` gives, with the past that `age` describes. The old backups do not hold the key `precious`."""
    hosts = boot(lab, members + spares, **options)
    handbuilt.cluster(hosts[:members], shape, settings=settings)
    for spare in hosts[members:]:
        handbuilt.install(spare, shape)
    age(hosts[:members])
    etcd.put(hosts[0], "precious", "data")
    return hosts


def age(hosts):
    """Give a past to the running cluster of exactly these hosts, such as `found` or `tls.cluster` builds.

    It must run as the unit `etcd` with its settings in variables, and have authentication off. It keeps its keys, its
    settings and its certificates. It gets a new cluster ID and new member IDs, and any member may lead afterwards.

    A test can rely on this:

    - Old backups. The first host has three in /var/backups/etcd, which `old_backups` lists. They are named
      `etcd-ID-2024030NT020000.000000Z.db` for N from 1 to 3, and are as old as their names say. ID is that of the
      cluster before the earlier restore, so not the present one. In each, `/old/last-backup` holds its day, such as
      `20240301`. They hold the keys that the cluster had before this call, and no other key under `/old/`.
    - An earlier restore, by hand, of the newest of them. Every host has the data from before it in
      `DATA_DIR.aside-20240304T090000Z/member`.
    - A replaced member, if there are two or more: the last host but one. Its former data, which has the present
      cluster ID, is in `DATA_DIR.aside-20240610T090000Z/member`. `set_aside` lists neither of these folders.
    - Raft snapshots on every member, and a purged log on all but the replaced one, which began with a snapshot.
    - The keys in SMALL_KEYS and LARGE_KEYS, and those in LEASED_KEYS, each with a lease of a week. All begin with
      `/old/`. The database has less than 3 MB. The history is compacted, and its revision is above the backups'.
    - A watcher of `/old/` on the first host, connected to that member: the transient unit `old-watcher`. etcd
      without TLS waits 7 s for a watcher when it is stopped, so a test that has no use for it calls `stop_watcher`.
    - In every journal, a crash on a damaged database, and after it more than 2000 lines.
    - With TLS, an earlier CA that has expired and that nobody trusts. Every host has it and its key beside the file of
      the present CA, as `ca.crt.old` and `ca.key.old`, and a certificate that it signed as `server.crt.old`.
    """
    members = dict(zip(hosts, in_parallel(_member_on, hosts), strict=True))
    initial_cluster = ",".join(f"{member.name}={member.peer_url}" for member in members.values())
    snapshot = _take_backups(hosts[0])
    in_parallel(lambda host: _borrow_the_unit(host, initial_cluster), hosts)
    _kill(hosts)

    def crash_and_restore(host):
        _crash(host, members[host])
        _restore(host, members[host], snapshot, initial_cluster)
        _start_with_a_long_journal(host)

    in_parallel(crash_and_restore, hosts)
    *others, last = hosts
    replaced = others.pop() if others else None
    if replaced:
        make_leader(last, hosts)
        _remove(replaced, members[replaced], last)
    _use(last)
    if replaced:
        _add_again(replaced, members[replaced], last)
    for host in (*others, last):
        wait_until(lambda host=host: _can_purge(host, members[host]), f"a second segment of the log on {host.name}")
    _kill(hosts)
    in_parallel(lambda host: _purge_the_log(host, members[host]), [*others, last])
    in_parallel(_give_the_unit_back, hosts)
    if hosts[0].tls:
        _leave_an_earlier_ca(hosts)
    start_watcher(hosts[0])


def old_backups(host):
    """The paths of the backups that `age` has left on the first host, oldest first."""
    return sorted(host.run(f"ls {BACKUP_FOLDER}/etcd-*-{PAST_YEAR}*.db", check=False).stdout.split())


def start_watcher(host):
    """It connects again whenever it loses its member, until the host reboots."""
    scheme = "https" if host.tls else "http"
    command = [programs.on_host(_programs(host) / "etcdctl"), f"--endpoints={scheme}://{host.address}:2379"]
    if host.tls:
        command += [f"--{name}={path}" for name, path in zip(("cacert", "cert", "key"), host.tls, strict=True)]
    unit = [f"--unit={WATCHER_UNIT}", "--setenv=ETCDCTL_API=3", "--property=Restart=always", "--property=RestartSec=3"]
    host.run(["systemd-run", *unit, *command, "watch", "--prefix", "/old/"])


def stop_watcher(host):
    host.run(f"systemctl stop {WATCHER_UNIT}")


def routine_lines(count):
    """What a busy etcd logs all day."""
    entry = {"level": "warn", "caller": "etcdserver/util.go:170", "msg": "apply request took too long"}
    return "".join(json.dumps({**entry, "took": f"{100 + number}ms"}) + "\n" for number in range(count))


def _programs(host):
    return programs.etcd(host.etcd or programs.DEFAULT)


def _member_on(host):
    settings = host.environment()
    peer_url = settings.get("ETCD_INITIAL_ADVERTISE_PEER_URLS", "http://localhost:2380")
    return _Member(settings["ETCD_NAME"], peer_url, settings["ETCD_DATA_DIR"])


def _take_backups(host):
    """Returns the content of the newest."""
    cluster_id = etcd.status(host).cluster_id
    host.run(f"install --directory --mode=700 {BACKUP_FOLDER}")
    for day in BACKUP_DAYS:
        path = f"{BACKUP_FOLDER}/etcd-{cluster_id}-{day}T020000.000000Z.db"
        etcd.put(host, "/old/last-backup", day)
        host.etcdctl("snapshot", "save", path)
        host.run(f"chmod 600 {path} && touch --date='{day} 02:00 UTC' {path}")
    return host.read_bytes(path)


def _borrow_the_unit(host, initial_cluster):
    settings = {**_SETTINGS, "ETCD_INITIAL_CLUSTER": initial_cluster}
    # etcd 3.3 has no such setting, and always serves the gateway.
    if host.etcd != "3.3":
        settings["ETCD_ENABLE_GRPC_GATEWAY"] = "true"
    host.write(f"{_FOLDER}/settings", "".join(f"{key}={value}\n" for key, value in settings.items()))
    host.write(f"{_FOLDER}/lines", "")
    host.write(_DROP_IN, _DROP_IN_TEXT)
    host.run("systemctl daemon-reload")


def _give_the_unit_back(host):
    host.run(f"rm -r {_FOLDER} {_DROP_IN} && systemctl daemon-reload && systemctl reset-failed etcd")
    host.run("systemctl start etcd")


def _kill(hosts):
    """A leader that is stopped gently spends seconds on handing over to members that are stopping too."""
    in_parallel(lambda host: host.run("systemctl kill --signal=KILL etcd; systemctl stop etcd"), hosts)


def _set_aside(host, member, suffix):
    aside = f"{member.data_dir}.{suffix}"
    host.run(f"mkdir --mode=700 {aside} && mv {member.data_dir}/member {aside} && rm -f {aside}/member/wal/*.tmp")


def _crash(host, member):
    database = f"{member.data_dir}/member/snap/db"
    host.run(f"cp -p {database} {_FOLDER}/db && dd if=/dev/zero of={database} bs=4096 count=2 conv=notrunc")
    host.run("systemctl start etcd", check=False)
    wait_until(lambda: not host.main_pid(), f"etcd on {host.name} to crash")
    host.run(f"cp -p {_FOLDER}/db {database}")


def _restore(host, member, snapshot, initial_cluster):
    tool = _programs(host) / "etcdutl"
    if not tool.exists():
        tool = _programs(host) / "etcdctl"
    host.write(f"{_FOLDER}/snapshot.db", snapshot)
    _set_aside(host, member, ASIDE_AT_THE_RESTORE)
    restored = f"{member.data_dir}.restored"
    host.run(
        f"ETCDCTL_API=3 {programs.on_host(tool)} snapshot restore {_FOLDER}/snapshot.db --data-dir={restored} "
        f"--name={member.name} --initial-advertise-peer-urls={member.peer_url} --initial-cluster={initial_cluster} "
        f"--initial-cluster-token=an-earlier-restore && chown -R --reference={member.data_dir} {restored} && "
        f"mv {restored}/member {member.data_dir} && rmdir {restored}"
    )


def _start_with_a_long_journal(host):
    """etcd logs one message at most 100 times a second, so a command of its unit writes the lines."""
    host.write(f"{_FOLDER}/lines", routine_lines(JOURNAL_LINES))
    host.run(f"systemctl start etcd && truncate --size=0 {_FOLDER}/lines")


def _remove(host, member, via):
    via.etcdctl("member", "remove", etcd.status(host).member_id)
    _kill([host])
    _set_aside(host, member, ASIDE_AT_THE_REPLACEMENT)


def _add_again(host, member, via):
    via.etcdctl("member", "add", member.name, f"--peer-urls={member.peer_url}")
    host.run("systemctl start --no-block etcd")
    # It may take 7 s more to say that it is ready.
    wait_until(lambda: _SNAPSHOT_APPLIED.search(host.journal(lines=200)), f"a snapshot on {host.name}", interval=0.1)


def _use(host):
    with closing(Gateway(host)) as gateway:
        gateway.lengthen_the_log(_SEGMENT_MEGABYTES)
        gateway.put(SMALL_KEYS)
        for key, value in LARGE_KEYS.items():
            gateway.put({key: value})
        for key in LEASED_KEYS:
            gateway.put({key: "held"}, lease=gateway.call("lease/grant", TTL=_LEASE_SECONDS)["ID"])
        for number in range(2 * _SNAPSHOT_COUNT):
            revision = gateway.put({"/old/counter": str(number)})
            if number % _SNAPSHOT_COUNT == 0:
                gateway.call("kv/compaction", revision=revision, physical=True)


def _can_purge(host, member):
    """Whether a raft snapshot covers the whole first segment. The names of both end in an index."""

    def indexes(pattern):
        names = host.run(f"ls {member.data_dir}/member/{pattern}").stdout
        return [int(index, 16) for index in re.findall(r"-([0-9a-f]{16})\.\w+$", names, re.MULTILINE)]

    return 0 < max(indexes("wal/*.wal")) < max(indexes("snap/*.snap"))


def _purge_the_log(host, member):
    """etcd itself would delete this file, but it looks only every 30 s."""
    host.run(f"rm {member.data_dir}/member/wal/0000000000000000-0000000000000000.wal")


def _leave_an_earlier_ca(hosts):
    authority = Authority()
    expired = timedelta(days=-30)
    certificate = authority.certificate(lasts=expired)
    for host in hosts:
        folder = host.tls[0].rpartition("/")[0]
        host.write(f"{folder}/ca.crt.old", certificate)
        host.write(f"{folder}/ca.key.old", authority.key, mode=0o600)
        host.write(f"{folder}/server.crt.old", authority.issue(host, lasts=expired)[0])
