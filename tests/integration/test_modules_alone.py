"""The public modules warn and refuse as the playbooks do, against real etcd."""

import re
import subprocess
import tempfile
from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api import stored_passwords
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.defrag import reclaim_space
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.health.report import cluster_info
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.membership.member_state import ensure_member
from ansible_collections.quorate.etcd.plugins.module_utils._model.operations.access import KeepUser, SetAuthentication
from ansible_collections.quorate.etcd.plugins.module_utils._model.settings.option_types import ALL_OPTIONS, option_name
from ansible_collections.quorate.etcd.plugins.module_utils._model.settings.setting_keys import key_of
from ansible_collections.quorate.etcd.plugins.module_utils._operations.access import keep_user, set_authentication
from ansible_collections.quorate.etcd.plugins.module_utils._operations.step.context import module_context
from lab import programs
from support.local_module import module_runner
from support.scratch_etcd import await_leader, connection_to
from support.setting_samples import REFUSED, TAKEN

GENUINE, ALTERED = b"genuine-canary", b"altered-canary"


def with_altered_first(scratch, size):
    nodes = scratch.cluster(size, settings={"ETCD_STRICT_RECONFIG_CHECK": "false"})
    nodes[0].ctl("put", "canary", GENUINE.decode())
    nodes[0].ctl("defrag")
    nodes[0].kill()
    database = nodes[0].folder / nodes[0].name / "member/snap/db"
    database.write_bytes(database.read_bytes().replace(GENUINE, ALTERED))
    nodes[0].start()
    assert ALTERED in nodes[0].ctl("get", "canary").stdout
    return nodes


def test_no_member_joins_and_no_snapshot_is_taken_while_two_members_disagree(scratch, ansible_adhoc, tmp_path):
    nodes, third = with_altered_first(scratch, 2), scratch.node()
    joiner = {"name": third.name, "peer_urls": [third.peer_url]}
    for check_mode in (True, False):
        with pytest.raises(QuorateError, match=r"cannot be added.*The data of node1 and node2 differs"):
            ensure_member(connection_to(*nodes), **joiner, check_mode=check_mode)
    assert len(nodes[1].members()) == 2
    snapshot, task = module_runner(ansible_adhoc, "etcd_snapshot"), {"endpoints": [nodes[0].url]}
    assert "verify_data=false" in snapshot(**task, folder=str(tmp_path / "backups"))["msg"]
    assert snapshot(**task, folder=str(tmp_path / "backups"), verify_data=False)["changed"]

    nodes[1].ctl("member", "add", third.name, "--learner", f"--peer-urls={third.peer_url}")
    with pytest.raises(QuorateError, match="cannot be promoted"):
        ensure_member(connection_to(*nodes), **joiner, state="voter")
    ensure_member(connection_to(*nodes), state="absent", peer_urls=[third.peer_url])
    ensure_member(connection_to(*nodes), state="absent", name=nodes[0].name)
    assert ensure_member(connection_to(nodes[1]), **joiner).changed


def test_a_snapshot_comes_from_the_majority(scratch, ansible_adhoc, tmp_path):
    nodes = with_altered_first(scratch, 3)
    snapshot = module_runner(ansible_adhoc, "etcd_snapshot")
    taken = snapshot(endpoints=[nodes[0].url], member_id=nodes[0].id, folder=str(tmp_path / "backups"))
    assert "node1 differs from the majority's" in str(taken["warnings"])
    with open(taken["path"], "rb") as file:
        assert ALTERED not in file.read()


def test_a_member_that_has_not_started_is_not_taken_for_gone(scratch):
    first, second = scratch.node().start(), scratch.node()
    connection = connection_to(first)
    ensure_member(connection, name="n9", peer_urls=[second.peer_url])
    with pytest.raises(QuorateError, match="is on that host"):
        ensure_member(connection, state="absent", peer_urls=[f"http://localhost:{second.peer_port}"])
    with pytest.raises(QuorateError, match="has not started") as error:
        ensure_member(connection, state="absent", name="n9")
    advised = re.search(r'give id: "(\w+)"', str(error.value))[1]
    assert ensure_member(connection, state="absent", member_id=advised).changed
    assert not ensure_member(connection, state="absent", name="n9").changed


