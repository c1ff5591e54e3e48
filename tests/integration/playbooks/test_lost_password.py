"""root's password is lost, and the command that `status` prints sets a new one."""

import base64
import re

import pytest
from lab import etcd, wait_until
from support.advice import assert_healthy, status
from support.backups import SELDOM, fire
from support.breakages import disks, tls, units
from support.breakages.logins import LOST_PASSWORD, NEW_LOGIN, NEW_PASSWORD, prepare_reset
from support.clusters import assert_unharmed, boot, by_hand, found, refusal
from support.old_clusters import age, old_cluster, stop_watcher
from support.securing import as_user, authentication_is_on

pytestmark = pytest.mark.slow
RESET = {"etcd_auth_reset_password": True}
LOST_LOGIN = {"etcd_auth_user": "root", "etcd_auth_password": LOST_PASSWORD}
APP = {"user": "app", "password": "of-the-application"}
PRIVATE_UNIT = "quorate-password-reset-etcd"


def over_http(lab):
    return old_cluster(lab, 3)


def with_our_ca(lab):
    hosts = boot(lab, 3)
    found(lab, hosts)
    age(hosts)
    etcd.put(hosts[0], "precious", "data")
    return hosts


def with_a_ca_whose_key_is_elsewhere(lab):
    hosts = tls.cluster(lab, 3, tls.Authority())
    age(hosts)
    for host in hosts:
        host.run(f"rm -f {tls.PKI}/ca.key")
    return hosts


def lose_the_password(host):
    commands = (
        "role add app",
        "role grant-permission app --prefix readwrite /witness/",
        f"user add app:{APP['password']}",
        "user grant-role app app",
    )
    for command in commands:
        host.etcdctl(*command.split())
    units.enable_authentication(host, LOST_PASSWORD)


def printed_reset(lab):
    finding = status(lab).only_error("access-denied")
    assert finding["fix"] is None
    return prepare_reset(finding)


def listeners(host):
    """The local addresses of its TCP listeners, as the kernel lists them."""
    rows = (line.split() for line in host.run("cat /proc/net/tcp /proc/net/tcp6").stdout.splitlines())
    return sorted(address for _, address, _, state, *_ in rows if state == "0A")


def leftovers(host):
    return host.run(f"find /run -name '{PRIVATE_UNIT}*'").stdout.split()


def assert_only_the_new_password_works(host):
    assert authentication_is_on(host)
    assert as_user(host, NEW_LOGIN, "get", "precious", "--print-value-only").stdout == "data\n"
    assert "authentication failed" in as_user(host, LOST_LOGIN, "get", "precious").stderr


def assert_no_secret(text):
    coded = [base64.b64encode(NEW_PASSWORD[shift:].encode()).decode()[:-4] for shift in range(3)]
    assert not any(form in text for form in (NEW_PASSWORD[:13], "PRIVATE KEY", *coded))


@pytest.mark.parametrize(
    ("build", "restarts"), [(over_http, 1), (with_our_ca, 0), (with_a_ca_whose_key_is_elsewhere, 1)]
)
def test_the_printed_command_sets_a_new_password_and_loses_no_write(lab, build, restarts):
    hosts = build(lab)
    stop_watcher(hosts[0])
    lose_the_password(hosts[0])
    credentials = hosts[0].tls.read_from(hosts[0]) if hosts[0].tls else None
    refusal(lab, "access", {"etcd": hosts}, "authentication rejected this run", vars=NEW_LOGIN)
    before = [(host.fingerprint(), listeners(host)) for host in hosts]
    pids = [host.main_pid() for host in hosts]

    command = printed_reset(lab)
    assert command.variables == {"etcd_auth_reset_password": "true"}
    with lab.witness(hosts, tls=credentials, **APP) as witness:
        run = lab.start_command(command.words[1:], {"ANSIBLE_VERBOSITY": "3", "ANSIBLE_DIFF_ALWAYS": "1"}).wait()
    assert_unharmed(witness)
    assert_only_the_new_password_works(hosts[2])
    assert sum(host.main_pid() != pid for host, pid in zip(hosts, pids, strict=True)) == restarts
    assert [(host.fingerprint(), listeners(host)) for host in hosts] == before
    assert not any(map(leftovers, hosts))
    assert_no_secret(run.output + "".join(host.run("journalctl --no-pager").stdout for host in hosts))
    assert_healthy(status(lab, **NEW_LOGIN), hosts)
    assert command.run(lab).changed == 0


@pytest.mark.parametrize(("shape", "version"), [("debian", "3.5"), ("rpm", "3.3"), ("debian", "3.4")])
def test_a_cluster_of_one_pauses_and_its_timer_gets_the_password(lab, shape, version):
    (host,) = by_hand(lab, 1, shape=shape, etcd=version)
    lose_the_password(host)
    lab.playbook("backup", vars={**LOST_LOGIN, "etcd_backup_schedule": SELDOM})
    refusal(lab, "access", {"etcd": [host]}, "etcd_allow_downtime", vars={**NEW_LOGIN, **RESET})

    wrong_user = {**NEW_LOGIN, **RESET, "etcd_auth_user": "app", "etcd_allow_downtime": True}
    failed = lab.playbook("access", vars=wrong_user, check=False)
    assert failed.rc != 0 and "no user app with the role root" in failed.output, failed.output
    app_login = {"etcd_auth_user": "app", "etcd_auth_password": APP["password"]}
    wait_until(lambda: as_user(host, app_login, "put", "/witness/a", "b").returncode == 0, "the usual member")
    assert not leftovers(host)

    printed_reset(lab).run(lab)
    assert_only_the_new_password_works(host)
    assert fire(host) == []


