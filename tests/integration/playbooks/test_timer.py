"""The shortest way through a scheduled backup, with a timer that really fires."""

import pytest
from lab import etcd, wait_until
from support.advice import status
from support.backups import UNIT, failed_after_backup, in_folder
from support.clusters import by_hand


@pytest.mark.always("scheduled backup")
@pytest.mark.runs("backup", "status", "verify_backup")
def test_the_timer_takes_a_backup_that_passes_the_drill(lab):
    (host,) = by_hand(lab, 1)
    lab.playbook("backup", vars={"etcd_backup_schedule": "*:*:0/10", "etcd_backup_keep": 5})
    # A backup that is under way would lack the next write.
    assert failed_after_backup(host) == []
    etcd.put(host, "later", "write")
    assert failed_after_backup(host) == []
    earlier = set(in_folder(host))

    def has_new_backup():
        return any(not name.startswith(".") for name in set(in_folder(host)) - earlier)

    wait_until(has_new_backup, "a scheduled backup", 120, 0.5)
    assert status(lab).errors == []

    # The timer would prune the backup that the drill reads.
    host.run(f"systemctl stop {UNIT}.timer")
    assert failed_after_backup(host) == []
    drill = lab.playbook("verify_backup", vars={"etcd_restore_backup": "latest"})
    assert f"served 2 keys at revision {etcd.status(host).revision}" in drill.output
