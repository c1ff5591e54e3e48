"""From a distribution's old etcd to a current one."""

import re

import pytest
import yaml
from ansible_collections.quorate.etcd.plugins.module_utils._model.releases import DEFAULT_RELEASE
from lab import etcd, kubeadm, programs, release_site, wait_until
from support.advice import Command, run_fix, status
from support.clusters import PLAIN, assert_unharmed, assert_voters, boot, by_hand, found
from support.upgrades import (
    CURRENT,
    DROP_IN,
    V2_ACCOUNTS,
    V2_KEY,
    archive_of,
    follow_the_v2_cure,
    leave_v2_data_behind,
    stopped_early,
    versions,
)

slow = pytest.mark.slow
FUSSY = "/etc/systemd/system/etcd.service.d/fussy.conf"
FREELIST = "ETCD_EXPERIMENTAL_BACKEND_BBOLT_FREELIST_TYPE"


def old_version(lab, groups=None, **variables):
    return next((one for one in status(lab, groups, **variables)["findings"] if one["code"] == "old-version"), None)


@slow
@pytest.mark.supplied
def test_a_packaged_etcd_moves_to_the_archive_and_a_reinstall_does_not_bring_it_back(lab):
    # No etcd knows the second setting, so it stands in nobody's way.
    hosts = by_hand(lab, 3, etcd="3.4", settings={FREELIST: "map", "ETCD_OF_OUR_OWN": "1"})
    new, unit = programs.etcd_version("3.5"), "/lib/systemd/system/etcd.service"
    units = [host.read(unit) for host in hosts]
    with lab.witness(hosts) as witness:
        lab.playbook("upgrade", vars=archive_of("3.5"))
    assert_unharmed(witness, pause=2)
    assert versions(hosts) == [new] * 3
    assert [host.read(unit) for host in hosts] == units
    for host in hosts:
        settings = host.environment()
        assert FREELIST not in settings
        assert (settings["ETCD_BACKEND_BBOLT_FREELIST_TYPE"], settings["ETCD_OF_OUR_OWN"]) == ("map", "1")

    hosts[0].run("apt-get install --yes --reinstall etcd-server && systemctl restart etcd")
    assert programs.etcd_version("3.4") in hosts[0].run("/usr/bin/etcd --version").stdout
    assert_voters(hosts)
    assert versions(hosts) == [new] * 3
    assert etcd.get(hosts[0], "precious") == "data"
    assert lab.playbook("upgrade", vars=archive_of("3.5")).changed == 0


def preflight(host, folder, ignored=()):
    """The checks that fail in kubeadm's preflight, with what `export` has written."""
    cluster = yaml.safe_load((folder / "kubeadm.yaml").read_text())
    for key, name in (("caFile", "ca.crt"), ("certFile", "client.crt"), ("keyFile", "client.key")):
        host.write(cluster["etcd"]["external"][key], (folder / name).read_text())
    kubeadm.phases(host, {"etcd": cluster["etcd"]})
    program = programs.on_host(programs.kubernetes() / "kubeadm")
    options = ["--dry-run", f"--config={kubeadm.CONFIG}", f"--ignore-preflight-errors={','.join(ignored)}"]
    done = host.run([program, "init", "phase", "preflight", *options], check=False)
    failed = set(re.findall(r"\[ERROR (\S+?)\]", done.stderr))
    assert bool(done.returncode) == bool(failed), done.stderr
    return failed


@slow
@pytest.mark.parametrize("stock", ["3.4", "3.5.16"], ids=["Debian 12", "Debian 13"])
@pytest.mark.long
def test_the_printed_advice_leads_from_stock_hosts_through_kubeadms_preflight(lab, tmp_path, stock):
    *hosts, control_plane = boot(lab, 4, etcd=stock)
    groups, export = {"etcd": hosts}, {"etcd_export_dir": str(tmp_path / "export")}
    outputs = [
        found(lab, hosts, {"etcd_install": "package"}).output,
        lab.playbook("export", groups, vars=export).output,
    ]
    report = status(lab, groups)
    (finding,) = report["findings"]
    assert finding["code"] == "old-version"
    assert "kubeadm refuses an external etcd that is older than 3.5.24" in finding["cause"]
    assert all(finding["cause"] in output for output in outputs)
    # The others are about this host, which is no real node.
    others = preflight(control_plane, tmp_path / "export")
    others.remove("ExternalEtcdVersion")
    assert not [check for check in others if "Etcd" in check]

    (advice,) = set(re.findall(r"`(ansible-playbook [^`]*quorate.etcd.upgrade[^`]*)`", outputs[1]))
    assert Command.parse(advice).fix == finding["fix"]
    with release_site.serving(tmp_path / "site", hosts, CURRENT):
        Command.parse(advice).run(lab)
    assert versions(hosts) == [DEFAULT_RELEASE] * 3
    assert "WARNING" not in lab.playbook("export", groups, vars=export).output
    assert preflight(control_plane, tmp_path / "export", others) == set()


