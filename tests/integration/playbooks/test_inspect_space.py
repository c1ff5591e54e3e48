"""What fills a database, and the printed commands that free it."""

from contextlib import closing

import pytest
from lab import LabError, etcd, kube
from support.advice import status
from support.clusters import by_hand
from support.gateway import Gateway, encoded
from support.inspecting import causes, follow, inspect, printed_commands, under_load
from support.old_clusters import BACKUP_DAYS, SMALL_KEYS, old_cluster, stop_watcher

pytestmark = pytest.mark.slow
QUOTA = 24_000_000
SMALL_QUOTA = {"ETCD_QUOTA_BACKEND_BYTES": QUOTA}
VALUE = "v" * 50_000


def fill_until_full(host, key_of):
    with closing(Gateway(host)) as gateway, pytest.raises(LabError, match="space exceeded"):
        for number in range(10 * QUOTA // len(VALUE)):
            gateway.put({key_of(number): VALUE})


def assert_cured(lab, hosts, most_bytes):
    assert status(lab, {"etcd": hosts}).errors == []
    etcd.put(hosts[0], "after", "the cure")
    assert etcd.get(hosts[0], "precious") == "data"
    assert max(etcd.status(host).db_size for host in hosts) < most_bytes


def test_a_database_that_one_prefix_has_filled(lab):
    hosts = old_cluster(lab, 3, shape="kubeadm", settings=SMALL_QUOTA)
    stop_watcher(hosts[0])
    fill_until_full(hosts[0], lambda number: f"/app/it's $(a) queue/{number}/body")
    etcd_report = status(lab)
    assert "quorate.etcd.inspect" in etcd_report.only_error("alarm")["remedy"]
    assert all("quorate.etcd.inspect" in one["remedy"] for one in etcd_report["findings"] if one["code"] == "quota")

    report = inspect(lab)
    space = report["space"]
    assert causes(report, "space") == ["live-values"]
    assert space["prefixes"][0]["name"] == "/app/it's $(a) queue/"
    assert {one["name"]: one["keys"] for one in space["prefixes"]}["/old/"] > len(SMALL_KEYS)
    member = next(member for member in report["members"] if member["host"] == space["host"])
    assert space["size"] == pytest.approx(member["db_size"], rel=0.01)
    assert space["size"] - space["free_pages"] == pytest.approx(member["db_size_in_use"], rel=0.05)
    counted = hosts[0].etcdctl("get", "", "--prefix", "--keys-only").stdout.split("\n\n")[:-1]
    assert space["keys"] == len(counted)
    assert [backup["taken"][:10].replace("-", "") for backup in report["backups"]] == list(reversed(BACKUP_DAYS))
    assert all(backup["revision"] and backup["size"] and backup["age"] > 86400 for backup in report["backups"])

    deleting, compacting, *_ = printed_commands(space["verdicts"][0]["remedy"])
    follow(lab, [deleting, compacting])
    assert_cured(lab, hosts, QUOTA / 4)
    assert etcd.get(hosts[0], next(iter(SMALL_KEYS))) == "value 0"


def test_a_full_database_keeps_its_keys_with_the_printed_quota(lab):
    hosts = by_hand(lab, 3, settings=SMALL_QUOTA)
    fill_until_full(hosts[0], lambda number: f"session-{number}")
    verdict = inspect(lab)["space"]["verdicts"][0]
    assert "Under session-, " in verdict["text"]
    follow(lab, printed_commands(verdict["remedy"])[2:])
    assert_cured(lab, hosts, 2 * QUOTA)
    assert etcd.get(hosts[0], "session-7") == VALUE


@pytest.mark.parametrize("version", [pytest.param(None, marks=pytest.mark.supplied), "3.3", "3.4"])
def test_a_database_that_rewriting_one_key_has_filled(lab, version):
    hosts = by_hand(lab, 3, settings=SMALL_QUOTA, **({"etcd": version} if version else {}))
    fill_until_full(hosts[0], lambda number: "/locks/leader")
    report = inspect(lab)
    assert causes(report, "space") == ["old-revisions"]
    (verdict,) = report["space"]["verdicts"]
    (key,) = report["space"]["rewritten_keys"]
    assert key["name"] == "/locks/leader" and key["revisions"] > 0.8 * QUOTA / len(VALUE)
    assert f"The key /locks/leader has {key['revisions']} old revisions" in verdict["text"]
    assert f"SPACE {verdict['text']} {verdict['remedy']}" in report.run.output
    follow(lab, printed_commands(verdict["remedy"]))
    assert_cured(lab, hosts, QUOTA / 10)


def test_a_database_that_is_mostly_free_pages_also_while_etcd_is_down_and_damaged(lab):
    hosts = by_hand(lab, 3)
    with closing(Gateway(hosts[0])) as gateway:
        for number in range(600):
            gateway.put({f"/gone/{number}": VALUE})
    hosts[0].etcdctl("del", "--prefix", "/gone/")
    etcd.put(hosts[0], "/kept/one", VALUE)
    hosts[0].etcdctl("compact", "--physical", str(etcd.status(hosts[0]).revision))
    running = inspect(lab)
    assert causes(running, "space") == ["free-pages"]

    for host in hosts:
        host.run("systemctl stop etcd")
    before = [host.fingerprint() for host in hosts]
    stopped = inspect(lab)
    assert (causes(stopped, "space"), causes(stopped, "speed")) == (["free-pages"], ["unknown"])
    assert stopped["space"]["largest_keys"] == running["space"]["largest_keys"]
    assert stopped["space"]["verdicts"][0]["remedy"].startswith("First bring the cluster back.")
    assert [host.fingerprint() for host in hosts] == before

    databases = {host: host.run("find /var/lib/etcd -path '*/member/snap/db'").stdout.strip() for host in hosts}
    for host, path in databases.items():
        host.run(f"cp -p {path} /root/db && dd if=/dev/zero of={path} bs=4096 count=2 conv=notrunc")
    run = lab.playbook("inspect", check=False)
    assert run.rc and "The space was not measured" in run.output, run.output
    assert all(f"WARNING {host.name}: {path} cannot be read" in run.output for host, path in databases.items())
    hosts[2].run(f"cp /root/db {databases[hosts[2]]}")
    assert inspect(lab)["space"]["host"] == "etcd3"

    for host, path in databases.items():
        host.run(f"cp /root/db {path} && systemctl start --no-block etcd")
    etcd.wait_healthy(*hosts)
    follow(lab, printed_commands(running["space"]["verdicts"][0]["remedy"]))
    assert_cured(lab, hosts, 1_000_000)


def test_the_count_is_right_while_clients_rewrite_delete_and_compact(lab):
    (host,) = by_hand(lab, 1)
    with closing(Gateway(host)) as gateway:
        gateway.put({f"/steady/{number}": "s" * 300 for number in range(60_000)})

    def churn(gateway, number):
        revision = gateway.put({f"/churn/{number % 50}": "c" * 2000})
        gateway.call("kv/deleterange", key=encoded(f"/churn/{(number + 25) % 50}"))
        if number % 40 == 39:
            gateway.call("kv/compaction", revision=str(revision))

    with under_load(host, churn):
        space = inspect(lab)["space"]
    assert (space["prefixes"][0]["name"], space["prefixes"][0]["keys"], space["unreadable"]) == ("/steady/", 60_000, 0)
    assert 60_001 <= space["keys"] <= 60_051


def test_kubernetes_keys_by_resource_and_namespace(lab):
    (host,) = hosts = by_hand(lab, 1)
    server = kube.unit(host, [f"http://{host.address}:2379"])
    host.write("/root/large", "l" * 900_000)
    server.kubectl("create", "namespace", "shop")
    for number in range(20):
        server.kubectl("create", "configmap", f"large-{number}", "--namespace=shop", "--from-file=/root/large")
    groups = {"etcd": hosts, "kube_apiserver": hosts}
    space = inspect(lab, groups)["space"]
    resource = space["resources"][0]
    assert (resource["name"], resource["namespaces"][0]["name"], resource["namespaces"][0]["keys"]) == (
        "configmaps",
        "shop",
        20,
    )
    assert space["namespaces"][0]["name"] == "shop"
    assert space["largest_keys"][0]["name"].startswith("/registry/configmaps/shop/large-")

    (listing, _), compacting = printed_commands(space["verdicts"][0]["remedy"])
    assert host.run(listing).stdout.count("large-") == 20
    server.kubectl("delete", "configmaps", "--all", "--namespace=shop")
    follow(lab, [(f"{compacting[0]} -e etcd_allow_downtime=true", "")])
    assert etcd.status(host).db_size < 3_000_000
