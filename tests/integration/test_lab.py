"""The lab does what other tests rely on."""

import hashlib
import os
import socket
import subprocess
import sys
import tarfile
import time

import pytest
from lab import LabError, PlaybookFailed, Run, checkout, kubeadm, programs, wait_until, workspace
from lab.revisions import Revisions


def reaches(host, address, port=22):
    probe = f"import socket; socket.create_connection(({address!r}, {port}), 1).recv(1)"
    return host.run(["python3", "-c", probe], check=False).returncode == 0


def play(tmp_path, tasks):
    path = tmp_path / "play.yml"
    path.write_text(f"- {{hosts: etcd, gather_facts: false, tasks: [{tasks}]}}")
    return path


@pytest.mark.parametrize("version", programs.ETCD_VERSIONS)
def test_each_etcd_is_the_version_asked_for(version):
    assert f"{programs.etcd_version(version)}.".startswith(f"{version}.")


def test_the_archive_is_laid_out_as_a_release():
    path, checksum = programs.etcd_archive("3.5")
    top = f"etcd-v{programs.etcd_version('3.5')}-linux-amd64"
    with tarfile.open(path) as archive:
        assert archive.getnames() == [top, f"{top}/etcd", f"{top}/etcdctl", f"{top}/etcdutl"]
    assert hashlib.sha256(path.read_bytes()).hexdigest() == checksum


def test_programs_can_come_from_the_users_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("QUORATE_CACHE", str(tmp_path / "cache"))
    with pytest.raises(LabError, match="QUORATE_PROGRAMS"):
        programs.etcd("3.6")
    (tmp_path / "etcd-3.6").mkdir()
    (tmp_path / "etcd-3.6/etcd").write_text("mine")
    monkeypatch.setenv("QUORATE_PROGRAMS", str(tmp_path))
    assert (programs.etcd("3.6") / "etcd").read_text() == "mine"


class TestHosts:
    @pytest.fixture(scope="class")
    @staticmethod
    def pair(lab):
        return lab.hosts("one", "two")

    def test_hosts_boot_cleanly_and_find_each_other(self, pair):
        one, two = pair
        assert one.run("systemctl is-system-running --wait; hostname").stdout == "running\none\n"
        assert all(reaches(one, address) for address in (two.address, two.address6, two.fqdn))
        assert socket.gethostbyname(two.fqdn) == two.address

    def test_the_controller_has_no_route_out(self, pair):
        routes = subprocess.check_output(["ip", "route"], text=True)
        assert [line.split()[0] for line in routes.splitlines()] == ["10.77.0.0/24"]

    def test_files_keep_every_byte_and_links_stay_inside(self, pair):
        one, _ = pair
        one.write("/srv/a b/data", bytes(range(256)), mode=0o600)
        one.run(["ln", "-s", "/srv/a b/data", "/srv/link"])
        assert one.read_bytes("/srv/link") == bytes(range(256))
        assert one.run("stat -Lc %a /srv/link").stdout == "600\n"
        assert one.exists("/srv/link")
        assert not one.exists("/srv/other")

    def test_the_fingerprint_names_what_changed(self, pair):
        one, _ = pair
        one.write("/var/lib/etcd9/member/wal/1", "")
        before = one.fingerprint()
        one.write("/var/lib/etcd9/member/wal/2", "")
        assert one.fingerprint() == before
        one.run("echo >>/etc/issue; chmod 600 /etc/motd; mkdir /var/lib/etcd9/aside")
        changed = {name for name, _ in one.fingerprint().items() - before.items()}
        assert changed == {"/etc/issue", "/etc/motd", "/var/lib/etcd9/aside"}

    def test_network_faults_come_and_go(self, pair):
        one, two = pair
        two.cut_off()
        assert not reaches(one, two.address)
        assert not reaches(two, one.address6)
        socket.create_connection((two.address, 22), 10).close()
        two.reconnect()
        two.block_port(22, reject=True)
        assert not reaches(one, two.address)
        assert reaches(two, one.address)
        two.unblock_port(22)
        assert reaches(one, two.address)

    def test_playbooks_log_in_as_an_ordinary_user(self, lab, pair, tmp_path):
        path = play(tmp_path, "{command: id -un, register: me}, {assert: {that: me.stdout == wanted}}")
        with pytest.raises(PlaybookFailed, match="Assertion failed") as failure:
            lab.playbook(path, group_vars={"etcd": {"wanted": "deploy"}}, host_vars={"two": {"wanted": "root"}})
        run = failure.value.run
        assert (run.changed, run.recap["one"]["failed"], run.recap["two"]["failed"]) == (2, 0, 1)

    def test_a_module_runs_as_root_with_literal_arguments(self, lab, pair):
        one, _ = pair
        result = lab.module(one, "copy", check_mode=True, diff=True, dest="/etc/new", content="{{ 값 }}")
        assert (result["changed"], result["diff"][0]["after"], one.exists("/etc/new")) == (True, "{{ 값 }}", False)
        result = lab.module(one, "command", argv=["sh", "-c", "id -un; false"])
        assert (result["failed"], result["stdout"]) == (True, "root")

    def test_pytest_ansible_reaches_hosts(self, lab, pair, ansible_adhoc):
        results = ansible_adhoc(inventory=str(lab.inventory()), become=True).etcd.command("id -un")
        assert {name: result["stdout"] for name, result in results.items()} == {"one": "root", "two": "root"}

    def test_both_ways_find_the_collection(self, lab, pair, ansible_adhoc):
        arguments = {"path": "/etc/etcd.env", "settings": {"ETCD_NAME": "a"}, "create": True}
        assert lab.module(pair[0], "quorate.etcd.etcd_config", **arguments)["changed"]
        hosts = ansible_adhoc(inventory=str(lab.inventory()), become=True).etcd
        results = getattr(hosts, "quorate.etcd.etcd_config")(**arguments)
        assert {name: result["changed"] for name, result in results.items()} == {"one": False, "two": True}

    def test_a_killed_playbook_goes_no_further(self, lab, pair, tmp_path):
        one, _ = pair
        path = play(tmp_path, "{name: Hold, wait_for: {path: /tmp/never, timeout: 60}}, {name: Later, ping: {}}")
        running = lab.start_playbook(path, {"etcd": [one]})
        running.wait_for("TASK [Hold]")
        run = running.kill()
        assert run.rc == -9
        assert "Later" not in run.output

    def test_dead_and_unplugged_hosts_are_unreachable(self, lab, pair, tmp_path):
        one, two = pair
        one.power_off()
        two.cut_off(controller=True)
        run = lab.playbook(play(tmp_path, "{ping: {}}"), check=False)
        assert [run.recap[name]["unreachable"] for name in ("one", "two")] == [1, 1]
        one.power_on()
        two.reconnect()
        assert lab.playbook(play(tmp_path, "{ping: {}}")).recap["one"]["ok"] == 1

    def test_only_a_reinstall_empties_the_disk(self, lab, pair):
        one, _ = pair
        (three,) = lab.add("three", etcd=None, disk=True)
        three.write("/etc/mark", "kept")
        old = three.address
        three.readdress()
        assert (three.read("/etc/mark"), three.address != old) == ("kept", True)
        assert reaches(one, three.fqdn)
        three.reinstall()
        assert not three.exists("/etc/mark")
        assert three.run("apt-cache policy etcd-server").stdout == ""