@slow
def test_the_warning_names_the_api_servers_own_version(lab):
    hosts = by_hand(lab, 1, etcd="3.5.16")
    lab.kube.unit(hosts[0], [f"http://{hosts[0].address}:2379"])
    finding = old_version(lab, {"etcd": hosts, "kube_apiserver": hosts})
    assert finding["cause"].endswith(f"The API servers run Kubernetes {programs.KUBERNETES}.")


@slow
def test_without_internet_the_advice_leads_to_a_copy_of_the_archive(lab):
    hosts = by_hand(lab, 3, etcd="3.4")
    finding = old_version(lab)
    name = programs.etcd_archive(CURRENT)[0].name
    stopped_early(lab, hosts, finding["fix"]["variables"], f"/{name} cannot be downloaded", "a copy of that file")
    run_fix(lab, old_version(lab, **archive_of(CURRENT)))
    assert versions(hosts) == [DEFAULT_RELEASE] * 3


@slow
def test_a_new_cluster_gets_a_current_archive_and_a_stock_joiner_follows(lab, tmp_path):
    hosts = boot(lab, 3, etcd="3.4")
    with release_site.serving(tmp_path, hosts, CURRENT):
        found(lab, hosts[:1], PLAIN)
        lab.playbook("cluster")
    assert versions(hosts) == [DEFAULT_RELEASE] * 3
    assert status(lab)["findings"] == []


@slow
def test_a_second_upgrade_and_the_other_jobs_work_after_the_move(lab, tmp_path):
    hosts = by_hand(lab, 3, etcd="3.4")
    for host in hosts:
        command = "ExecStart=\nExecStart=/usr/bin/etcd \\\n  --snapshot-count=5000 $DAEMON_ARGS"
        host.write("/etc/systemd/system/etcd.service.d/override.conf", f"[Service]\n{command}\n")
        host.run("systemctl daemon-reload && systemctl restart etcd")
    lab.playbook("upgrade", vars=archive_of("3.5.16"))
    with release_site.serving(tmp_path, hosts, CURRENT):
        run_fix(lab, old_version(lab))
    lab.playbook("cluster", vars={"etcd_settings": {"ETCD_SNAPSHOT_COUNT": 6000}})
    lab.playbook("replace", vars={"etcd_replace": "etcd2"})
    assert_voters(hosts)
    assert versions(hosts) == [DEFAULT_RELEASE] * 3
    assert all("--snapshot-count=6000" in host.read(f"/proc/{host.main_pid()}/cmdline") for host in hosts)
    assert status(lab)["findings"] == []


@slow
def test_a_move_that_fails_on_the_first_member_goes_back_to_the_package(lab):
    hosts = by_hand(lab, 3, etcd="3.4")
    for host in hosts:
        check = "ExecStartPre=/usr/bin/test ! -e /usr/local/bin/etcd"
        host.write(FUSSY, f"[Service]\n{check}\n")
        host.run("systemctl daemon-reload")
    with lab.witness(hosts) as witness:
        run = lab.playbook("upgrade", vars=archive_of("3.5"), check=False)
    assert_unharmed(witness)
    assert "The change was rolled back, and the member is healthy again" in run.output
    assert versions(hosts) == [programs.etcd_version("3.4")] * 3
    assert not any(host.exists(DROP_IN) or host.run("ls /usr/local/bin").stdout for host in hosts)


@slow
@pytest.mark.parametrize("still_offered", [True, False])
def test_a_package_that_fails_goes_back_only_if_a_source_has_the_old_one(lab, still_offered):
    (host,) = by_hand(lab, 1, etcd="3.5.16")
    host.run("true" if still_offered else "rm /etc/apt/sources.list.d/*")
    host.offer("3.5")
    host.write(FUSSY, "[Service]\nExecStartPre=/bin/sh -c 'etcd --version | grep 3.5.16'\n")
    variables = {"etcd_version": programs.etcd_version("3.5"), "etcd_allow_downtime": True}
    run = lab.playbook("upgrade", vars=variables, check=False)
    assert "The member did not come back" in run.output
    assert ("rolled back, and the member is healthy again" in run.output) == still_offered, run.output
    host.run(["rm", FUSSY])
    lab.playbook("cluster")
    lab.playbook("upgrade", vars=variables)
    assert versions([host]) == [variables["etcd_version"]]


