"""What a control plane needs beside etcd's data: its keys, and a ConfigMap that describes the etcd that runs."""

import base64
import json
import re
import shlex

import pytest
import yaml
from lab import control_plane, etcd, kube, kubeadm, store, wait_until
from support import encryption
from support.advice import run_fix, status
from support.backups import SELDOM, UNIT, fire, result_of
from support.clusters import PLAIN, found
from support.stacked import HELD, assert_whole, flags_of, pid_of

pytestmark = pytest.mark.slow
SIGNING_KEY = f"{kubeadm.PKI}/sa.key"
SHARED = "/control-plane/shared"


def words_of(run):
    """Ansible breaks the lines of a warning."""
    return " ".join(run.output.split())


def drift(lab, groups):
    return [one for one in status(lab, groups)["findings"] if one["code"] == "kubeadm-config-differs"]


def etcd_in_config_map(server):
    return yaml.safe_load(control_plane.cluster_configuration(server))["etcd"]


def put_in_config_map(server, described):
    configuration = {**yaml.safe_load(control_plane.cluster_configuration(server)), "etcd": described}
    patch = json.dumps({"data": {"ClusterConfiguration": yaml.safe_dump(configuration)}})
    server.kubectl("patch", "configmap", "kubeadm-config", "--namespace=kube-system", "--patch", patch)


def last_scheduled(host):
    """What the timer's last run has written to the journal."""
    run = host.run(f"journalctl --identifier={UNIT} --output=json --lines=1").stdout
    return host.run(f"journalctl --output=cat _PID={json.loads(run)['_PID']}").stdout


def test_a_secret_and_the_settings_outlive_the_only_control_plane(lab):
    host, keeper = lab.hosts("cp1", "store")
    groups = {"etcd": [host]}
    bucket = store.minio(keeper)
    store.offer_restic([host])
    host.write(encryption.CONFIG, encryption.configuration(encryption.new_key("first")), mode=0o600)
    old_args = {"max-request-bytes": "2097152", "snapshot-count": "5000"}
    (server,) = control_plane.cluster([host], etcd_args=old_args, api_server=encryption.API_SERVER)
    server.create_configmap("precious")
    encryption.create_secret(server, "swordfish")
    server.kubectl("create", "serviceaccount", "robot", "--namespace=kube-system")
    token = server.kubectl("create", "token", "robot", "--namespace=kube-system").stdout.strip()
    old_ca = host.read(f"{kubeadm.PKI}/ca.crt")
    assert drift(lab, groups) == []

    lab.playbook("cluster", groups, vars={**bucket.variables, "etcd_backup_schedule": SELDOM})
    assert fire(host) == []
    latest = {**bucket.variables, "etcd_restore_backup": "latest"}
    restore = {**latest, "etcd_restore_confirm": etcd.status(host).cluster_id}
    said = lab.playbook("restore", groups, vars=restore, args=["--check"]).output
    assert f"holds the encryption configuration {encryption.CONFIG}" in said
    (command,) = re.findall(r"`(restic [^`]*)`", said)

    host.reinstall()
    store.offer_restic([host])
    host.run("apt-get update && apt-get install --yes restic")
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in bucket.environment.items())
    host.run(f"{exports}export RESTIC_PASSWORD={bucket.password}\n{command}")
    assert host.run(["stat", "--format=%a", "/", "/etc", encryption.CONFIG]).stdout.split() == ["755", "755", "600"]
    assert not host.exists(f"{kubeadm.PKI}/apiserver.crt")
    new_args = {"quota-backend-bytes": "4294967296"}
    (server,) = control_plane.cluster([host], etcd_args=new_args, api_server=encryption.API_SERVER)

    restore["etcd_restore_confirm"] = etcd.status(host).cluster_id
    running = lab.start_playbook("restore", groups, vars=restore)
    held = f"{HELD}/kube-apiserver.yaml"
    wait_until(lambda: host.exists(held), "the API server to stop", 200)
    wait_until(lambda: not host.exists(held), "the API server to start", 300, 0.05)
    running.kill()
    server.wait_ready()
    assert "max-request-bytes" in control_plane.cluster_configuration(server)
    lab.playbook("restore", groups, vars=restore)

    assert_whole([server])
    assert encryption.read_secret(server, "swordfish") == "swordfish"
    host.write("/root/old-ca.crt", old_ca)
    login = ["--kubeconfig=/dev/null", f"--server=https://{host.address}:6443", f"--token={token}"]
    assert "robot" in server.kubectl(*login, "--certificate-authority=/root/old-ca.crt", "auth", "whoami").stdout
    described = etcd_in_config_map(server)
    assert described["local"]["extraArgs"] == [{"name": "quota-backend-bytes", "value": "4294967296"}]
    rendered = control_plane.rendered(server, "etcd local", "etcd.yaml")
    settings = [word for word in flags_of(host) if word and not word.startswith("--initial-cluster-")]
    assert rendered == settings
    assert "lacks the" not in words_of(lab.playbook("backup", groups, vars=bucket.variables))
    assert len(bucket.names()) == 2
    assert bucket.restic("dump", "latest", SHARED + encryption.CONFIG) == host.read(encryption.CONFIG)

    pid = pid_of(host, "etcd")
    edited = {"local": {**described["local"], "extraArgs": [{"name": "max-wals", "value": "9"}]}}
    for wrong in (edited, {"external": {"endpoints": ["https://192.0.2.1:2379"]}}):
        put_in_config_map(server, wrong)
        (finding,) = drift(lab, groups)
        run_fix(lab, finding)
        assert etcd_in_config_map(server)["local"]["extraArgs"] == described["local"]["extraArgs"]
    assert drift(lab, groups) == []
    assert pid_of(host, "etcd") == pid