def test_packages_install_start_and_upgrade(lab):
    old, new = lab.hosts("old", etcd="3.4") + lab.add("new", etcd="3.5")
    install = "apt-get install --yes etcd-server etcd-client && etcdctl endpoint status"
    assert programs.etcd_version("3.4") in old.run(install).stdout
    assert programs.etcd_version("3.5") in new.run(install).stdout
    old.offer("3.5.16")
    assert "3.5.16" in old.run(install).stdout


def test_cleaning_takes_a_dead_lab_and_leaves_live_ones(lab):
    (mine,) = lab.hosts("mine", etcd=None)
    script = "from lab import Lab\nwith Lab() as lab: lab.hosts('mine', etcd=None); input(lab.workspace.name + '\\n')"
    environment = {**os.environ, "PYTHONPATH": str(checkout.ROOT / "tests")}
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", script], stdin=pipe, stdout=pipe, text=True, env=environment) as other:
        name = other.stdout.readline().strip()
        cgroup = lab.workspace.cgroup.of_lab(name).path
        workspace.clean()
        assert "populated 1" in (cgroup / "cgroup.events").read_text()
        other.kill()
    workspace.clean()
    assert not cgroup.exists()
    assert not (workspace.ROOT / name).exists()
    assert wait_until(lambda: reaches(mine, mine.address), "the surviving host")


def let_writes_pass(lab, host, count=5):
    goal = lab.etcd.status(host).revision + count
    wait_until(lambda: lab.etcd.status(host).revision >= goal, "the witness's writes")


