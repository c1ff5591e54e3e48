"""The upgrade to the etcd that QUORATE_ETCD names, from the newest release of the minor before it."""

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.releases import whole_release
from ansible_collections.quorate.etcd.plugins.module_utils._model.versions import minor
from lab import etcd, programs
from support.advice import assert_same_data, status
from support.clusters import assert_unharmed, assert_voters, by_hand
from support.upgrades import archive_of, follow_the_v2_cure, leave_v2_keys_behind, stopped_early, versions

pytestmark = [pytest.mark.slow, pytest.mark.supplied]
NEW = programs.DEFAULT
OLD = programs.release(whole_release(f"3.{minor(NEW)[1] - 1}"))


def upgrade(lab, hosts, variables):
    with lab.witness(hosts) as witness:
        lab.playbook("upgrade", vars=variables)
    assert_unharmed(witness, pause=2)
    assert versions(hosts) == [programs.etcd_version(NEW)] * 3
    lab.playbook("restart")
    assert_voters(hosts)
    assert_same_data(hosts)
    assert etcd.get(hosts[2], "precious") == "data"
    assert status(lab).errors == []


def test_by_package(lab):
    hosts = by_hand(lab, 3, etcd=OLD)
    for host in hosts:
        host.offer(NEW)
    upgrade(lab, hosts, {"etcd_version": NEW})


def test_by_archive_past_what_the_new_version_has_dropped(lab):
    dropped = {(3, 5): "ETCD_DEBUG", (3, 6): "ETCD_ENABLE_V2", (3, 7): "ETCD_EXPERIMENTAL_INITIAL_CORRUPT_CHECK"}
    key = dropped[minor(NEW)]
    hosts = by_hand(lab, 3, etcd=OLD, settings={key: True})
    stopped_early(lab, hosts, archive_of(NEW), f"has dropped {key}")
    if key == "ETCD_ENABLE_V2":
        leave_v2_keys_behind(hosts)
        run = stopped_early(lab, hosts, {**archive_of(NEW), "etcd_allow_v2_loss": True}, "has detected custom")
        follow_the_v2_cure(lab, hosts[0], run.output)
    lab.playbook("cluster", vars={"etcd_settings": {key: None}})
    upgrade(lab, hosts, archive_of(NEW))
