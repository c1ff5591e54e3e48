"""What a new cluster has with no variable, and how an older one gets there while it serves."""

import http.client
import re
import ssl
import time

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.releases import DEFAULT_RELEASE
from lab import etcd, handbuilt, programs, release_site, wait_until
from support.advice import Command, consent, run_fix, status
from support.backups import SELDOM
from support.breakages import disks, units
from support.clusters import OWN_TLS, PLAIN, assert_unharmed, assert_voters, boot, by_hand, found, refusal, use_own_tls
from support.releases import Release
from support.securing import FINISH, ROOT_LOGIN, answers_over_http, exported
from support.upgrades import CURRENT, archive_of, versions

slow = pytest.mark.slow
DEFAULTS = {
    "ETCD_AUTO_COMPACTION_MODE": "periodic",
    "ETCD_AUTO_COMPACTION_RETENTION": "1h",
    "ETCD_EXPERIMENTAL_INITIAL_CORRUPT_CHECK": "true",
    "ETCD_EXPERIMENTAL_COMPACT_HASH_CHECK_ENABLED": "true",
    "ETCD_PEER_CERT_ALLOWED_HOSTNAME": "peer.etcd.invalid",
}
# etcd 3.5 knows its peers at the time of its initial check only from a raft snapshot.
WITH_RAFT_SNAPSHOTS = {**PLAIN, "etcd_data_dir": disks.DATA, "etcd_settings": {"ETCD_SNAPSHOT_COUNT": 1}}
LOCALHOST_ONLY = dict.fromkeys(
    (
        *("ETCD_LISTEN_PEER_URLS", "ETCD_INITIAL_ADVERTISE_PEER_URLS", "ETCD_INITIAL_CLUSTER"),
        *("ETCD_LISTEN_CLIENT_URLS", "ETCD_ADVERTISE_CLIENT_URLS"),
    )
)


def is_sandboxed(host):
    """As the kernel tells it."""
    state = host.read(f"/proc/{host.main_pid()}/status")
    mounts = host.read(f"/proc/{host.main_pid()}/mounts")
    wanted = ("NoNewPrivs:\t1", "CapBnd:\t0000000000000000", "Umask:\t0077")
    return all(line in state for line in wanted) and bool(re.search(r" /etc \S+ ro,", mounts))


def is_admitted(host, port, files):
    ca, certificate, key = files
    context = ssl.create_default_context(cafile=ca)
    context.load_cert_chain(certificate, key)
    connection = http.client.HTTPSConnection(host.address, port, context=context, timeout=5)
    try:
        connection.request("GET", "/version")
        return connection.getresponse().status == 200
    except (ssl.SSLError, ConnectionError):
        return False
    finally:
        connection.close()


def codes(lab, groups=None, **variables):
    return {one["code"] for one in status(lab, groups, with_all=True, **variables)["findings"]} - {"slow-disk"}


def finding_of(lab, code, groups=None):
    return next(one for one in status(lab, groups, with_all=True)["findings"] if one["code"] == code)


def test_a_new_cluster_on_debian_12_has_every_default_and_no_finding(lab, tmp_path):
    (host,) = hosts = boot(lab, 1, etcd="3.4")
    with release_site.serving(tmp_path / "site", hosts, CURRENT):
        found(lab, hosts, {"etcd_backup_schedule": SELDOM})
    assert versions(hosts) == [DEFAULT_RELEASE]
    assert host.environment().items() >= DEFAULTS.items()
    assert is_sandboxed(host)
    assert codes(lab) == set()
    application = exported(lab, None, tmp_path)
    assert is_admitted(host, 2379, application)
    assert not is_admitted(host, 2380, application)


@slow
@pytest.mark.parametrize("installed", [False, True], ids=["offered", "installed"])
def test_without_the_archive_the_refusal_names_both_ways_and_each_works(lab, installed):
    first, second = hosts = boot(lab, 2, etcd="3.4")
    for host in hosts if installed else ():
        host.run("apt-get update && apt-get install --yes etcd-server")
    run = lab.playbook("cluster", {"etcd": [first]}, vars={"etcd_bootstrap_size": 1}, check=False)
    assert run.rc != 0
    assert "set etcd_archive to" in run.output
    (way,) = set(re.findall(r"too old to be safe, with etcd_install=(\w+)", run.output))
    found(lab, [first], {"etcd_install": way})
    found(lab, [second], archive_of(CURRENT))
    assert versions(hosts) == [programs.etcd_version("3.4"), DEFAULT_RELEASE]
    assert first.environment()["ETCD_EXPERIMENTAL_CORRUPT_CHECK_TIME"] == "12h"
    assert codes(lab, {"etcd": [first]}) == {"old-version", "no-backup"}
    assert codes(lab, {"etcd": [second]}) == {"no-backup"}