class TestWitness:
    @pytest.fixture(scope="class")
    @staticmethod
    def trio(lab):
        hosts = lab.hosts("etcd1", "etcd2", "etcd3")
        lab.handbuilt.cluster(hosts, settings={"ETCD_INITIAL_CLUSTER_TOKEN": "other"})
        return hosts

    def test_the_debian_shape_is_one_cluster(self, lab, trio):
        lab.etcd.put(trio[0], "key", "-value")
        assert (lab.etcd.get(trio[2], "key"), lab.etcd.get(trio[2], "none")) == ("-value", None)
        assert [member.name for member in lab.etcd.members(trio[1])] == ["etcd1", "etcd2", "etcd3"]
        assert trio[0].read("/etc/default/etcd").endswith('"new"\nETCD_INITIAL_CLUSTER_TOKEN="other"\n')

    def test_it_finds_a_lost_write(self, lab, trio):
        trio[0].etcdctl("del", "--prefix", "/witness/")
        with lab.witness(trio) as witness:
            lost = trio[0].etcdctl("get", "--prefix", "/witness/", "--keys-only").stdout.split()[0]
            trio[0].etcdctl("del", lost)
            let_writes_pass(lab, trio[0])
        assert witness.result.missing == [lost]
        assert witness.result.acknowledged >= 4

    def test_it_sees_a_pause(self, lab, trio):
        with lab.witness(trio) as witness:
            for host in trio[1:]:
                host.run("systemctl kill --signal=STOP etcd")
            start = time.monotonic()
            assert trio[0].etcdctl("put", "a", "b", "--command-timeout=2s", check=False).returncode
            outage = time.monotonic() - start
            for host in trio[1:]:
                host.run("systemctl kill --signal=CONT etcd")
            let_writes_pass(lab, trio[0])
        assert witness.result.longest_pause > outage / 2
        assert witness.result.missing == []

    def test_it_fails_over_and_shuns_another_cluster(self, lab, trio):
        (stranger,) = lab.add("stranger")
        lab.handbuilt.cluster([stranger])
        with lab.witness([*trio, stranger, f"http://{trio[1].fqdn}:1"]) as witness:
            trio[0].power_off()
            let_writes_pass(lab, trio[1])
        assert (witness.result.missing, witness.result.foreign) == ([], [f"{stranger.address}:2379"])
        assert lab.etcd.status(stranger).revision == 1

    def test_it_logs_in(self, lab):
        (host,) = lab.hosts("etcd1")
        lab.handbuilt.cluster([host], settings={"ETCD_BCRYPT_COST": 4})
        for command in ("user add root:secret", "user grant-role root root", "auth enable"):
            host.etcdctl(*command.split())
        with lab.witness([host], user="root", password="secret") as witness:
            pass
        keys = host.etcdctl("--user=root:secret", "get", "--prefix", "/witness/", "--keys-only").stdout.split()
        assert len(keys) >= witness.result.acknowledged > 0

    def test_it_misses_everything_when_the_cluster_is_swapped(self, lab):
        (host,) = lab.hosts("etcd1")
        lab.handbuilt.cluster([host])
        with lab.witness([host]) as witness:
            host.run("systemctl stop etcd && rm -r /var/lib/etcd/member")
            lab.handbuilt.cluster([host], settings={"ETCD_INITIAL_CLUSTER_TOKEN": "other"})
        assert len(witness.result.missing) == witness.result.acknowledged > 0


def test_the_rpm_shape_on_etcd_3_3_can_get_stuck_and_finish(lab):
    first, second = hosts = lab.hosts("node1", "node2", etcd="3.3")
    names = {"node1": "etcd0"}
    lab.handbuilt.cluster([first], "rpm", names=names)
    lab.handbuilt.lay_out(second, "rpm", members=hosts, state="existing", names=names)
    lab.handbuilt.register(second, first)
    assert [member.name for member in lab.etcd.members(first)] == ["", "etcd0"]
    assert second.main_pid("etcd") == 0
    lab.handbuilt.start(second)
    lab.etcd.wait_healthy(*hosts)
    assert lab.etcd.status(lab.etcd.leader(hosts)).version == "3.3.15"


def test_api_servers_share_a_cluster_with_kubeadms_certificates(lab):
    first, second = hosts = lab.hosts("cp1", "cp2")
    endpoints = lab.handbuilt.cluster(hosts, "kubeadm")
    unit = lab.kube.unit(first, endpoints, first.tls, wait=False)
    pod = lab.kube.static_pod(second, endpoints[::-1], second.tls)
    unit.wait_ready()
    unit.create_configmap("made")
    pod.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: applied, namespace: kube-system}, data: {a: b}}")
    assert (pod.get_configmap("made"), unit.get_configmap("applied")) == ({"name": "made"}, {"a": "b"})
    assert pod.get_configmap("absent") is None
    assert (unit.etcd_servers(), pod.etcd_servers()) == (endpoints, endpoints[::-1])


def test_the_witness_changes_its_certificate(lab):
    (host,) = lab.hosts("etcd1")
    lab.handbuilt.cluster([host], "kubeadm")
    trusted = kubeadm.ETCD_CLIENT.read_from(host)
    host.run("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=x -keyout /k -out /c")
    with lab.witness([host], trusted) as witness:
        witness.use_tls((trusted.ca, host.read("/c"), host.read("/k")))
        wait_until(lambda: "rejected connection" in host.journal(), "etcd to refuse the new certificate")
        witness.use_tls(trusted)
        let_writes_pass(lab, host)
    assert witness.result.missing == []


def test_a_revision_that_goes_back_across_a_restore_is_an_error(lab):
    (host,) = lab.hosts("etcd1")
    lab.handbuilt.cluster([host])
    lab.etcd.put(host, "seen", "by a watcher")
    revisions = Revisions()
    revisions.note_before_restore(lab)
    host.run("systemctl stop etcd && rm -r /var/lib/etcd/member")
    host.run("echo ETCD_INITIAL_CLUSTER_TOKEN=another >>/etc/default/etcd && systemctl start etcd")
    with pytest.raises(LabError, match="went back from 2 to 1"):
        revisions.check_after_restore(lab, Run(0, "PLAY RECAP\netcd1 : ok=1 changed=1", 1))