def test_the_clusters_findings_are_warnings(scratch):
    nodes = scratch.cluster(3, settings={"ETCD_QUOTA_BACKEND_BYTES": str(8 << 20)})
    connection = connection_to(*nodes)
    assert cluster_info(connection).warnings == ()
    nodes[2].kill()
    await_leader(nodes[:2])
    assert "node3 is not healthy" in cluster_info(connection).warnings[0]
    removed = ensure_member(connection, state="absent", name="node3")
    assert removed.warnings == ("Two voting members cannot survive a failure. Add another member.",)
    while nodes[0].put("bulk", b"x" * 2**18):
        pass
    nodes[0].ctl("alarm", "list")
    warnings = " ".join(cluster_info(connection).warnings)
    assert "NOSPACE is raised" in warnings
    assert "of its quota" in warnings
    mended = reclaim_space(connection, min_percent=20, min_bytes=0, compact_first=True, allow_downtime=True)
    assert mended.warnings == ()


def test_defrag_says_why_it_did_nothing_and_names_a_release_that_it_can_corrupt(scratch):
    connection = connection_to(scratch.node("3.5.16").start())
    outcome = reclaim_space(connection, min_percent=20, min_bytes=10 << 20)
    assert not outcome.changed
    assert "at least 10.0 MiB and 20%: node1 would gain 0.0 MiB" in outcome.notes[0]
    assert "can corrupt a member that is defragmented" in outcome.warnings[0]
    assert reclaim_space(connection, min_percent=0, min_bytes=0, allow_downtime=True).changed


def test_a_password_is_set_where_it_cannot_be_compared(scratch, monkeypatch, tmp_path):
    node = scratch.node().start({"ETCD_BCRYPT_COST": "4"})
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))

    def keep(name, password):
        user = KeepUser(name, roles=("root",))
        context = replace(module_context({"endpoints": [node.url]}, False), secrets={user.password_secret: password})
        return keep_user(context, user)

    assert [keep("root", password).changed for password in ("a", "a", "b", "b")] == [True, False, True, False]
    node.ctl("user", "passwd", "root", "--interactive=false", input=b"by-hand\n")
    assert keep("root", "b").changed
    node.ctl("user", "add", "bare", "--no-password")
    with pytest.raises(QuorateError, match="created with --no-password"):
        keep("bare", "a")
    monkeypatch.setattr(stored_passwords, "_LIBRARIES", ())
    assert "does not know bcrypt" in keep("root", "c").notes[0]
    monkeypatch.setattr(stored_passwords, "LARGEST_DATABASE", 1)
    assert "database is larger" in keep("root", "d").notes[0]
    assert not list((tmp_path / "temporary").iterdir())
    node.ctl("auth", "enable")
    node.ctl("--user=root:d", "user", "list")


def test_authentication_warns_where_it_locks_kubernetes_out(scratch):
    node = scratch.node().start()
    context = module_context({"endpoints": [node.url]}, check_mode=True)
    keep_user(replace(context, check_mode=False), KeepUser("root", roles=("root",)))
    assert not set_authentication(context, SetAuthentication(True)).warnings
    node.ctl("put", "/registry/namespaces/default", "x")
    assert "locks out every API server" in set_authentication(context, SetAuthentication(True)).warnings[0]


def test_a_restore_says_what_the_snapshot_brings(scratch, ansible_adhoc, tmp_path):
    node = scratch.node().start({"ETCD_BCRYPT_COST": "4"})
    node.enable_auth("secret")
    snapshot = tmp_path / "etcd-a1-20260301T020000.125000Z-no-quorum.db"
    node.ctl("snapshot", "save", str(snapshot))
    task = {"snapshot": str(snapshot), "data_dir": str(tmp_path / "new"), "name": "a", "peer_urls": [node.peer_url]}
    warnings = str(module_runner(ansible_adhoc, "etcd_restore")(**task, check_mode=True)["warnings"])
    assert all(cause in warnings for cause in ("without quorum", "authentication on", "no other host can reach"))


def test_etcd_agrees_with_the_check_of_values(scratch):
    for settings, _ in REFUSED:
        node = scratch.node().start(settings, wait=False)
        assert node.process.wait(timeout=30) != 0, settings
    scratch.node().start({key: value for settings in TAKEN for key, value in settings.items()})


@pytest.mark.parametrize("version", ["3.3", "3.4", programs.DEFAULT])
def test_the_table_has_every_option_in_etcds_help(version):
    said = subprocess.run([programs.etcd(version) / "etcd", "--help"], capture_output=True, text=True, env={})
    flags = re.findall(r"(?m)^\s+--([a-z][\w-]+)", said.stdout + said.stderr)
    assert len(flags) > 50
    assert {option_name(key_of(flag)) for flag in flags} <= ALL_OPTIONS
