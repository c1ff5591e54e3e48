"""A real kube-apiserver on real etcd, as a systemd unit and as kubeadm's static pod under a kubelet."""

import dataclasses
import json
import re
from pathlib import Path

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.packing import unpack
from ansible_collections.quorate.etcd.plugins.module_utils._model.kubernetes.apiserver import ApiServer
from ansible_collections.quorate.etcd.plugins.module_utils._model.kubernetes.desired_endpoints import needs_update
from lab import kube, kubeadm
from lab.shell import wait_until

MODULE = "quorate.etcd.kube_apiserver_etcd"
UTILS = Path(__file__).parents[2] / "plugins" / "module_utils"
CALL = """
import importlib, json, sys
sys.path.insert(0, "/run/code")
from plugins.module_utils._base.errors import QuorateError
from plugins.module_utils._base.packing import pack
from plugins.module_utils._base.plain import to_plain
file, name = sys.argv[1].split(".")
try:
    module = importlib.import_module("plugins.module_utils._apiserver." + file)
    result = getattr(module, name)(**json.loads(sys.argv[2]))
    print(json.dumps({**to_plain(result), "packed": pack(result)}))
except QuorateError as error:
    print(json.dumps({"error": str(error)}))
"""


class Node:
    """Calls the functions behind the module on a host, as the roles' steps do."""

    def __init__(self, host, server=None, urls=()):
        self.host, self.server, self.urls = host, server, list(urls)
        host.write("/run/call.py", CALL)
        for source in UTILS.rglob("*.py"):
            host.write(f"/run/code/plugins/module_utils/{source.relative_to(UTILS)}", source.read_text())

    def call(self, function, **options):
        return json.loads(self.host.run(["python3", "/run/call.py", function, json.dumps(options)]).stdout)

    def succeed(self, function, **options):
        result = self.call(function, **options)
        assert result.get("error") is None
        return result

    def update(self, endpoints, **options):
        return self.succeed("update.update", endpoints=endpoints, **options)

    def failure(self, endpoints, **options):
        """The message of an update that fails and leaves /etc as it was."""
        before = self.host.fingerprint()
        result = self.call("update.update", endpoints=endpoints, **options)
        assert self.host.fingerprint() == before
        return result["error"]

    def observe(self):
        return unpack(ApiServer, self.call("observe.observe")["packed"])

    def rewrite(self, path, pattern, new):
        self.host.write(path, re.sub(pattern, new, self.host.read(path)))

    def flip(self):
        """Endpoints other than the ones that the server has now."""
        return self.urls[:1] if len(self.observe().endpoints) > 1 else self.urls


