"""The oldest and the newest ansible-core, each with the oldest or the newest Python on the hosts."""

import re
import sys
import textwrap
import time

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from lab import Tls, checkout, kubeadm, namespaces, playbook
from lab.shell import run
from support.clusters import by_hand

pytestmark = pytest.mark.compat

PKI = "/etc/etcd/pki"
# The name of an environment, its ansible-core, and the Python on the hosts.
OLDEST = ("core-oldest", "2.15", "3.8")
NEWEST = ("core-newest", "2.22", "3.13")


@pytest.fixture(params=[OLDEST, NEWEST], ids=["oldest", "newest"])
def python(request, monkeypatch):
    """Switches the lab to that ansible-core, and gives the variables that choose the hosts' Python."""
    name, core, version = request.param
    with namespaces.machine_network():
        built = run(sys.executable, checkout.ROOT / "tools/environment.py", name, f"python-{version}")
    folder, interpreter = built.stdout.splitlines()
    assert f"[core {core}." in run(f"{folder}/ansible", "--version").stdout
    monkeypatch.setenv("QUORATE_ANSIBLE_BIN", folder)
    return {"ansible_python_interpreter": interpreter}


def assert_quiet(done):
    assert not re.findall(r".*(?:deprecat|\[WARNING\]).*", done.output, re.IGNORECASE)


@pytest.mark.runs("restart")
@pytest.mark.parametrize(
    "python",
    [
        pytest.param(OLDEST, id="oldest", marks=pytest.mark.always("oldest ansible-core")),
        pytest.param(NEWEST, id="newest", marks=pytest.mark.always("newest ansible-core")),
    ],
    indirect=True,
)
def test_a_short_playbook(lab, python):
    """A restart goes through all of the engine: it observes, plans, locks, takes a turn and reports."""
    (host,) = by_hand(lab, 1)
    before = host.main_pid()
    assert_quiet(lab.playbook("restart", vars={**python, "etcd_allow_downtime": True}))
    assert host.main_pid() not in (0, before)
    assert lab.etcd.get(host, "precious") == "data"


@pytest.mark.slow
@pytest.mark.long
def test_main_job(lab, python, tmp_path):
    *members, api = lab.hosts("etcd1", "etcd2", "etcd3", "api")
    groups = {"etcd": members, "kube_apiserver": [api]}

    def play(name, groups, **variables):
        done = lab.playbook(name, groups, vars={**python, **variables})
        assert_quiet(done)
        return done

    play("cluster", {"etcd": members}, etcd_bootstrap_size="3", etcd_version=3.5, etcd_tls="")
    files = Tls(f"{PKI}/ca.crt", f"{PKI}/server.crt", f"{PKI}/server.key")
    for host in members:
        host.tls = files
    for path in files:
        api.write(path, members[0].read(path))
    urls = [f"https://{host.address}:2379" for host in members]
    server = lab.kube.unit(api, urls[:1], files)
    server.create_configmap("before")

    play("cluster", groups)
    assert sorted(server.etcd_servers()) == urls
    rerun = play("cluster", groups)
    assert rerun.changed == 0 and len([line for line in rerun.output.splitlines() if line.strip()]) <= 45
    stats = lab.playbook("status", groups, vars=python, env={"ANSIBLE_SHOW_CUSTOM_STATS": "1"})
    assert stats.output.partition("CUSTOM STATS")[2].count(urls[0]) == 2, stats.output
    refused = lab.playbook("restore", groups, vars=python, check=False)
    assert refused.rc and refused.output.count("Name one source") == 1 and "=> {" not in refused.output

    (tmp_path / "patch.yml").write_text("- ansible.builtin.shell: '! pgrep --exact etcd && touch /patched'\n")
    play("maintain", groups, etcd_maintain_tasks=str(tmp_path / "patch.yml"))
    assert all(host.exists("/patched") for host in members)

    members[2].power_off()
    incomplete = lab.playbook("cluster", groups, vars=python, check=False)
    assert incomplete.rc and "etcd3: This host is unreachable" in incomplete.output
    play("remove", groups, etcd_remove="etcd3")
    assert [member.name for member in lab.etcd.members(members[0])] == ["etcd1", "etcd2"]
    assert sorted(server.etcd_servers()) == urls[:2]
    assert server.get_configmap("before") == {"name": "before"}


