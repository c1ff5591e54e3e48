"""Hosts that differ from Debian 12 on amd64: dnf, old system programs, and an architecture that etcd rejects."""

import pytest
from lab import dnf, etcd, programs
from support.advice import status
from support.clusters import PACKAGE, PLAIN, assert_unharmed, assert_voters, boot, by_hand, found, refusal
from support.upgrades import CURRENT, archive_of, stopped_early, versions

pytestmark = pytest.mark.slow

# systemd 219 does not run under cgroup v2, so today's is made to lack what that one lacks.
SYSTEMCTL_219 = """\
#!/bin/bash
set -o pipefail
for word; do
    case $word in
    --version) echo "systemd 219"; exit ;;
    --value | --now | --wait) echo "systemctl: unrecognized option '$word'" >&2; exit 1 ;;
    esac
done
/usr/bin/systemctl "$@" | sed -e '/^NRestarts=/d;/^InvocationID=/d' -e 's/=infinity$/=0/'
"""
ANALYZE_219 = "#!/bin/sh\necho \"Unknown operation '$1'.\" >&2\nexit 1\n"
ETCD_ON_ARM = """\
#!/bin/sh
if [ "$ETCD_UNSUPPORTED_ARCH" != arm64 ]; then
    echo "etcd on unsupported platform without ETCD_UNSUPPORTED_ARCH=arm64 set."
    exit 1
fi
exec {real} "$@"
"""


@pytest.mark.parametrize("program", ["dnf", "dnf5"])
@pytest.mark.long
def test_dnf_installs_and_upgrades_and_cannot_bring_an_old_etcd_back(lab, program):
    hosts = boot(lab, 3, etcd=None)
    dnf.convert(hosts, program)
    dnf.offer(hosts, "3.4")
    found(lab, hosts, {**PLAIN, **PACKAGE, "etcd_settings": {"ETCD_DEBUG": "false"}})
    assert_voters(hosts)
    for host in hosts:
        assert host.run("rpm --query etcd").stdout.startswith(f"etcd-{programs.etcd_version('3.4')}-1")
        assert host.address in host.read("/etc/etcd/etcd.conf")
        assert not host.exists("/etc/systemd/system/etcd.service")

    hosts[0].run("mv /srv/rpms /srv/away && dnf clean all")
    stopped_early(lab, hosts, {"etcd_version": "3.5"}, "etcd1: dnf cannot tell which etcd it has")
    hosts[0].run("mv /srv/away /srv/rpms")
    dnf.offer(hosts, "3.5")
    stopped_early(lab, hosts, {"etcd_version": "3.5"}, "does not have ETCD_DEBUG. Take it out of /etc/etcd/etcd.conf")
    for host in hosts:
        host.run("sed -i /^ETCD_DEBUG/d /etc/etcd/etcd.conf")
    with lab.witness(hosts) as witness:
        lab.playbook("upgrade", vars={"etcd_version": "3.5"})
        assert versions(hosts) == [programs.etcd_version("3.5")] * 3
        assert all(host.run("rpm --query etcd").stdout.startswith("etcd-3.5.") for host in hosts)
        # The package's script restarted nothing: each member started when it was built, and for its upgrade.
        assert all(host.journal(lines=5000).count("Started etcd.service") == 2 for host in hosts)
        lab.playbook("upgrade", vars=archive_of(CURRENT))
    assert_unharmed(witness, pause=2)
    hosts[0].run("dnf --assumeyes downgrade etcd && systemctl restart etcd")
    assert_voters(hosts)
    assert versions(hosts) == [programs.etcd_version(CURRENT)] * 3


def test_systemd_219_and_openssl_102(lab):
    hosts = boot(lab, 3)
    for host in hosts:
        host.write("/usr/local/sbin/systemctl", SYSTEMCTL_219, mode=0o755)
        host.write("/usr/local/sbin/systemd-analyze", ANALYZE_219, mode=0o755)
        host.run(["ln", "-sf", programs.on_host(programs.old_openssl()), "/usr/bin/openssl"])
        assert host.run("openssl version").stdout.startswith("OpenSSL 1.0.2")
        assert host.run("sudo -u deploy sudo systemctl --version").stdout == "systemd 219\n"
    variables = {"etcd_bootstrap_size": 3, "etcd_backup_schedule": "daily"}
    refusal(lab, "cluster", {"etcd": hosts}, "needs systemd 236 or later, where this host has 219", vars=variables)
    found(lab, hosts, {"etcd_backup_schedule": "none", **archive_of(programs.DEFAULT)})
    assert_voters(hosts)
    assert "infinity" not in hosts[1].run("systemctl cat etcd").stdout
    for playbook in ("restart", "backup", "verify_backup"):
        lab.playbook(playbook, vars={"etcd_restore_backup": "latest"})
    assert status(lab)["findings"] == []


def test_the_variable_for_an_unsupported_architecture_is_kept(lab):
    settings = {"ETCD_UNSUPPORTED_ARCH": "arm64"}
    first, *_ = hosts = by_hand(lab, 1, shape="rpm", etcd="3.4", settings=settings)
    real = programs.on_host(programs.etcd("3.4") / "etcd")
    first.run("systemctl stop etcd")
    first.write("/usr/bin/etcd", ETCD_ON_ARM.format(real=real), mode=0o755)
    assert first.run("etcd --version", check=False).returncode
    lab.playbook("cluster")
    for playbook in ("backup", "verify_backup"):
        lab.playbook(playbook, vars={"etcd_restore_backup": "latest"})
    hosts += lab.add("etcd2", "etcd3", etcd="3.4")
    lab.playbook("cluster")
    assert_voters(hosts)
    assert etcd.get(hosts[2], "precious") == "data"
    assert hosts[2].environment()["ETCD_UNSUPPORTED_ARCH"] == "arm64"