@slow
@pytest.mark.long
def test_joiners_restores_upgrades_and_a_new_ca_keep_the_defaults(lab, tmp_path):
    hosts = boot(lab, 3, etcd="3.5.16")
    # Debian 13 has started its own etcd on the last host.
    hosts[2].run("apt-get update && apt-get install --yes etcd-server")
    found(lab, hosts[:1], {**archive_of("3.5"), "etcd_data_dir": "/usr/local/my 100% data"})

    def check():
        use_own_tls(hosts)
        assert_voters(hosts)
        for host in hosts:
            assert host.environment().items() >= DEFAULTS.items()
            assert is_sandboxed(host)
        assert codes(lab, **login) <= {"no-backup"}

    login = {}
    with release_site.serving(tmp_path / "site", hosts, "3.5", CURRENT):
        assert "unit sets" not in lab.playbook("cluster").output
        assert versions(hosts[:1]) * 3 == [member["version"] for member in status(lab)["members"]]
        check()
        lab.playbook("upgrade", vars={"etcd_version": DEFAULT_RELEASE})
    cluster_id = etcd.status(hosts[0]).cluster_id
    lab.playbook("restore", vars={"etcd_restore_backup": "latest", "etcd_restore_confirm": cluster_id})
    check()
    lab.playbook("rotate_ca")
    lab.playbook("rotate_ca", vars={"etcd_rotate_ca_finish": True})
    check()

    login = ROOT_LOGIN
    lab.playbook("access", vars={**login, "etcd_auth_enabled": True})
    application = exported(lab, None, tmp_path, **login)
    assert [is_admitted(host, 2379, application) for host in hosts] == [True] * 3
    assert [is_admitted(host, 2380, application) for host in hosts] == [False] * 3


@slow
def test_a_restore_onto_empty_hosts_has_the_defaults(lab, tmp_path):
    hosts = boot(lab, 1)
    found(lab, hosts)
    lab.playbook("backup", vars={"etcd_backup_fetch": str(tmp_path / "fetched")})
    (snapshot,) = (tmp_path / "fetched").iterdir()
    hosts = boot(lab, 2)
    run = lab.playbook("restore", vars={"etcd_restore_from": str(snapshot), "etcd_restore_confirm": "empty"})
    assert "It compacts its history" in run.output
    assert [host.environment().items() >= DEFAULTS.items() for host in hosts] == [True, True]


