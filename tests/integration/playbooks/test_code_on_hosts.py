"""The code that a host keeps for the steps, and the copies of large files."""

import pytest
from support.clusters import by_hand, fill

FOLDER = "/run/quorate-etcd-code"
pytestmark = pytest.mark.slow


def calls_of(lab):
    """How often the module is run on the one host."""
    output = lab.playbook("status", args=["-vvv"]).output
    assert "[WARNING]" not in output
    return output.count("Using module file")


def test_the_code_is_sent_once_kept_for_root_alone_and_not_needed_to_be_kept(lab):
    (host,) = by_hand(lab, 1)
    host.run(
        f"install -d -m 700 {FOLDER}/old {FOLDER}/recent && chmod 700 {FOLDER} && touch -d '2 days ago' {FOLDER}/old"
    )
    assert (calls_of(lab), calls_of(lab)) == (2, 1)
    digest, other = host.run(["ls", FOLDER]).stdout.split()
    assert (other, host.run(["stat", "--format=%U %a", FOLDER]).stdout) == ("recent", "root 700\n")

    # What another user could have written is never run.
    host.write(f"{FOLDER}/{digest}/quorate_etcd/__init__.py", "raise SystemExit('planted')\n")
    for loosening in (f"chmod 777 {FOLDER}", f"chmod 700 {FOLDER} && chown deploy {FOLDER}"):
        host.run(loosening)
        assert calls_of(lab) == 2

    host.run(f"rm -r {FOLDER}/* && mount -t tmpfs -o size=64k,mode=700 full {FOLDER}")
    assert calls_of(lab) == 2
    assert host.run(f"ls {FOLDER}; ls -d /tmp/quorate-etcd-*", check=False).stdout == ""


def test_a_large_snapshot_is_copied_uncompressed_or_else_through_the_shared_session(lab, tmp_path):
    (host,) = by_hand(lab, 1)
    fill(host, 40)

    def copies():
        output = lab.playbook("backup", vars={"etcd_backup_fetch": str(tmp_path)}, args=["-vvv"]).output
        return [" -C " in line for line in output.splitlines() if "SSH: EXEC sftp" in line]

    # A busy machine can make the host look far away.
    assert any(copies() == [False] for _ in range(5))
    fetched = len(list(tmp_path.iterdir()))
    host.run("nft add rule inet lab input tcp dport 22 'tcp flags == syn' reject with tcp reset")
    assert copies()[-1] is True
    assert len(list(tmp_path.iterdir())) == fetched + 1
