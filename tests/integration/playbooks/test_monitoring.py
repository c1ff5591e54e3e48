"""The page on monitoring, followed with a real Prometheus, and real faults for its alerts."""

import itertools
import re

import pytest
import yaml
from lab import control_plane, etcd, prometheus, slow_disk, wait_until
from lab.checkout import ROOT
from support.advice import status
from support.clusters import boot, by_hand, found
from support.pages import blocks
from support.stacked import control_planes

pytestmark = pytest.mark.slow

SETTINGS, SCRAPING = blocks("docs/how-to/monitoring.md", "yaml")
RULES = (ROOT / "examples/prometheus/etcd.rules.yml").read_text()
METRICS = set(re.findall(r"\betcd_\w+(?:\{le=[^}]*\})?", RULES))
ALERTS = set(re.findall(r"alert: (\w+)", RULES))
QUOTA = 20_000_000
NODE_INFO = "quorate.etcd.etcd_node_info"


def target(host):
    return f"{host.address}:2381"


def open_listeners(lab, hosts, **variables):
    return lab.playbook("cluster", {"etcd": hosts}, group_vars={"etcd": yaml.safe_load(SETTINGS)}, vars=variables)


def watch(host, members):
    """The page's configuration and the rules, with these targets and less patience. All must be well at first."""
    config = yaml.safe_load(SCRAPING)
    (job,) = config["scrape_configs"]
    (static,) = job["static_configs"]
    (port,) = {example.rpartition(":")[2] for example in static["targets"]}
    static["targets"] = [f"{member.address}:{port}" for member in members]
    job["scrape_interval"], config["global"] = "1s", {"evaluation_interval": "1s"}
    files = {"prometheus.yml": yaml.safe_dump(config), "etcd.rules.yml": re.sub(r"for: \w+", "for: 2s", RULES)}
    server = prometheus.start(host, files)

    everyone = {target(member) for member in members}
    wait_until(lambda: set(server.query("sum_over_time(up[1m]) >= 3")) == everyone, "three scrapes", interval=0.5)
    for metric in METRICS:
        wait_until(lambda: set(server.query(metric)) == everyone, metric, interval=0.5)  # noqa: B023
    quiet = dict.fromkeys(ALERTS, ("ok", "inactive"))
    wait_until(
        lambda: {rule["name"]: (rule["health"], rule["state"]) for rule in server.rules()} == quiet,
        "every rule to be evaluated, and to find nothing",
        interval=0.5,
    )
    return server


def expect(server, *alerts):
    """Wait until exactly these fire, as far as their names go, each with a text that has been filled in."""
    names = {name for name, _ in alerts}
    wait_until(lambda: {one for one in server.firing() if one[0] in names} == set(alerts), str(alerts), interval=0.5)
    texts = [text for alert in server.ask("alerts")["alerts"] for text in alert["annotations"].values()]
    assert not [text for text in texts if re.search(r"[<{]|%!", text)]


def write_slowly(host, *options):
    """Delay each sync by 40 ms, and write until both histograms have enough samples."""

    def has_enough():
        for _ in range(10):
            host.etcdctl(*options, "put", "slow", "write")
        page = host.run(["curl", "--silent", "http://127.0.0.1:2381/metrics"]).stdout
        counts = re.findall(r"^etcd_disk_(?:wal_fsync|backend_commit)_duration_seconds_count (\d+)", page, re.MULTILINE)
        return min(map(int, counts)) > 110

    with slow_disk.delayed(host, 40):
        wait_until(has_enough, "enough samples", timeout=300)


