"""No certificate or key is lost when its file is replaced."""

import time

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._member.tls import kept_files


def test_every_old_text_is_kept_however_fast_the_file_is_replaced(tmp_path, monkeypatch):
    moment = time.gmtime()
    monkeypatch.setattr(kept_files.time, "gmtime", lambda: moment)
    for text in (b"first", b"second", b"third", b"fourth"):
        kept_files.replace_file(str(tmp_path / "ca.crt"), text, 0o644)
    assert [path.read_bytes() for path in sorted(tmp_path.iterdir())] == [b"fourth", b"first", b"second", b"third"]


def key(body):
    return f"-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----\n"


@pytest.mark.parametrize("old", ["", key("old")])
def test_a_new_key_is_closed_to_other_users_and_stays_open_to_its_group(tmp_path, old):
    path = tmp_path / "server.key"
    path.write_text(old)
    path.chmod(0o644)
    kept_files.replace_file(str(path), key("new").encode(), 0o600)
    assert (path.read_text(), path.stat().st_mode & 0o777) == (key("new"), 0o640)


def test_a_renewal_leaves_the_mode_of_a_file_that_holds_certificate_and_key(tmp_path):
    path = tmp_path / "server.pem"
    path.write_text("old certificate\n" + key("same"))
    path.chmod(0o644)
    kept_files.write_certificate(str(path), "new certificate\n")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new certificate\n" + key("same"), 0o644)
