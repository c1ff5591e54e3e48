"""Starting points and assertions that the tests of the playbooks share."""

import json
import socket

from lab import Tls, etcd, handbuilt

OWN_TLS = Tls("/etc/etcd/pki/ca.crt", "/etc/etcd/pki/server.crt", "/etc/etcd/pki/server.key")
PLAIN = {"etcd_tls": "disabled"}
# Without it, a new cluster gets no old etcd, whatever the hosts offer.
PACKAGE = {"etcd_install": "package"}
# The year in the names of the backups and folders that an old cluster has from its past.
PAST_YEAR = 2024
# A busy machine can draw the first two. Few tests take a backup, and hand-built clusters have the rest.
USUAL = ("slow-disk", "unstable-leader", "no-backup", "no-compaction", "plain-http", "peer-port-open")


def boot(lab, count, **options):
    return lab.hosts(*(f"etcd{number}" for number in range(1, count + 1)), **options)


def by_hand(lab, members, spares=0, *, shape="debian", settings=None, **options):
    """A hand-built cluster that holds one key, and spare hosts with etcd installed and never started."""
    hosts = boot(lab, members + spares, **options)
    handbuilt.cluster(hosts[:members], shape, settings=settings)
    for spare in hosts[members:]:
        handbuilt.install(spare, shape)
    etcd.put(hosts[0], "precious", "data")
    return hosts


def found(lab, hosts, variables=None, **options):
    """A cluster that the collection founds, with TLS unless the variables say otherwise."""
    variables = {"etcd_bootstrap_size": len(hosts), **(variables or {})}
    run = lab.playbook("cluster", {"etcd": hosts}, vars=variables, **options)
    if variables.get("etcd_tls") != "disabled":
        use_own_tls(hosts)
    return run


def use_own_tls(hosts):
    for host in hosts:
        host.tls = OWN_TLS


def assert_voters(hosts, names=None):
    """Exactly these hosts are the cluster: all voters, all serving, all of one cluster."""
    etcd.wait_healthy(*hosts)
    members = etcd.members(hosts[0])
    assert [member.name for member in members] == sorted(names or (host.name for host in hosts))
    assert not any(member.is_learner for member in members)
    statuses = [etcd.status(host) for host in hosts]
    assert len({status.cluster_id for status in statuses}) == 1
    assert {status.member_id for status in statuses} == {member.id for member in members}


def assert_unharmed(witness, pause=None):
    result = witness.result
    assert result.acknowledged > 0
    assert result.missing == []
    assert not result.foreign
    assert pause is None or result.longest_pause <= pause, f"Writes paused for {result.longest_pause:.2f} s."


def refusal(lab, playbook, groups, *texts, **options):
    """Run a playbook that must fail, say these things, and leave every running host as it was."""
    hosts = [host for host in {host for group in groups.values() for host in group} if host.is_on]
    before = [(host.fingerprint(), host.main_pid()) for host in hosts]
    run = lab.playbook(playbook, groups, check=False, **options)
    assert run.rc != 0, run.output
    for text in texts:
        assert text in run.output, run.output
    assert "Traceback" not in run.output
    assert run.changed == 0, run.output
    assert [(host.fingerprint(), host.main_pid()) for host in hosts] == before
    return run


def apart_from_the_usual(listed):
    return [finding for finding in listed if finding["code"] not in USUAL]


def findings(lab, folder, groups=None, **options):
    """What `status` reports, as a set of (code, host). It must change nothing, and fail exactly on an error."""
    path = folder / "report.json"
    variables = {"etcd_report_file": str(path), **options.pop("vars", {})}
    run = lab.playbook("status", groups, vars=variables, check=False, **options)
    assert path.exists(), run.output
    listed = apart_from_the_usual(json.loads(path.read_text())["findings"])
    path.unlink()
    assert run.changed == 0
    assert (run.rc != 0) == any(finding["severity"] == "error" for finding in listed), run.output
    assert all(finding["host"] and finding["cause"] and finding["remedy"] for finding in listed)
    return {(finding["code"], finding["host"]) for finding in listed}


def controller_address(host):
    """The controller's own address towards a host."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect((host.address, 2380))
        return probe.getsockname()[0]


def raft_index(host):
    return json.loads(host.etcdctl("endpoint", "status", "--write-out=json").stdout)[0]["Status"]["raftIndex"]


def set_aside(host):
    """The databases that lie set aside on a host, less those that an old cluster has from its past."""
    paths = host.run("find /var/lib /data -path '*aside-*/member/snap/db' 2>/dev/null", check=False).stdout.split()
    return [path for path in paths if f"aside-{PAST_YEAR}" not in path]


def fill(host, megabytes, prefix="bulk"):
    """Write about this much, in values of 1 MB. Returns the last put's result, as a full cluster refuses."""
    value = "x" * 1_000_000
    for number in range(megabytes):
        done = host.etcdctl("put", f"{prefix}/{number}", input=value, check=False)
        if done.returncode:
            break
    return done