class TestUnit:
    @pytest.fixture(scope="class")
    @classmethod
    def node(cls, lab):
        *members, stranger, host = lab.hosts("etcd1", "etcd2", "stranger", "api", etcd="3.4")
        urls = lab.handbuilt.cluster(members, "rpm", settings={"ETCD_ENABLE_GRPC_GATEWAY": False})
        lab.handbuilt.cluster([stranger], "rpm")
        return Node(host, lab.kube.unit(host, urls[:1]), urls)

    def test_a_host_with_no_server(self, lab, node):
        bare = Node(lab["etcd1"])
        assert bare.observe() == ApiServer()
        assert "No kube-apiserver" in bare.failure(node.urls)

    def test_the_module_rolls_out_once(self, lab, node):
        cluster = {"cluster_id": lab.etcd.status(lab["etcd1"]).cluster_id, "member_urls": node.urls}
        seen, text, pid = node.observe(), node.host.read(kube.UNIT), node.server.pid()
        assert (seen.path, seen.form, seen.running, seen.cluster_id) == (kube.UNIT, "unit", True, cluster["cluster_id"])
        assert needs_update(seen, endpoints=node.urls, **cluster)

        planned = lab.module(node.host, MODULE, check_mode=True, diff=True, endpoints=node.urls)
        assert planned["changed"] and node.urls[1] in planned["diff"][0]["after"]
        assert (node.host.read(kube.UNIT), node.server.pid()) == (text, pid)

        assert lab.module(node.host, MODULE, endpoints=node.urls)["restarted"]
        assert node.server.ready() and node.server.etcd_servers() == node.urls
        assert node.host.read(kube.UNIT) == text.replace(node.urls[0], ",".join(node.urls))
        assert not needs_update(node.observe(), endpoints=node.urls, **cluster)
        assert not node.update(node.urls[::-1])["changed"]

    def test_wrong_endpoints_are_refused(self, lab, node):
        stranger, silent = f"http://{lab['stranger'].address}:2379", f"http://{node.host.address}:2379"
        assert "switch_cluster" in node.failure([stranger])
        assert "do not all belong" in node.failure([*node.urls, stranger], switch_cluster=True)
        assert "do not all belong" in node.failure(node.urls, cluster_id="abc")
        assert "No endpoint answers" in node.failure([silent])
        assert "No endpoint answers" in node.failure([f"http://{node.host.address}:22"])
        assert "peer port" in node.failure([node.urls[0].replace("2379", "2380")])
        assert node.update([stranger], switch_cluster=True, check_mode=True)["changed"]
        assert silent in node.update([*node.urls, silent], check_mode=True)["warnings"][0]

    def test_a_server_that_fails_gets_its_old_file(self, node):
        check = 'case "$*" in *%s*) echo "Error: not today" >&2; exit 1;; esac'
        wanted = node.flip()
        script = "#!/bin/sh\n" + check % f"={','.join(wanted)}\\ " + '\nexec /usr/local/bin/kube-apiserver "$@"\n'
        node.host.write("/opt/kube-apiserver", script, mode=0o755)
        node.rewrite(kube.UNIT, "=/usr/local/bin/", "=/opt/")
        message = node.failure(wanted)
        assert "not today" in message and "ready again" in message
        assert node.server.ready() and not node.observe().restart_owed
        node.rewrite(kube.UNIT, "=/opt/", "=/usr/local/bin/")

    @pytest.mark.slow
    def test_a_server_that_is_too_slow_gets_its_old_file(self, node):
        before = node.server.etcd_servers()
        message = node.failure(node.flip(), wait=0)
        assert "not ready within 0 s" in message and "ready again" in message
        assert node.server.ready() and node.server.etcd_servers() == before

    def test_an_owed_restart_is_finished_without_anonymous_access(self, node):
        node.rewrite(kube.UNIT, "--authorization-mode", "--anonymous-auth=false --authorization-mode")
        wanted = node.flip()
        node.update(wanted, rollout=False)
        assert node.observe().restart_owed
        result = node.update(wanted)
        assert result["values"]["restarted"] and not result["warnings"]
        assert node.server.ready() and node.server.etcd_servers() == wanted

    def test_a_held_server_stays_down_until_it_is_started(self, node):
        assert node.succeed("stop_start.stop")["changed"] and not node.server.pid()
        assert not node.succeed("stop_start.stop")["changed"]
        node.host.run("systemctl start kube-apiserver")
        seen = node.observe()
        assert (seen.kept_stopped, seen.running, node.server.pid()) == (True, False, 0)

        node.rewrite(kube.UNIT, r"--etcd-servers=\S+", "--etcd-servers=" + node.urls[0].replace("2379", "2380"))
        assert node.update(node.urls)["values"] == {"endpoints": node.urls, "path": kube.UNIT, "restarted": False}
        assert node.succeed("stop_start.start")["changed"] and node.server.ready()
        assert not node.succeed("stop_start.start")["changed"]

    def test_other_names_for_the_cluster(self, lab, node):
        proxy = ["/lib/systemd/systemd-socket-proxyd", node.urls[0].partition("//")[2]]
        node.host.run(["systemd-run", "--unit=proxy", "--socket-property=ListenStream=127.0.0.1:2379", *proxy])
        text, name = node.host.read(kube.UNIT), f"http://{lab['etcd1'].fqdn}:2379"

        node.rewrite(kube.UNIT, r"--etcd-servers=\S+", f"--etcd-servers={name}")
        assert node.update(node.urls, check_mode=True)["values"]["endpoints"] == [name, node.urls[1]]

        node.rewrite(kube.UNIT, r"--etcd-servers=\S+", "--etcd-servers=http://127.0.0.1:2379")
        seen, result = node.observe(), node.update(node.urls, check_mode=True)
        restarted = dataclasses.replace(seen, restart_owed=False)
        assert not needs_update(restarted, endpoints=node.urls, cluster_id=seen.cluster_id, member_urls=node.urls)
        assert seen.cluster_id == lab.etcd.status(lab["etcd1"]).cluster_id
        assert not result["diffs"] and "so it is not changed" in result["notes"][0]

        node.host.run("systemctl stop proxy.socket proxy.service")
        assert "may use another cluster" in node.failure(node.urls)
        node.host.write(kube.UNIT, text)

    def test_a_learner_is_refused(self, lab, node):
        (joiner,) = lab.add("joiner", etcd="3.4")
        lab.handbuilt.lay_out(joiner, "rpm", members=[lab["etcd1"], lab["etcd2"], joiner], state="existing")
        lab.handbuilt.register(joiner, lab["etcd1"], "rpm", learner=True)
        lab.handbuilt.start(joiner)
        assert "is a learner" in node.failure([*node.urls, f"http://{joiner.address}:2379"])

    @pytest.mark.slow
    def test_an_env_file_behind_a_drop_in_is_found(self, node):
        wanted, now = node.flip(), ",".join(node.server.etcd_servers())
        command = re.search(r"(?s)ExecStart=.*?(?=Restart=)", node.host.read(kube.UNIT)).group()
        start = re.sub(r"--etcd-servers=\S+", "$KUBE_ETCD_SERVERS", command)
        node.host.write(f"{kube.UNIT}.d/env.conf", f"[Service]\nEnvironmentFile=/etc/api.env\nExecStart=\n{start}")
        node.host.write("/etc/api.env", f'KUBE_ETCD_SERVERS="--etcd-servers={now}"\n')
        assert node.update(wanted)["values"] == {"endpoints": wanted, "path": "/etc/api.env", "restarted": True}
        assert node.server.ready() and node.server.etcd_servers() == wanted
        node.host.run(["rm", f"{kube.UNIT}.d/env.conf"])

    @pytest.mark.slow
    def test_a_server_that_lets_nobody_ask_is_waited_for(self, node):
        node.rewrite(kube.UNIT, r"--token-auth-file=\S+", "--anonymous-auth=false")
        assert "no credentials" in node.update(node.urls, restart=True)["warnings"][0]


