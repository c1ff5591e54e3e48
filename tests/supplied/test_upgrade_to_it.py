"""The upgrade to the etcd that QUORATE_ETCD names, from the newest release of the minor before it."""

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._model.releases import panics_on_v2_requests, whole_release
from ansible_collections.quorate.etcd.plugins.module_utils._model.versions import minor
from lab import etcd, programs
from support.advice import assert_same_data, status
from support.clusters import assert_unharmed, assert_voters, by_hand
from support.upgrades import (
    CURRENT,
    V2_KEY,
    archive_of,
    follow_the_v2_cure,
    leave_v2_data_behind,
    printed_commands,
    stopped_early,
    versions,
)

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
    dropped = {(3, 5): "ETCD_DEBUG", (3, 6): "ETCD_ENABLE_V2", (3, 7): "ETCD_DISCOVERY_PROXY"}
    key = dropped[minor(NEW)]
    hosts = by_hand(lab, 3, etcd=OLD, settings={key: True})
    stopped_early(lab, hosts, archive_of(NEW), f"does not have {key}")
    if key == "ETCD_ENABLE_V2":
        leave_v2_data_behind(hosts, *V2_KEY)
        run = stopped_early(lab, hosts, {**archive_of(NEW), "etcd_allow_v2_loss": True}, "has detected custom")
        follow_the_v2_cure(lab, hosts[0], run.output)
    lab.playbook("cluster", vars={"etcd_settings": {key: None}})
    upgrade(lab, hosts, archive_of(NEW))


def test_from_35_through_every_minor_with_the_log_and_the_checks_of_35(lab):
    check = "ETCD_EXPERIMENTAL_INITIAL_CORRUPT_CHECK"
    hosts = by_hand(lab, 3, etcd=CURRENT, settings={check: "true", "ETCD_EXPERIMENTAL_CORRUPT_CHECK_TIME": "1h"})
    if OLD != CURRENT:
        # The inventory keeps this one in its old form, until the last minor no longer takes that.
        lab.playbook("upgrade", vars={**archive_of(OLD), "etcd_settings": {check: "true"}})
        assert check in hosts[0].environment()
    if panics_on_v2_requests(programs.etcd_version(NEW)):
        run = stopped_early(lab, hosts, archive_of(NEW), "still has entries of etcd 3.5")
        for command in printed_commands(run.output):
            command.run(lab)
    upgrade(lab, hosts, archive_of(NEW))
    for host in hosts:
        settings = host.environment()
        assert settings["ETCD_FEATURE_GATES"] == "InitialCorruptCheck=true"
        assert settings["ETCD_CORRUPT_CHECK_TIME"] == "1h"
        assert not [key for key in settings if "EXPERIMENTAL" in key]
