"""Reading, replacing and showing files."""

import os
import subprocess
import time

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._base.files import (
    ALL_BUT_OWNER,
    FileEdit,
    read_text,
    write_file,
)
from ansible_collections.quorate.etcd.plugins.module_utils._base.masking import masked
from ansible_collections.quorate.etcd.plugins.module_utils._base.process import read_process
from lab import wait_until


def test_keeps_every_byte(tmp_path):
    data = b"\xef\xbb\xbf# \xb0\xa1\r\nK=1\rL=2"
    (tmp_path / "a").write_bytes(data)
    assert write_file(f"{tmp_path}/b", read_text(f"{tmp_path}/a"))
    assert (tmp_path / "b").read_bytes() == data
    assert not write_file(f"{tmp_path}/b", data)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: path.write_bytes(b"#" * (2**20 + 1)), "larger than 1 MiB"),
        (lambda path: path.write_text("ETCD_NAME=a", "utf-16"), "UTF-16"),
        (lambda path: path.write_text("ETCD_NAME=a", "utf-16-be"), "UTF-16"),
        (os.mkfifo, "not a regular file"),
        (os.mkdir, "not a regular file"),
        (lambda path: path.symlink_to(path), "symbolic links"),
        (lambda path: None, "does not exist"),
    ],
)
def test_refuses_with_the_cause(tmp_path, make, cause):
    make(tmp_path / "file")
    with pytest.raises(QuorateError, match=cause):
        read_text(f"{tmp_path}/file")


def test_writes_through_a_symlink_and_keeps_the_mode(tmp_path):
    real, link = tmp_path / "new/folder/real", tmp_path / "link"
    write_file(str(real), "1", mode=0o640)
    link.symlink_to(real)
    write_file(str(link), "2", mode=0o600)
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "2", 0o640)
    assert os.listdir(real.parent) == ["real"]


@pytest.mark.parametrize("old", [None, "old", "secret"])
def test_a_secret_takes_the_place_of_an_open_file_only_once_it_is_closed(tmp_path, monkeypatch, old):
    path = tmp_path / "file"
    if old:
        path.write_text(old)
        path.chmod(0o664)
    modes_at_the_rename = []

    def replace(source, target):
        modes_at_the_rename.append(os.stat(source).st_mode & 0o777)
        os.rename(source, target)

    monkeypatch.setattr(os, "replace", replace)
    changes = [write_file(str(path), "secret", forbidden=ALL_BUT_OWNER) for attempt in range(2)]
    assert (changes, modes_at_the_rename) == ([True, False], [0o600])
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("secret", 0o600)


def test_an_edit_can_be_taken_back_and_spares_a_concurrent_one(tmp_path):
    path = tmp_path / "file"
    edit = FileEdit(str(path), None, "new")
    assert [edit.apply(), edit.apply(), edit.revert(), edit.revert(), path.exists()] == [
        True,
        False,
        True,
        False,
        False,
    ]
    path.write_text("theirs")
    for action in (edit.apply, edit.revert):
        with pytest.raises(QuorateError, match="Something else changed"):
            action()
    assert path.read_text() == "theirs"


@pytest.mark.parametrize(
    "text",
    [
        "ETCDCTL_PASSWORD=hunter2",
        "#ETCDCTL_USER = 'root:hunter2'",
        'ETCD_DISCOVERY_PASSWORD="a\nhunter2"',
        "ETCD_DISCOVERY_TOKEN=a\\\nhunter2",
        "ExecStart=/bin/etcd --discovery-password hunter2 \\",
        'ETCD_OPTS="--discovery-password=hunter2 --a"',
        'Environment="AWS_SECRET_ACCESS_KEY=hunter2"',
        '{"password": "hunter2"}',
        "password: |\n  hunter2",
        "- name: DB_PASSWORD\n  value: hunter2",
        "https_proxy=http://me:hunter2@proxy:3128",
        "datastore-endpoint: mysql://me:a/b@hunter2@tcp(db:3306)/k3s",
    ],
)
def test_a_diff_holds_no_secret(text):
    diff = FileEdit("/f", text + "\nNEXT=1\n", "").diff()
    assert "hunter2" not in diff.before
    assert diff.before.endswith("\nNEXT=1\n")


def test_shows_what_only_sounds_secret():
    text = "ETCD_INITIAL_CLUSTER_TOKEN=t\n--token-auth-file=/f\nETCD_INITIAL_CLUSTER=a=http://h:1,b@c=http://i:1\n"
    assert masked(text + "# \udce9") == text + "# \\xe9"


@pytest.mark.parametrize(("seconds_from_now", "is_newer"), [(0, True), (-86400, False), (86400, True)])
def test_no_date_of_a_file_asks_for_more_than_one_restart(tmp_path, seconds_from_now, is_newer):
    path = tmp_path / "ca.crt"
    path.touch()
    os.utime(path, (0, time.time() + seconds_from_now))
    assert read_process(os.getpid()).is_older_than(str(path)) == is_newer
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as restarted:
        process = wait_until(lambda: read_process(restarted.pid), "the process to show its arguments")
        assert not process.is_older_than(str(path))
