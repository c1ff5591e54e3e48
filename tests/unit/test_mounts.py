"""The one reader of /proc/PID/mountinfo."""

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._member.host import mounts
from ansible_collections.quorate.etcd.plugins.module_utils._member.host.mounts import Mount, read_mounts

MOUNTINFO = (
    b"21 1 8:1 / / rw,relatime shared:1 master:2 - ext4 /dev/sda1 rw\n"
    b"22 21 0:30 /my\\040data /var/lib/a\\040-\\040b rw - tmpfs  rw\n"
    b"23 21 8:2 / /mnt/\xff\r rw - xfs /dev/sda2 rw\n"
)


def test_optional_fields_escapes_and_odd_bytes_are_read(tmp_path, monkeypatch):
    (tmp_path / "mountinfo").write_bytes(MOUNTINFO)
    monkeypatch.setattr(mounts, "open", lambda _, **options: (tmp_path / "mountinfo").open(**options), raising=False)
    assert read_mounts() == [
        Mount("8:1", "/", "/", "ext4"),
        Mount("0:30", "/my data", "/var/lib/a - b", "tmpfs"),
        Mount("8:2", "/", "/mnt/\udcff\r", "xfs"),
    ]


def test_the_kernels_own_file_is_read():
    assert ("/proc", "proc") in [(mount.target, mount.file_system) for mount in read_mounts()]


def test_a_process_that_does_not_exist_raises():
    with pytest.raises(FileNotFoundError):
        read_mounts("0")