def test_a_peer_key_that_only_a_group_of_the_unit_can_read_serves_the_reset_too(lab):
    (host,) = tls.cluster(lab, 1, tls.Authority())
    host.write("/etc/systemd/system/etcd.service.d/keys.conf", "[Service]\nSupplementaryGroups=keys\n")
    host.run(f"groupadd keys && rm -f {tls.PKI}/ca.key && chown root:keys {tls.PKI}/*.key && chmod 640 {tls.PKI}/*.key")
    host.run("systemctl daemon-reload && systemctl restart etcd")
    etcd.wait_healthy(host)
    lose_the_password(host)
    printed_reset(lab).run(lab)
    assert_only_the_new_password_works(host)


def test_no_member_is_stopped_that_the_initial_corruption_check_would_keep_down(lab):
    hosts = boot(lab, 3)
    # etcd 3.5 knows its peers at the time of its initial check only from a raft snapshot.
    found(
        lab, hosts, {"etcd_tls": "disabled", "etcd_data_dir": disks.DATA, "etcd_settings": {"ETCD_SNAPSHOT_COUNT": 1}}
    )
    units.make_leader(hosts[2], hosts)
    etcd.put(hosts[0], "precious", "data")
    disks.plant_canary(hosts[2])
    lose_the_password(hosts[0])
    wait_until(lambda: hosts[2].run(f"grep -q {disks.GENUINE} {disks.DB}", check=False).returncode == 0, "the canary")
    disks.alter_canary(hosts[2], disks.DB)
    variables = {**NEW_LOGIN, **RESET}
    run = refusal(lab, "access", {"etcd": hosts}, "differs from that of", vars=variables)

    key, value = re.search(r"Set (\w+)=(\S+) in /etc/default/etcd", " ".join(run.output.split())).groups()
    (host,) = (host for host in hosts if f"{host.name}: The data of this member" in run.output)
    units.set_to(host, key, value)
    host.run("systemctl restart etcd")
    lab.playbook("access", vars=variables)
    assert_only_the_new_password_works(host)
    status(lab, **NEW_LOGIN).only_error("data-differs", hosts[2])


def kill_during_the_reset(lab, hosts, **variables):
    """Kill the controller and the host's module while the private listener is up. Returns that host."""
    for host in hosts:
        # This holds the module back once it has started the listener.
        hold = "[Service]\nExecStartPost=/bin/sh -c 'until [ -e /run/go-on ]; do sleep 0.1; done'\n"
        host.write(f"/etc/systemd/system/{PRIVATE_UNIT}.service.d/hold.conf", hold)
    running = lab.start_playbook("access", vars={**NEW_LOGIN, **RESET, **variables})
    (host,) = wait_until(lambda: [host for host in hosts if host.main_pid(PRIVATE_UNIT)], "the listener", 120)
    waiting = wait_until(lambda: _parent_of_systemctl_start(host), "the module to wait for the listener")
    running.kill()
    host.run(["kill", "-KILL", waiting], check=False)
    for each in hosts:
        each.write("/run/go-on", "")
    return host


def _parent_of_systemctl_start(host):
    for line in host.run("grep -las start /proc/[0-9]*/cmdline", check=False).stdout.split():
        words = host.run(["cat", line], check=False).stdout.split("\0")
        if words[0].endswith("systemctl") and PRIVATE_UNIT in words:
            return host.run(["awk", "/^PPid/ {print $2}", line.replace("cmdline", "status")]).stdout.strip()
    return ""


def test_a_killed_reset_shows_and_can_be_repeated(lab):
    hosts = over_http(lab)
    stop_watcher(hosts[0])
    lose_the_password(hosts[0])
    with lab.witness(hosts, **APP) as witness:
        host = kill_during_the_reset(lab, hosts, etcd_start_timeout=300, etcd_lock_ttl=2)
        # The only key that is left is the listener's own, whose certificate is no client's.
        folder = f"/run/{PRIVATE_UNIT}"
        assert host.run(["grep", "-rlsD", "skip", "PRIVATE KEY", folder]).stdout.split() == [f"{folder}/server.key"]
        report = status(lab)
        assert report.errors and report.health[host.name] != "healthy"
        pids = [other.main_pid() for other in hosts if other is not host]
        prepare_reset(report.only_error("access-denied")).run(lab)
    assert_unharmed(witness)
    assert [other.main_pid() for other in hosts if other is not host] == pids
    assert_only_the_new_password_works(host)
    assert not leftovers(host)
    assert_healthy(status(lab, **NEW_LOGIN), hosts)


def test_after_a_kill_the_listener_ends_by_itself_and_the_member_returns(lab):
    (host,) = by_hand(lab, 1)
    lose_the_password(host)
    before = listeners(host)
    kill_during_the_reset(lab, [host], etcd_start_timeout=5, etcd_allow_downtime=True)
    wait_until(lambda: as_user(host, LOST_LOGIN, "get", "precious").returncode == 0, "the usual member", 120)
    assert listeners(host) == before
    assert not host.exists(f"/run/{PRIVATE_UNIT}")