MODULES = """
- hosts: all
  gather_facts: false
  become: true
  module_defaults:
    group/quorate.etcd.etcd:
      endpoints: ["{{ url }}"]
      ca_cert: "{{ tls[0] }}"
      client_cert: "{{ tls[1] }}"
      client_key: "{{ tls[2] }}"
      transport: gateway
  tasks:
    - quorate.etcd.etcd_info:
      register: info
      failed_when: not info.healthy
    - quorate.etcd.etcd_node_info: {details: [commit, journal, peers, v2]}
      register: node
      failed_when: node.cluster.id != info.cluster_id
    - quorate.etcd.etcd_config: {settings: {ETCD_SNAPSHOT_COUNT: 5000}}
    - quorate.etcd.etcd_member: {name: next, peer_urls: ["https://127.0.0.1:12380"], state: learner}
    - quorate.etcd.etcd_member: {peer_urls: ["https://127.0.0.1:12380"], state: absent}
    - quorate.etcd.etcd_role: {name: reader, permissions: [{prefix: /app/, access: read}]}
    - quorate.etcd.etcd_user: {name: app, new_password: of the application, roles: [reader]}
    - quorate.etcd.etcd_auth: {enabled: false}
    - quorate.etcd.etcd_defrag: {min_percent: 0, min_bytes: 0, allow_downtime: true}
    - quorate.etcd.etcd_snapshot: {folder: /var/backups/etcd}
      register: snapshot
    - quorate.etcd.etcd_restore:
        snapshot: "{{ snapshot.path }}"
        data_dir: /var/lib/restored
        name: restored
        peer_urls: ["https://127.0.0.1:12380"]
    - quorate.etcd.etcd_certificate:
        path: /root/client.crt
        key_path: /root/client.key
        signer_cert: "{{ ca_cert }}"
        signer_key: "{{ ca_key }}"
    - quorate.etcd.kube_apiserver_etcd: {endpoints: ["{{ url }}", "https://127.0.0.1:2379"]}
"""


@pytest.mark.slow
def test_every_module_with_kubeadm_certificates(lab, python, tmp_path):
    """Python 3.13 checks X.509 strictly by default, and kubeadm's certificates need not pass that."""
    shipped = {path.stem for path in (checkout.ROOT / "plugins/modules").glob("[!_]*.py")}
    assert set(re.findall(r"- quorate\.etcd\.(\w+)", MODULES)) == shipped
    (host,) = lab.hosts("etcd1")
    (url,) = lab.handbuilt.cluster([host], "kubeadm")
    server = lab.kube.unit(host, [url], kubeadm.ETCD_CLIENT)
    (tmp_path / "modules.yml").write_text(MODULES)
    ca = {"ca_cert": host.read(host.tls.ca), "ca_key": host.read(f"{kubeadm.PKI}/etcd/ca.key")}

    done = lab.playbook(tmp_path / "modules.yml", vars={**python, **ca, "url": url, "tls": kubeadm.ETCD_CLIENT})

    assert "deprecat" not in done.output.lower()
    assert done.changed == 10
    assert server.etcd_servers() == [url, "https://127.0.0.1:2379"]
    assert host.exists("/var/lib/restored/member/snap/db")
    host.etcdctl("endpoint", "health", tls=Tls(host.tls.ca, "/root/client.crt", "/root/client.key"))


VAULTED = """
- hosts: localhost
  gather_facts: false
  tasks:
    - import_role: {{name: quorate.etcd.etcd}}
      vars:
        etcd_ca_key: {key}
        etcd_auth_password: {key}
    - tags: [always]
      quorate.etcd.etcd_certificate:
        path: {folder}/client.crt
        key_path: {folder}/client.key
        signer_cert: "{{{{ lookup('file', 'ca.crt') }}}}"
        signer_key: {key}
"""


@pytest.mark.slow
def test_secrets_may_be_vault_encrypted(python, tmp_path):
    """Of the role, the tag `always` selects the validation alone."""
    key, environment, folder = pki.new_key(), playbook.environment(tmp_path), playbook.ansible_bin()
    ca = pki.new_ca(key, time.time())
    (tmp_path / "ca.crt").write_text(ca)
    (tmp_path / "password").write_text("for the vault")
    vault = f"--vault-password-file={tmp_path}/password"
    encrypted = run(folder / "ansible-vault", "encrypt", vault, input=key, env=environment).stdout
    value = "!vault |\n" + textwrap.indent(encrypted, " " * 10)
    (tmp_path / "play.yml").write_text(VAULTED.format(key=value, folder=tmp_path))

    options = [vault, "--inventory=localhost,", "--connection=local", "--tags=always", "-vvv"]
    interpreter = f"--extra-vars=ansible_python_interpreter={sys.executable}"
    done = run(folder / "ansible-playbook", tmp_path / "play.yml", *options, interpreter, env=environment)

    assert "validation passed" in done.stdout
    assert pki.issuer_of((tmp_path / "client.crt").read_text(), ca)
    assert key.splitlines()[2] not in done.stdout + done.stderr
