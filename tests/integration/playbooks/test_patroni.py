"""Patroni, with a user of its own, while the etcd beneath it changes.

From 3.5.28, etcd wants a token to renew a lease, and a member forgets its tokens when it restarts. Patroni before 4.1.1
does not log in again at that point, and demotes its primary. So each Patroni here gets an etcd that it knows.
"""

import pytest
import yaml
from lab import etcd, patroni, wait_until
from support.clusters import PACKAGE, boot, found, use_own_tls
from support.pages import blocks, reader_of

pytestmark = pytest.mark.slow

PAGE = "docs/how-to/patroni.md"
ROOT_PASSWORD, PASSWORD = "a-password-for-root", "a-password-for-patroni"
LOGIN = {"etcd_auth_user": "root", "etcd_auth_password": ROOT_PASSWORD}


def start(lab, members, databases, version):
    """Patroni on a new cluster with mutual TLS and authentication, set up as the page says."""
    found(lab, members, PACKAGE)
    patroni.install(databases, version)
    folder, (access, configuration) = lab.workspace.scratch("patroni"), blocks(PAGE, "yaml")
    (folder / "inventory.ini").write_text(
        "[etcd]\n" + "".join(f"{one.name} ansible_host={one.address}\n" for one in members)
    )
    (folder / "access.yml").write_text(access)
    (folder / "vault.yml").write_text(f"{{vault_etcd_root: {ROOT_PASSWORD}, vault_etcd_patroni: {PASSWORD}}}")
    for script in blocks(PAGE, "sh"):
        reader_of(lab, folder)(script)
    endpoints = (folder / "patroni-client/endpoints").read_text().strip().replace("https://", "").split(",")
    etcd3 = {**yaml.safe_load(configuration)["etcd3"], "hosts": endpoints, "password": PASSWORD}
    for host in databases:
        for path in (etcd3[key] for key in ("cacert", "cert", "key")):
            host.write(path, (folder / "patroni-client" / path.rpartition("/")[2]).read_text(), 0o600)
            host.run(["chown", "postgres", path])
    return patroni.cluster(databases, etcd3)


def voters(host):
    """The IDs of the voters by name."""
    return {member.name: member.id for member in etcd.members(host) if not member.is_learner}


@pytest.mark.parametrize(("version", "etcd_version"), [(patroni.DEFAULT, "3.5.16"), (patroni.NEWEST, "3.5")])
@pytest.mark.long
def test_the_leader_stays_through_growth_a_replacement_and_a_restart(lab, version, etcd_version):
    hosts = boot(lab, 5, etcd=etcd_version)
    primary, replica = lab.add("pg1", "pg2", etcd=None)
    database = start(lab, hosts[:3], [primary, replica], version)
    database.sql("CREATE TABLE steps (name text)")
    before = (primary, database.timeline(), database.started())

    def run_unnoticed(playbook, **variables):
        lab.playbook(playbook, {"etcd": hosts}, vars={**LOGIN, **variables})
        use_own_tls(hosts)
        database.wait_for_renewal()
        assert database.losses() == [], patroni.journal(primary)
        assert (database.leader(), database.timeline(), database.started()) == before
        database.sql(f"INSERT INTO steps VALUES ('{playbook}')")
        wait_until(lambda: playbook in database.sql("TABLE steps", on=replica).split(), "the row on the replica")

    run_unnoticed("cluster")
    grown = voters(hosts[0])
    assert list(grown) == [host.name for host in hosts]

    in_use = next(host for host in hosts if database.etcd_url() == f"https://{host.address}:2379")
    in_use.reinstall()
    run_unnoticed("replace", etcd_replace=in_use.name)
    replaced = voters(hosts[0])
    assert [name for name in grown if replaced[name] != grown[name]] == [in_use.name]

    pids = [host.main_pid() for host in hosts]
    run_unnoticed("restart")
    assert all(host.main_pid() not in (0, pid) for host, pid in zip(hosts, pids, strict=True))


@pytest.mark.parametrize(
    ("version", "etcd_version", "demotes"),
    [(patroni.DEFAULT, "3.5.16", False), (patroni.DEFAULT, "3.5", True), (patroni.NEWEST, "3.5", False)],
)
@pytest.mark.long
def test_a_lost_token_demotes_only_an_old_patroni_on_a_new_etcd(lab, version, etcd_version, demotes):
    (member,) = boot(lab, 1, etcd=etcd_version)
    database = start(lab, [member], lab.add("pg1", etcd=None), version)
    started = database.started()
    database.wait_for_renewal()
    # Setting a password, even the same one, voids the user's tokens.
    member.etcdctl(f"--user=root:{ROOT_PASSWORD}", "user", "passwd", "patroni", "--interactive=false", input=PASSWORD)
    if demotes:
        wait_until(lambda: any("demoted self" in line for line in database.losses()), "the demotion", interval=1)
    else:
        database.wait_for_renewal()
        assert (database.losses(), database.started()) == ([], started)
