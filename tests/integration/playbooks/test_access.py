"""`access`, and the other jobs on a cluster that it has secured."""

import base64
import json
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from lab import kubeadm, programs
from support.advice import status
from support.breakages import hands
from support.clusters import PACKAGE, assert_unharmed, boot, by_hand, found, refusal
from support.securing import APP_LOGIN, ROOT_LOGIN, SECURED, as_user, authentication_is_on, exported

slow = pytest.mark.slow
PASSWORDS = [login["etcd_auth_password"] for login in (ROOT_LOGIN, APP_LOGIN)]


PROXY = """
import asyncio, ssl

def context(side, name):
    made = ssl.SSLContext(side)
    made.load_cert_chain(f"{name}.crt", f"{name}.key")
    made.load_verify_locations("ca.crt")
    made.set_alpn_protocols(["h2"])
    return made

async def copy(reader, writer):
    while data := await reader.read(65536):
        writer.write(data)
    writer.close()

async def relay(reader, writer):
    far = await asyncio.open_connection("127.0.0.1", 2379, ssl=context(ssl.PROTOCOL_TLS_CLIENT, "peer"))
    await asyncio.gather(copy(reader, far[1]), copy(far[0], writer))

async def main():
    server = await asyncio.start_server(relay, "127.0.0.1", 23790, ssl=context(ssl.PROTOCOL_TLS_SERVER, "server"))
    await server.serve_forever()

asyncio.run(main())
"""


@contextmanager
def watching_arguments():
    """Gives the set of all command lines that were seen meanwhile. The hosts' processes show here too."""
    seen, ended = set(), threading.Event()

    def watch():
        while not ended.wait(0.01):
            for path in Path("/proc").glob("[0-9]*/cmdline"):
                try:
                    seen.add(path.read_text(errors="replace"))
                except OSError:
                    continue

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield seen
    finally:
        ended.set()
        thread.join()


def assert_no_password(text):
    for password in PASSWORDS:
        coded = [base64.b64encode(password[shift:].encode()).decode()[:-4] for shift in range(3)]
        assert not any(form in text for form in (password, password[:9], *coded))


def under_an_api_server(lab, size=3):
    """Its certificates are kubeadm's. They have common names, so with authentication on the hosts need etcdctl."""
    hosts = by_hand(lab, size, shape="kubeadm")
    server = lab.kube.unit(hosts[0], [f"https://{host.address}:2379" for host in hosts], kubeadm.ETCD_CLIENT)
    return hosts, server, {"etcd": hosts, "kube_apiserver": hosts[:1]}


@slow
def test_authentication_comes_on_under_an_api_server_and_no_password_shows(lab):
    hosts, server, groups = under_an_api_server(lab)
    hosts[0].etcdctl("role", "add", "somebody-elses")
    pid, without_root = server.pid(), {"name": "kube-apiserver-etcd-client", "roles": []}
    refusal(lab, "access", groups, "would lose its access", vars={**SECURED, "etcd_users": [without_root]})

    with lab.witness(hosts, tls=hosts[0].tls.read_from(hosts[0])) as witness, watching_arguments() as arguments:
        run = lab.playbook("access", groups, vars=SECURED, args=["-vvv", "--diff"])
    assert_unharmed(witness, pause=2)
    assert any("etcdctl" in line for line in arguments)
    # Other tests may run etcdctl with these passwords meanwhile.
    assert_no_password(run.output + "".join(line for line in arguments if programs.MOUNT_POINT not in line))

    assert authentication_is_on(hosts[0]) and server.ready() and server.pid() == pid
    server.create_configmap("with-authentication")
    assert as_user(hosts[1], APP_LOGIN, "put", "/app/key", "value").returncode == 0
    assert "permission denied" in as_user(hosts[1], APP_LOGIN, "get", "/registry/", "--prefix").stderr
    assert as_user(hosts[1], ROOT_LOGIN, "role", "list").stdout.split() == ["app", "somebody-elses"]
    health_check = (
        kubeadm.ETCD_CLIENT[0],
        *(f"/etc/kubernetes/pki/etcd/healthcheck-client.{end}" for end in ("crt", "key")),
    )
    assert hosts[0].etcdctl("user", "list", tls=health_check).stdout
    assert lab.playbook("access", groups, vars=SECURED).changed == 0


@slow
def test_it_is_off_again_if_the_api_server_is_shut_out(lab):
    """Its endpoint is a proxy that shows etcd another certificate, which no host's files reveal."""
    hosts, server, groups = under_an_api_server(lab, 1)
    host = hosts[0]
    host.write("/root/proxy.py", PROXY)
    host.run("systemd-run --working-directory=/etc/kubernetes/pki/etcd python3 /root/proxy.py")
    host.run(
        f"sed -i -E 's#(--etcd-servers=)[^ ]*#\\1https://127.0.0.1:23790#' {server.path} && systemctl daemon-reload"
    )
    host.run("systemctl restart kube-apiserver")
    server.wait_ready()
    run = lab.playbook("access", groups, vars=SECURED, check=False)
    assert run.rc and "so authentication was turned off again" in run.output, run.output
    assert not authentication_is_on(host)
    assert host.etcdctl("role", "list").stdout.split() == ["app"]
    server.wait_ready()


