"""Back to an earlier patch. The way to the minor before needs etcd 3.6, and is in tests/supplied."""

import pytest
from lab import etcd, programs
from support.advice import assert_same_data
from support.clusters import assert_unharmed, assert_voters, by_hand, refusal
from support.upgrades import archive_of, printed_commands, versions

EARLIER = "3.5.16"


def test_three_members_go_to_an_earlier_patch_as_the_refusal_says(lab):
    hosts = by_hand(lab, 3, etcd="3.5")
    for host in hosts:
        host.offer(EARLIER)
    refused = refusal(lab, "upgrade", {"etcd": hosts}, "is older than", vars={"etcd_version": EARLIER})
    (command,) = printed_commands(refused.output)
    with lab.witness(hosts) as witness:
        run = command.run(lab)
    assert_unharmed(witness, pause=1)
    assert "Take a snapshot" in run.output
    assert versions(hosts) == [EARLIER] * 3
    assert_voters(hosts)
    assert_same_data(hosts)
    assert etcd.get(hosts[0], "precious") == "data"


@pytest.mark.slow
def test_the_way_back_to_the_release_before_needs_no_download(lab):
    hosts = by_hand(lab, 1, etcd=EARLIER)
    allowed = {"etcd_allow_downtime": True, "etcd_allow_downgrade": True}
    lab.playbook("upgrade", vars={**archive_of("3.5"), **allowed})
    # The first is the package's program, and the second the one that the run before has replaced.
    for version in (EARLIER, programs.etcd_version("3.5")):
        lab.playbook("upgrade", vars={"etcd_version": version, **allowed})
        assert versions(hosts) == [version]
    assert etcd.get(hosts[0], "precious") == "data"