@slow
def test_steady_writes_to_one_key_never_reach_the_quota(lab):
    quota = 16_000_000
    settings = {
        "ETCD_QUOTA_BACKEND_BYTES": quota,
        "ETCD_AUTO_COMPACTION_RETENTION": "2s",
        "ETCD_EXPERIMENTAL_COMPACT_HASH_CHECK_TIME": "1s",
    }
    hosts = boot(lab, 3)
    found(lab, hosts, {"etcd_settings": settings})
    value = "x" * 100_000
    for _ in range(3 * quota // len(value)):
        hosts[0].etcdctl("put", "one-key", input=value)
        time.sleep(0.05)
    assert disks.alarms(hosts[0]) == []
    assert codes(lab, etcd_settings=settings) == {"no-backup"}
    assert any("successfully checked hash on whole cluster" in host.journal(lines=300) for host in hosts)


@slow
def test_the_corruption_check_keeps_wrong_data_down_and_the_advice_rebuilds_it(lab):
    hosts = boot(lab, 3)
    found(lab, hosts, WITH_RAFT_SNAPSHOTS)
    disks.plant_canary(hosts[2])
    units.stop(hosts[2])
    disks.alter_canary(hosts[2], disks.DB)
    units.start_in_vain(hosts[2])
    error = status(lab).only_error("member-down", hosts[2])
    assert error["fix"]["variables"] == {"etcd_replace": hosts[2].name}
    run_fix(lab, error)
    assert disks.own_value(hosts[2], disks.CANARY) == disks.GENUINE


@slow
def test_no_sound_member_is_stopped_while_anothers_data_would_keep_it_down(lab):
    hosts = boot(lab, 3)
    found(lab, hosts, WITH_RAFT_SNAPSHOTS)
    units.make_leader(hosts[0], hosts)
    disks.plant_canary(hosts[2])
    time.sleep(0.5)
    disks.alter_canary(hosts[2], disks.DB)
    refusal(lab, "restart", {"etcd": hosts}, "initial corruption check can keep it from starting")

    # A reboot does not ask.
    units.stop(hosts[1])
    units.start_in_vain(hosts[1])
    (down,) = [one for one in status(lab)["findings"] if one["code"] == "member-down"]
    key, value = re.search(r"Set (\w+)=(\S+) in /etc/default/etcd", down["remedy"]).groups()
    units.set_to(hosts[1], key, value)
    consent(lab, down)
    run_fix(lab, status(lab).only_error("data-differs", hosts[2]))
    assert [disks.own_value(host, disks.CANARY) for host in hosts] == [disks.GENUINE] * 3


@slow
def test_a_cluster_of_the_last_release_is_left_alone_and_its_fixes_lose_no_write(lab, tmp_path):
    hosts = boot(lab, 3)
    Release(lab, "1.1.0", tmp_path / "release").playbook("cluster", vars={"etcd_bootstrap_size": 3})
    use_own_tls(hosts)
    hosts[1].run("chown root /etc/etcd/pki/peer.key && chmod 644 /etc/etcd/pki/peer.key /etc/etcd/pki/ca.key")
    application = exported(lab, None, tmp_path)
    before = [(host.main_pid(), host.fingerprint()) for host in hosts]
    assert lab.playbook("cluster").changed == 0
    assert [(host.main_pid(), host.fingerprint()) for host in hosts] == before
    assert codes(lab) == {"no-compaction", "peer-port-open", "file-permissions", "no-backup"}
    assert is_admitted(hosts[0], 2380, application)

    with lab.witness(hosts, tls=OWN_TLS.read_from(hosts[0])) as witness:
        for code in ("file-permissions", "no-compaction", "peer-port-open"):
            run_fix(lab, finding_of(lab, code))
    assert_unharmed(witness, pause=1)
    assert codes(lab) == {"no-backup"}
    assert [is_admitted(host, 2380, application) for host in hosts] == [False] * 3
    assert hosts[1].run("runuser -u nobody cat /etc/etcd/pki/peer.key", check=False).returncode != 0


@slow
def test_plain_http_is_cleared_by_its_fix_and_the_peer_port_is_closed_too(lab, tmp_path):
    hosts = by_hand(lab, 3)
    assert codes(lab) == {"plain-http", "no-compaction", "no-backup", "state-new"}
    assert "plain-http" not in codes(lab, **PLAIN)
    with lab.witness(hosts) as witness:
        run_fix(lab, finding_of(lab, "plain-http"))
    assert_unharmed(witness, pause=1)
    lab.playbook("enable_tls", vars=FINISH)
    assert codes(lab) == {"no-compaction"}
    assert not is_admitted(hosts[0], 2380, exported(lab, None, tmp_path))


@slow
def test_kubernetes_compacts_its_own_cluster(lab):
    hosts = by_hand(lab, 1)
    etcd.put(hosts[0], "compact_rev_key", "2")
    assert "no-compaction" not in codes(lab)


@slow
def test_every_kind_of_open_file_is_found_and_closed_without_a_restart(lab):
    (host,) = by_hand(lab, 1)
    lab.playbook("backup")
    host.run(f"chmod -R o+rX /var/backups/etcd {disks.DATA} && chmod 666 {units.ENV}")
    (snapshot,) = host.run("ls /var/backups/etcd/*.db").stdout.split()
    finding = finding_of(lab, "file-permissions")
    assert all(path in finding["cause"] for path in (snapshot, disks.DB, units.ENV))
    pid = host.main_pid()
    run_fix(lab, finding)
    assert host.main_pid() == pid
    for test, path in (("-r", snapshot), ("-r", disks.DB), ("-w", units.ENV)):
        assert host.run(["runuser", "-u", "nobody", "--", "test", test, path], check=False).returncode == 1
    assert "file-permissions" not in codes(lab)


def on_localhost_with_data(lab, count):
    hosts = boot(lab, count)
    handbuilt.cluster(hosts[:1], settings=LOCALHOST_ONLY)
    etcd.put(hosts[0], "precious", "data", endpoint="http://127.0.0.1:2379")
    return hosts


@slow
def test_an_etcd_on_localhost_grows_with_tls_as_the_refusal_says(lab):
    hosts = on_localhost_with_data(lab, 2)
    downtime = {"etcd_allow_downtime": True}
    run = refusal(lab, "cluster", {"etcd": hosts}, "anybody on the network", "etcd_tls=disabled", vars=downtime)
    commands = dict.fromkeys(re.findall(r"`(ansible-playbook [^`]*enable_tls[^`]*)`", run.output))
    for command in commands:
        Command.parse(command).run(lab)
        assert not answers_over_http(hosts[0], 2379) and not answers_over_http(hosts[0], 2380)
    lab.playbook("cluster", vars=downtime)
    use_own_tls(hosts)
    assert_voters(hosts)
    assert etcd.get(hosts[1], "precious") == "data"
    assert not [port for host in hosts for port in (2379, 2380) if answers_over_http(host, port)]


@slow
def test_an_etcd_on_localhost_is_opened_by_no_other_way_without_consent(lab):
    hosts = on_localhost_with_data(lab, 2)
    first = {"etcd": hosts[:1]}
    listening = {"ETCD_LISTEN_CLIENT_URLS": "http://0.0.0.0:2379", "ETCD_ADVERTISE_CLIENT_URLS": "http://etcd1:2379"}
    refusal(lab, "cluster", first, "anybody on the network", vars={"etcd_settings": listening})
    lab.playbook("backup", first)
    refusal(lab, "restore", {"etcd": hosts}, "anybody on the network", vars={"etcd_restore_backup": "latest"})
    lab.playbook("cluster", vars={**PLAIN, "etcd_allow_downtime": True})
    assert_voters(hosts)
    wait_until(lambda: answers_over_http(hosts[1], 2379), "the joiner to serve")