def fill_near_the_quota(hosts):
    """Each member's file has free pages of its own, so their sizes differ by the size of several values."""
    numbers = itertools.count()
    for host in hosts:
        while etcd.status(host).db_size < 0.8 * QUOTA:
            host.etcdctl("put", f"bulk/{next(numbers)}", input="x" * (QUOTA // 200))


@pytest.mark.parametrize(
    "options",
    [pytest.param({}, marks=pytest.mark.supplied), {"etcd": "3.3"}, {"etcd": "3.4"}],
    ids=lambda options: options.get("etcd", "default"),
)
@pytest.mark.long
def test_a_healthy_cluster_draws_no_alert_and_each_fault_draws_its_own(lab, options):
    one, two, three = hosts = by_hand(lab, 3, shape="kubeadm", settings={"ETCD_QUOTA_BACKEND_BYTES": QUOTA}, **options)
    open_listeners(lab, hosts)
    server = watch(one, hosts)

    write_slowly(three)
    # A busy machine can slow the other members too.
    slow = {("EtcdSlowWalSync", target(three)), ("EtcdSlowCommit", target(three))}
    wait_until(lambda: slow <= server.firing(), "the alerts for the disk", interval=0.5)

    for _ in range(4):
        leader = etcd.leader(hosts)
        leader.etcdctl("move-leader", etcd.status(two if leader is one else one).member_id)
    expect(server, ("EtcdFrequentLeaderChanges", "etcd"))

    assert not [name for name, _ in server.firing() if name == "EtcdDatabaseNearQuota"]
    fill_near_the_quota(hosts)
    expect(server, *(("EtcdDatabaseNearQuota", target(host)) for host in hosts))

    three.run("systemctl stop etcd")
    expect(server, ("EtcdMemberDown", target(three)), ("EtcdQuorumAtRisk", "etcd"))
    two.power_off()
    down = [("EtcdMemberDown", target(host)) for host in (two, three)]
    expect(server, *down, ("EtcdNoLeader", target(one)), ("EtcdQuorumAtRisk", "etcd"))


@pytest.mark.long
def test_quorum_is_at_risk_when_no_failure_is_spare_at_any_size(lab):
    """promtool makes the series up: the members are down or without a leader in turn, beside a healthy cluster."""
    (host,) = boot(lab, 1, etcd=None)
    cases = []
    for size, needed in {1: 1, 2: 1, 3: 1, 4: 1, 5: 2, 6: 2, 7: 3}.items():
        for sick in range(size + 1):
            series = {'up{job="etcd",instance="0"}': 1, 'etcd_server_has_leader{job="etcd",instance="0"}': 1}
            for number in range(size):
                labels, down = f'{{job="etcd-events",instance="{number}"}}', number < sick and number % 2 == 0
                series[f"up{labels}"] = int(not down)
                series |= {} if down else {f"etcd_server_has_leader{labels}": int(number >= sick)}
            asked = 'count by (job) (ALERTS{alertname="EtcdQuorumAtRisk",alertstate="firing"})'
            fires = [{"labels": '{job="etcd-events"}', "value": 1}] if sick >= needed else []
            cases.append(
                {
                    "name": f"{sick} of {size}",
                    "interval": "1m",
                    "input_series": [{"series": name, "values": f"{value}+0x10"} for name, value in series.items()],
                    "promql_expr_test": [{"expr": asked, "eval_time": "10m", "exp_samples": fires}],
                }
            )
    host.write("/root/rules.yml", RULES)
    host.write("/root/cases.yml", yaml.safe_dump({"rule_files": ["rules.yml"], "tests": cases}))
    assert "SUCCESS" in prometheus.promtool(host, "test", "rules", "/root/cases.yml")


def test_a_joiner_gets_the_listener_and_a_restart_is_no_run_of_elections(lab):
    hosts = boot(lab, 3)
    found(lab, hosts[:1], group_vars={"etcd": yaml.safe_load(SETTINGS)})
    lab.playbook("cluster")
    server = watch(hosts[0], hosts)
    lab.playbook("restart")
    wait_until(lambda: not server.firing(), "no alert", interval=0.5)


def test_slow_disk_with_authentication_and_a_client_port_for_grpc_alone(lab):
    (host,) = hosts = by_hand(lab, 1, settings={"ETCD_LISTEN_CLIENT_HTTP_URLS": "http://127.0.0.1:2381"})
    for command in ("user add root:secret", "user grant-role root root", "auth enable"):
        host.etcdctl(*command.split())
    login = {"etcd_auth_user": "root", "etcd_auth_password": "secret"}
    write_slowly(host, "--user=root:secret")
    with slow_disk.delayed(host, 40):
        findings = status(lab, {"etcd": hosts}, with_all=True, **login)["findings"]
    assert [finding["host"] for finding in findings if finding["code"] == "slow-disk"] == [host.name]
    assert lab.module(host, NODE_INFO, user="root", password="secret")["disk_times"] is None
    times = lab.module(host, NODE_INFO, user="root", password="secret", details=["disk"])["disk_times"]
    assert times["wal_fsync"]["count"] > 100
    assert times["seconds"] > 0
    assert [bound for bound, _ in times["backend_commit"]["buckets"]][4:6] == [0.016, 0.032]


def test_a_plain_listener_serves_where_a_tls_file_cannot_be_loaded(lab):
    listeners = {
        "ETCD_LISTEN_CLIENT_URLS": "https://0.0.0.0:2379,http://127.0.0.1:2378",
        "ETCD_LISTEN_METRICS_URLS": "http://0.0.0.0:2381",
    }
    (host,) = by_hand(lab, 1, shape="kubeadm", settings=listeners)
    host.write("/root/empty.pem", "")
    broken = {"ca_cert": "/root/empty.pem", "endpoints": ["http://127.0.0.1:2378"]}
    assert lab.module(host, NODE_INFO, details=["disk"], **broken)["disk_times"]["wal_fsync"]["count"]


@pytest.mark.long
def test_a_stacked_member_is_scraped_from_another_host_and_kubeadm_keeps_the_listener(lab):
    (api,) = control_planes(lab, 1, "monitor")
    assert lab.module(api.host, NODE_INFO, details=["disk"])["disk_times"]["wal_fsync"]["count"]
    open_listeners(lab, [api.host], etcd_allow_downtime=True)
    url = yaml.safe_load(SETTINGS)["etcd_settings"]["ETCD_LISTEN_METRICS_URLS"]
    assert f"--listen-metrics-urls={url}" in control_plane.rendered(api, "etcd local", "etcd.yaml")
    (container,) = yaml.safe_load(api.host.read(control_plane.ETCD_MANIFEST))["spec"]["containers"]
    probe = container["livenessProbe"]["httpGet"]
    api.host.run(["curl", "--fail", f"http://{probe['host']}:2381{probe['path']}"])
    watch(lab["monitor"], [api.host])
    assert api.ready()