@slow
def test_the_last_member_keeps_a_new_minor_once_that_has_run(lab):
    (host,) = by_hand(lab, 1, etcd="3.4")
    chain = "chain input {\ntype filter hook input priority 0\ntcp dport 2379 reject with tcp reset\n}"
    host.write("/root/shut.nft", f"table inet shut {{\n{chain}\n}}\n")
    host.write(
        FUSSY, "[Service]\nExecStartPre=/bin/sh -c 'touch /tmp/held; while test -e /tmp/held; do sleep .1; done'\n"
    )
    variables = {**archive_of("3.5"), "etcd_allow_downtime": True}
    run = lab.start_playbook("upgrade", vars={**variables, "etcd_start_timeout": 15})
    wait_until(lambda: host.exists("/tmp/held"), "the restart", 120)
    host.run(f"nft --file /root/shut.nft && rm {FUSSY} /tmp/held")
    assert "The member did not come back" in run.wait(check=False).output
    host.run("nft delete table inet shut")
    lab.playbook("upgrade", vars=variables)
    assert (versions([host]), etcd.get(host, "precious")) == ([programs.etcd_version("3.5")], "data")


@slow
def test_the_move_spares_the_operators_own_programs(lab):
    (host,) = by_hand(lab, 1, etcd="3.4")
    host.write("/usr/local/bin/etcdctl", wrapper := '#!/bin/sh\nexec /usr/bin/etcdctl "$@"\n', mode=0o755)
    for version in ("3.5.16", "3.5"):
        lab.playbook("upgrade", vars={**archive_of(version), "etcd_allow_downtime": True})
        assert versions([host]) == [programs.etcd_version(version)]
    assert host.run("ls -A /usr/local/bin").stdout.split() == ["etcdctl"]
    assert host.read("/usr/local/bin/etcdctl") == wrapper


@slow
def test_a_program_that_two_clusters_share_is_never_made_older(lab):
    (host,) = hosts = boot(lab, 1, etcd=None)
    events = {"etcd_service": "etcd-events", "etcd_client_port": 2381, "etcd_peer_port": 2382}
    for own in ({}, events):
        found(lab, hosts, {**PLAIN, **archive_of("3.4"), **own})
    lab.playbook("upgrade", vars={**archive_of("3.5"), "etcd_allow_downtime": True})
    variables = {**events, **archive_of("3.5.16"), "etcd_allow_downtime": True}
    run = stopped_early(lab, hosts, variables, "etcd.service also runs /usr/local/bin/etcd")
    running = re.findall(r"Copy (/proc/\d+/exe) into a folder of its own", run.output)[0]
    host.run(f"install -D {running} /opt/events/etcd")
    host.run("sed -i s,/usr/local/bin,/opt/events, /etc/systemd/system/etcd-events.service")
    lab.playbook("upgrade", vars=variables)
    assert etcd.status(host, endpoint=f"http://{host.address}:2381").version == "3.5.16"
    assert programs.etcd_version("3.5") in host.run("etcd --version").stdout


@slow
def test_a_script_that_calls_the_package_is_refused_with_advice_that_works(lab):
    (host,) = hosts = by_hand(lab, 1, etcd="3.4")
    host.write("/opt/run-etcd", "#!/bin/sh\nexec /usr/bin/etcd\n", mode=0o755)
    host.write("/etc/systemd/system/etcd.service.d/own.conf", "[Service]\nExecStart=\nExecStart=/opt/run-etcd\n")
    host.run("systemctl daemon-reload && systemctl restart etcd")
    variables = {**archive_of("3.5"), "etcd_allow_downtime": True}
    stopped_early(lab, hosts, variables, "Copy /usr/bin/etcd to /usr/local/bin/etcd, have the service call that copy")
    host.run("cp /usr/bin/etcd /usr/local/bin/etcd && sed -i s,/usr/bin,/usr/local/bin, /opt/run-etcd")
    lab.playbook("upgrade", vars=variables)
    assert versions(hosts) == [programs.etcd_version("3.5")]