class TestStaticPod:
    @pytest.fixture(scope="class")
    @classmethod
    def node(cls, lab):
        hosts = lab.hosts("cp1", "cp2")
        urls = lab.handbuilt.cluster(hosts, "kubeadm")
        server = lab.kube.static_pod(hosts[0], urls[:1], kubeadm.ETCD_CLIENT)
        hosts[0].run("cp /etc/kubernetes/super-admin.conf /etc/kubernetes/admin.conf")
        hosts[0].run("kubeadm init phase upload-config kubeadm --config /root/kubeadm.yaml")
        return Node(hosts[0], server, urls)

    def kubeadm_lists(self, node):
        texts = (
            node.host.read("/root/kubeadm.yaml"),
            node.server.get_configmap("kubeadm-config")["ClusterConfiguration"],
        )
        return [re.findall(r"https://[\d.]+:2379", text) for text in texts]

    def test_observation(self, lab, node):
        before, seen = node.host.fingerprint(), node.observe()
        assert (seen.path, seen.form, seen.cluster_id) == (
            kube.MANIFEST,
            "static_pod",
            lab.etcd.status(node.host).cluster_id,
        )
        assert (seen.ca_pem, seen.cert_pem) == kubeadm.ETCD_CLIENT.read_from(node.host)[:2]
        assert (seen.running, seen.key_matches, seen.restart_owed, seen.kubeadm_stale) == (True, True, False, False)
        assert node.host.fingerprint() == before

    def test_a_backup_beside_the_manifest_is_refused(self, node):
        node.host.run(["cp", kube.MANIFEST, kube.MANIFEST + "~"])
        seen = node.observe()
        assert (seen.path, [problem.code for problem in seen.problems]) == (kube.MANIFEST, ["shadowed-manifest"])
        assert f"Move {kube.MANIFEST}~" in node.failure(node.urls)
        assert "Move" in node.call("stop_start.stop")["error"]
        node.host.run(["rm", kube.MANIFEST + "~"])

    def test_certificates_that_do_not_work_are_refused(self, node):
        assert "not trusted" in node.failure(node.urls, ca_file=f"{kubeadm.PKI}/ca.crt")
        assert "its key" in node.failure(node.urls, key_file=f"{kubeadm.PKI}/ca.key")

    def test_rollout_with_new_certificates_and_kubeadm(self, lab, node):
        node.server.wait_ready()
        node.host.run(f"mkdir -p /srv/pki && cp {' '.join(kubeadm.ETCD_CLIENT)} /srv/pki")
        paths = [f"/srv/pki/{Path(path).name}" for path in kubeadm.ETCD_CLIENT]
        options = {"endpoints": node.urls, **dict(zip(("ca_file", "cert_file", "key_file"), paths, strict=True))}
        result = lab.module(node.host, MODULE, **options)
        assert result.get("restarted") and not result.get("warnings"), result
        assert node.server.ready() and node.server.etcd_servers() == node.urls
        assert node.host.run("ls -A /etc/kubernetes/manifests").stdout.split() == ["kube-apiserver.yaml"]
        assert self.kubeadm_lists(node) == [node.urls] * 2
        assert not node.update(**options)["changed"]

    def test_a_stale_config_map_is_mended_without_a_restart(self, node):
        urls = list(node.observe().endpoints)
        config = node.server.kubectl("get", "-n", "kube-system", "configmap/kubeadm-config", "-o", "json").stdout
        node.server.kubectl("replace", "--validate=false", "-f", "-", input=config.replace(":2379", ":2479"))
        assert node.observe().kubeadm_stale
        result = node.update(urls)
        assert result["changed"] and not result["values"]["restarted"]
        assert self.kubeadm_lists(node) == [urls] * 2 and not node.observe().kubeadm_stale

    def test_a_held_manifest_is_edited_where_it_is_parked(self, node):
        wanted = node.flip()
        assert node.succeed("stop_start.stop")["changed"] and not node.server.pid()
        assert not node.succeed("stop_start.stop")["changed"]
        assert node.observe().kept_stopped and not node.host.exists(kube.MANIFEST)
        assert node.update(wanted, rollout=False, member_urls=node.urls)["changed"]
        assert not node.succeed("stop_start.start")["warnings"]
        assert node.server.ready() and node.server.etcd_servers() == wanted
        assert self.kubeadm_lists(node) == [wanted] * 2 and not node.observe().kept_stopped

    @pytest.mark.slow
    def test_a_new_ca_file_is_owed_a_restart(self, node):
        seen, pid = node.observe(), node.server.pid()
        node.host.write(seen.ca_file, seen.ca_pem + node.host.read(f"{kubeadm.PKI}/ca.crt"))
        assert node.observe().restart_owed
        assert node.update(seen.endpoints)["values"]["restarted"]
        assert node.server.ready() and node.server.pid() != pid and not node.observe().restart_owed

    @pytest.mark.slow
    def test_a_killed_rollout_that_cannot_succeed_is_undone_by_the_next(self, node):
        seen, text = node.observe(), node.host.read(kube.MANIFEST)
        # The host can follow this link, and the pod cannot.
        node.host.run(f"cp {seen.ca_file} /root/ca.crt && ln -s /root/ca.crt {kubeadm.PKI}/link.crt")
        options = {"endpoints": seen.endpoints, "ca_file": f"{kubeadm.PKI}/link.crt"}
        node.host.run(["systemd-run", "--unit=first", "python3", "/run/call.py", "update.update", json.dumps(options)])
        wait_until(lambda: node.host.read(kube.MANIFEST) != text, "the edit")
        node.host.run("systemctl kill --signal=KILL first")
        assert node.observe().restart_owed
        message = node.call("update.update", **options)["error"]
        assert "link.crt: no such file" in message and "ready again" in message
        assert node.host.read(kube.MANIFEST) == text and node.server.ready()


@pytest.mark.parametrize("version", ["3.3", pytest.param("3.5.16", marks=pytest.mark.slow), "3.5"])
def test_the_cluster_is_identified_with_authentication_on(lab, version):
    """The client may read nothing but its own prefix, and its certificate's name keeps it from the gateway."""
    (host,) = lab.hosts("etcd1", etcd=version)
    urls = lab.handbuilt.cluster([host], "kubeadm")
    cluster_id, user = lab.etcd.status(host).cluster_id, "kube-apiserver-etcd-client"
    for command in (
        "user add root:secret",
        "user grant-role root root",
        f"user add {user}:secret",
        "role add kube",
        "role grant-permission --prefix kube readwrite /tenant/",
        f"user grant-role {user} kube",
        "auth enable",
    ):
        host.etcdctl(*command.split())
    flags = zip(("cafile", "certfile", "keyfile", "servers"), (*kubeadm.ETCD_CLIENT, urls[0]), strict=True)
    host.write("/etc/args", "".join(f"--etcd-{name}={value}\n" for name, value in (*flags, ("prefix", "/tenant"))))
    assert Node(host).call("observe.observe", path="/etc/args")["cluster_id"] == cluster_id