def external_etcd(lab, key):
    member, api = lab.hosts("etcd1", "api1")
    store.offer_restic([member])
    found(lab, [member], PLAIN)
    api.write(encryption.CONFIG, encryption.configuration(key), mode=0o600)
    server = kube.static_pod(api, [f"http://{member.address}:2379"], api_server=encryption.API_SERVER)
    encryption.create_secret(server, "swordfish")
    return member, server, {"etcd": [member], "kube_apiserver": [api]}


def test_the_files_of_an_api_server_on_another_host_are_borrowed_and_carried_forward(lab):
    first = encryption.new_key("first")
    member, server, groups = external_etcd(lab, first)
    api = server.host
    bucket = store.Store(member, "/srv/repository", "password", {})

    def stored(path):
        return bucket.restic("dump", "latest", SHARED + path)

    said = words_of(lab.playbook("backup", groups))
    assert "lacks the control plane's CAs" in said
    assert "encrypted with the key aescbc:first, and lacks the file" in said
    result, run = result_of(lab, "verify_backup", [member], etcd_restore_backup="latest")
    assert len(result["verified_backup"]["lacks"]) == 2
    assert "encrypted with the key aescbc:first, and lacks the file" in run.output

    variables = {**bucket.variables, "etcd_backup_schedule": SELDOM, "etcd_backup_keep": 1}
    run = lab.playbook("backup", groups, vars=variables, args=["-vvv", "--diff", "--limit=etcd1"])
    assert "lacks the" not in words_of(run)
    # The files travel compressed, as hexadecimal text. Without the pad, that would begin with zlib's header.
    travelling = re.findall(r"[0-9a-f]{2000,}", run.output)
    assert travelling and not any(text.startswith("789c") for text in travelling)
    assert base64.b64encode(b'{"password":').decode() not in run.output
    for secret in (first["secret"], api.read(SIGNING_KEY).splitlines()[3]):
        assert secret not in run.output
        places = ["/etc", "/var/lib", "/var/log", "/var/backups", "/srv", "/run", "/tmp", "/home", "/root"]
        assert member.run(["grep", "-rlsF", "-D", "skip", "-e", secret, *places], check=False).stdout == ""
    assert stored(encryption.CONFIG) == api.read(encryption.CONFIG)

    assert fire(member) == []
    assert len(bucket.names()) == 1
    assert stored(SIGNING_KEY) == api.read(SIGNING_KEY)
    assert stored(f"{kubeadm.PKI}/ca.key") == api.read(f"{kubeadm.PKI}/ca.key")
    assert "lacks" not in last_scheduled(member)

    encryption.use_keys(server, encryption.new_key("second"), first)
    encryption.create_secret(server, "newer")
    assert fire(member) == []
    assert "is out of date: it lacks the key aescbc:second" in last_scheduled(member)
    assert "Run quorate.etcd.backup" in last_scheduled(member)
    lab.playbook("backup", groups)
    current = api.read(encryption.CONFIG)
    assert stored(encryption.CONFIG) == current

    api.run(["rm", encryption.CONFIG])
    assert f"{encryption.CONFIG} cannot be read" in words_of(lab.playbook("backup", groups))
    api.power_off()
    assert "api1: This API server is unreachable" in lab.playbook("backup", groups).output
    assert stored(encryption.CONFIG) == current
    result, run = result_of(lab, "verify_backup", [member], **bucket.variables, etcd_restore_backup="latest")
    assert result["verified_backup"]["lacks"] == []
    assert f"It holds {encryption.CONFIG}, {SIGNING_KEY} and the control plane's CAs, as api1 had them" in run.output


def test_a_snapshot_from_before_the_cluster_left_kubeadm_brings_no_stacked_etcd_back(lab):
    member, server, groups = external_etcd(lab, encryption.new_key("first"))
    stacked = {"local": {"dataDir": "/var/lib/etcd"}}
    external = {"external": {"endpoints": [f"http://{member.address}:2379"]}}
    configuration = {"apiVersion": kubeadm.API, "kind": "ClusterConfiguration", "etcd": stacked}
    server.create_configmap("kubeadm-config", {"ClusterConfiguration": yaml.safe_dump(configuration)})
    lab.playbook("backup", groups)

    (finding,) = drift(lab, groups)
    run_fix(lab, finding)
    assert etcd_in_config_map(server) == external
    assert drift(lab, groups) == []

    restore = {"etcd_restore_backup": "latest", "etcd_restore_confirm": etcd.status(member).cluster_id}
    assert "left alone" not in words_of(lab.playbook("restore", groups, vars=restore))
    assert etcd_in_config_map(server) == external