@pytest.mark.runs("access")
def test_an_api_server_on_http_is_not_locked_out_and_other_clients_need_no_tls(lab):
    hosts = by_hand(lab, 1, etcd="3.4")
    lab.kube.unit(hosts[0], [f"http://{hosts[0].address}:2379"])
    refusal(lab, "access", {"etcd": hosts, "kube_apiserver": hosts}, "quorate.etcd.enable_tls", vars=SECURED)
    hosts[0].run("systemctl stop kube-apiserver")
    preview = lab.playbook("access", vars=SECURED, args=["--check", "--diff"])
    assert preview.changed and "WARNING]" not in preview.output and not hosts[0].etcdctl("user", "list").stdout
    lab.playbook("access", vars=SECURED)
    changed = {**APP_LOGIN, "etcd_auth_password": "another"}
    lab.playbook("access", vars={**ROOT_LOGIN, "etcd_users": json.dumps([{"name": "app", "password": "another"}])})
    assert as_user(hosts[0], changed, "put", "/app/key", "value").returncode == 0
    assert as_user(hosts[0], APP_LOGIN, "get", "/app/key").returncode != 0
    off = {**ROOT_LOGIN, "etcd_auth_enabled": "false", "etcd_users": [{"name": "root", "state": "absent"}]}
    lab.playbook("access", vars=off)
    assert hosts[0].etcdctl("user", "list").stdout.split() == ["app"]
    assert lab.playbook("access", vars=off).changed == 0


@slow
def test_without_etcdctl_a_host_whose_certificate_has_a_name_would_lock_itself_out(lab):
    hosts = by_hand(lab, 1, shape="kubeadm")
    hosts[0].run("rm /usr/local/bin/etcdctl")
    refusal(lab, "access", {"etcd": hosts}, "Install etcdctl", vars=SECURED)
    assert not authentication_is_on(hosts[0])


@slow
def test_a_member_that_begins_from_a_snapshot_joins_although_it_knows_no_token(lab):
    hosts = by_hand(lab, 1, 1)
    variables = hands.restore_variables(lab, lab.workspace.scratch("snapshots"), hosts[0])
    lab.playbook("restore", {"etcd": hosts[:1]}, vars=variables)
    lab.playbook("access", {"etcd": hosts[:1]}, vars=SECURED)
    lab.playbook("cluster", vars={**ROOT_LOGIN, "etcd_start_timeout": 20})
    assert as_user(hosts[1], ROOT_LOGIN, "get", "precious", "--print-value-only").stdout == "data\n"


@slow
@pytest.mark.long
def test_every_job_works_on_a_secured_cluster(lab, tmp_path):
    hosts = boot(lab, 4, etcd="3.4")
    members, first = hosts[:3], hosts[0]
    found(lab, members, {"etcd_backup_schedule": "yearly", **PACKAGE})
    server = lab.kube.unit(first, [f"https://{first.address}:2379"], wait=False)
    groups = {"etcd": members, "kube_apiserver": [first]}
    lab.playbook("cluster", groups)
    server.wait_ready()
    lab.playbook("access", groups, vars=SECURED)
    first.run("systemctl start quorate-etcd-backup.service")
    assert first.run("ls /var/backups/etcd").stdout

    def run(job, **variables):
        done = lab.playbook(job, groups, vars={**ROOT_LOGIN, **variables})
        server.wait_ready()
        server.create_configmap(f"after-{job.replace('_', '-')}-{len(done.output)}")
        return done

    groups["etcd"] = hosts
    run("cluster", etcd_settings={"ETCD_SNAPSHOT_COUNT": 5000})
    hosts[1].run("systemctl stop etcd && rm -rf /var/lib/etcd/*/member /var/lib/etcd/member")
    run("replace", etcd_replace="etcd2")
    run("remove", etcd_remove="etcd4")
    groups["etcd"] = members
    for host in members:
        host.offer("3.5")
    run("upgrade", etcd_version="3.5")
    run("restart")
    run("defrag", etcd_defrag_compact=True, etcd_defrag_min_mib=0, etcd_defrag_min_percent=0)
    run("rotate_ca")
    run("rotate_ca", etcd_rotate_ca_finish=True)
    run("export", etcd_export_dir=str(tmp_path / "kubernetes"), etcd_export_allow_used=True)
    stranger = {"etcd_export_dir": str(tmp_path / "other"), "etcd_export_common_name": "stranger"}
    refusal(lab, "export", groups, "run quorate.etcd.access", vars={**ROOT_LOGIN, **stranger})
    files = exported(lab, groups, tmp_path, **ROOT_LOGIN)
    run("backup")
    run("verify_backup", etcd_restore_backup="latest")
    run("restore", etcd_restore_backup="latest", etcd_restore_confirm=status(lab, groups, **ROOT_LOGIN)["cluster_id"])
    confirm = status(lab, groups, **ROOT_LOGIN)["cluster_id"]
    for host in members[1:]:
        host.run("systemctl stop etcd && rm -rf /var/lib/etcd/*/member /var/lib/etcd/member")
    run("restore", etcd_restore_survivor="auto", etcd_restore_confirm=confirm)

    assert authentication_is_on(first)
    assert not [one for one in status(lab, groups, **ROOT_LOGIN)["findings"] if one["severity"] == "error"]
    with lab.witness(members, tls=files, user="root", password=ROOT_LOGIN["etcd_auth_password"]) as witness:
        assert run("access", **SECURED).changed == 0
    assert_unharmed(witness)
