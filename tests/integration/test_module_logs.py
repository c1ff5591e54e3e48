"""On a real host: no secret in the journal or in a verbose run, and what etcd_config says before it writes."""

import json

import pytest
from lab import handbuilt, wait_until
from lab import module as lab_module

ENV = "/etc/default/etcd"
SECRET = "hunter2-swordfish"
KEY = f"-----BEGIN PRIVATE KEY-----\n{SECRET}\n-----END PRIVATE KEY-----\n"
WITH_LOGIN = f"http://root:{SECRET}@127.0.0.1:2379"


@pytest.fixture(scope="module")
def host(lab):
    (booted,) = lab.hosts("etcd1", etcd="3.5")
    handbuilt.cluster([booted], "debian")
    return booted


def run_tasks(lab, tmp_path, tasks, args=()):
    """Each task's result, and the run."""
    listed = [
        {f"quorate.etcd.{name}": options, "register": f"r{number}", "ignore_errors": True}
        for number, (name, options) in enumerate(tasks)
    ]
    names = ", ".join(task["register"] for task in listed)
    report = {"ansible.builtin.debug": {"msg": "result<{{ {'all': [" + names + "]} | to_json | b64encode }}>"}}
    path = tmp_path / "tasks.yml"
    path.write_text(json.dumps([{"hosts": "all", "gather_facts": False, "become": True, "tasks": [*listed, report]}]))
    run = lab.playbook(path, args=list(args))
    return lab_module.result(run)["all"], run


def journal(host):
    host.run("logger end-of-the-run")
    wait_until(lambda: "end-of-the-run" in host.run("journalctl -n 5").stdout, "the journal")
    return host.run("journalctl --output=verbose --all").stdout


def test_no_secret_reaches_the_journal_or_the_output(lab, host, tmp_path):
    settings = {"ETCDCTL_PASSWORD": SECRET, "https_proxy": WITH_LOGIN, "MY_OPTS": f"--user root:{SECRET}"}
    tasks = [
        ("etcd_config", {"settings": settings, "path": "/etc/etcd/other.env", "create": True}),
        ("etcd_config", {"settings": [f"ETCDCTL_PASSWORD={SECRET}"]}),
        ("etcd_config", {"settings": {"ETCD_ROOT_PASSWORD": SECRET}}),
        ("etcd_info", {"endpoints": [WITH_LOGIN]}),
        ("etcd_info", {"pasword": SECRET}),
        ("etcd_role", {"name": "r", "user": f"root:{SECRET}"}),
        ("etcd_member", {"endpoints": ["https://127.0.0.1:2379"], "id": "1", "client_cert": "/c", "client_key": KEY}),
        ("kube_apiserver_etcd", {"endpoints": [WITH_LOGIN]}),
        ("etcd_defrag", {"user": "root", "password": "etcd", "name": "etcd9"}),
    ]
    results, run = run_tasks(lab, tmp_path, tasks, ["-vvv", "--diff"])
    assert [result["failed"] for result in results] == [False] + [True] * 8
    assert SECRET in host.read("/etc/etcd/other.env")
    assert "it logs every ETCD_ variable" in results[2]["msg"]
    # The password "etcd" blanks nothing.
    assert "no member etcd9. List its members with etcd_info." in results[-1]["msg"]
    logged = journal(host)
    assert "path=/etc/etcd/other.env" in logged
    assert "name=etcd9" in logged
    assert SECRET not in logged + run.output + json.dumps(results)


def test_etcd_config_refuses_and_warns(lab, host, tmp_path):
    original = host.read(ENV)
    refused = [
        ({"ETCD_INITIAL_CLUSTER_STATE": "exsting"}, "Did you mean existing?"),
        ({"ETCD_QUOTA_BACKEND_BYTES": "8GB"}, "8 GiB is 8589934592"),
        ({"ETCD_QUOTA_BACKEND_BYTES": 8}, "every write would fail"),
        ({"ETCD_HEARTBEAT_INTERVAL": 5000}, "five times"),
        ({"ETCD_LOGGER": "capnslog"}, "does not start with ETCD_LOGGER=capnslog"),
    ]
    results, _ = run_tasks(lab, tmp_path, [("etcd_config", {"settings": settings}) for settings, _ in refused])
    for result, (_, cause) in zip(results, refused, strict=True):
        assert (result["failed"], cause in result["msg"]) == (True, True), result
    assert host.read(ENV) == original

    doubtful = {
        "ETCD_INITAL_CLUSTER": "a=http://127.0.0.1:2380",
        "ETCD_FORCE_NEW_CLUSTER": "yes",
        "ETCD_DATA_DIR": "/srv/empty",
        "ETCD_CERT_FILE": "/etc/etcd/none.crt",
        "ETCDCTL_PASSWORD": SECRET,
    }
    undo = {**dict.fromkeys(doubtful), "ETCD_DATA_DIR": "/var/lib/etcd"}
    tasks = [("etcd_config", {"settings": doubtful}), ("etcd_node_info", {}), ("etcd_config", {"settings": undo})]
    (written, node, undone), _ = run_tasks(lab, tmp_path, tasks)
    for cause in (
        "Did you mean ETCD_INITIAL_CLUSTER?",
        "would drop all the others",
        "look for it in /srv/empty and start empty",
        "and no ETCD_KEY_FILE",
        "none.crt, which does not exist",
        f"Every user of this host can read {ENV}",
    ):
        assert cause in str(written["warnings"])
    for cause in ("would drop all the others", "The files have changed since etcd started"):
        assert cause in str(node["warnings"])
    assert not undone.get("warnings")


@pytest.mark.slow
def test_access_sets_a_changed_password_while_authentication_is_off(lab, host):
    def access(password):
        return lab.playbook("access", vars={"etcd_users": [{"name": "root", "password": password, "roles": ["root"]}]})

    assert [bool(access(password).changed) for password in ("old-one", SECRET, SECRET)] == [True, True, False]
    logged = journal(host)
    assert SECRET not in logged
    assert "request=VALUE_SPECIFIED_IN_NO_LOG_PARAMETER" in logged
    host.etcdctl("auth", "enable")
    host.etcdctl(f"--user=root:{SECRET}", "auth", "disable")
    assert "would gain 0.0 MiB" in lab.playbook("defrag").output