@slow
def test_a_package_is_asked_for_its_flags_before_it_is_installed(lab):
    (host,) = hosts = by_hand(lab, 1, etcd="3.4", settings={"DAEMON_ARGS": "--debug"})
    host.offer("3.5")
    variables = {"etcd_version": "3.5", "etcd_allow_downtime": True}
    stopped_early(lab, hosts, variables, "does not have ETCD_DEBUG. Take it out of /etc/default/etcd")
    assert host.run("ls -A /usr/local/bin").stdout == ""


@slow
@pytest.mark.long
def test_v2_keys_behind_a_disabled_api_stop_the_upgrade_to_36_until_the_cure_is_followed(lab):
    hosts = boot(lab, 3, etcd=CURRENT)
    found(lab, hosts, {"etcd_settings": {"ETCD_ENABLE_V2": True}})
    leave_v2_data_behind(hosts, *V2_KEY)
    # etcdutl would delete this, as what an earlier defragmentation has left.
    in_use = hosts[0].run("find /var/lib/etcd -name snap").stdout.strip() + "/db.tmp.1"
    hosts[0].write(in_use, "")
    variables = {"etcd_version": "3.6", "etcd_allow_v2_loss": True}
    run = stopped_early(lab, hosts, variables, "`etcdutl check v2store` has detected custom")
    assert hosts[0].exists(in_use)
    follow_the_v2_cure(lab, hosts[0], run.output)
    hosts[1].run("mv /usr/bin/etcdutl /root/")
    stopped_early(lab, hosts, variables, f"Put the etcdutl of etcd {DEFAULT_RELEASE} into /usr/bin")
    hosts[1].run("mv /root/etcdutl /usr/bin/")
    assert "v2store" not in stopped_early(lab, hosts, variables, "linux-amd64.tar.gz cannot be downloaded").output


@slow
def test_the_cure_also_ends_where_the_v2_store_has_only_users_and_roles(lab):
    hosts = by_hand(lab, 3, etcd=CURRENT, settings={"ETCD_ENABLE_V2": "true"})
    leave_v2_data_behind(hosts, *V2_ACCOUNTS)
    variables = {"etcd_version": "3.6"}
    run = stopped_early(lab, hosts, variables, "`etcdutl check v2store` has detected custom")
    follow_the_v2_cure(lab, hosts[0], run.output)
    assert "v2store" not in stopped_early(lab, hosts, variables, "linux-amd64.tar.gz cannot be downloaded").output


@slow
def test_a_later_member_gets_its_old_package_back(lab):
    hosts = by_hand(lab, 3, etcd="3.5.16")
    for host in hosts:
        host.offer("3.5")
    # The leader goes last.
    last = etcd.leader(hosts)
    last.write(FUSSY, "[Service]\nExecStartPre=/bin/sh -c 'etcd --version | grep 3.5.16'\n")
    last.run("systemctl daemon-reload")
    new = programs.etcd_version("3.5")
    run = lab.playbook("upgrade", vars={"etcd_version": new}, check=False)
    assert "rolled back, and the member is healthy again" in run.output, run.output
    assert versions(hosts) == ["3.5.16" if host is last else new for host in hosts]


@slow
def test_programs_from_the_archive_get_their_label_and_a_denied_start_names_fapolicyd(lab):
    """A lab host has neither SELinux nor fapolicyd. So restorecon only takes notes, and systemd denies the start."""
    (host,) = by_hand(lab, 1, etcd="3.5.16")
    folder = "/usr/local/lib/quorate-etcd/etcd/bin"
    host.write("/usr/local/bin/etcdctl", '#!/bin/sh\nexec /usr/bin/etcdctl "$@"\n', mode=0o755)
    host.write("/usr/sbin/restorecon", '#!/bin/sh\nls "$@" >> /root/labelled\n', mode=0o755)
    host.write(FUSSY, f"[Service]\nNoExecPaths=-{folder}\n")
    host.run("systemctl daemon-reload && systemd-run --unit=fapolicyd sleep infinity")
    run = lab.playbook("upgrade", vars={**archive_of("3.5"), "etcd_allow_downtime": True}, check=False)
    assert f"`allow perm=any all : path={folder}/etcd`" in run.output, run.output
    assert "rolled back, and the member is healthy again" in run.output
    assert host.read("/root/labelled").split() == [f"{folder}/{name}" for name in ("etcdctl", "etcdutl", "etcd")]
