"""No certificate or key is lost when its file is replaced."""

import time

from ansible_collections.quorate.etcd.plugins.module_utils._member.tls import kept_files


def test_every_old_text_is_kept_however_fast_the_file_is_replaced(tmp_path, monkeypatch):
    moment = time.gmtime()
    monkeypatch.setattr(kept_files.time, "gmtime", lambda: moment)
    for text in (b"first", b"second", b"third", b"fourth"):
        kept_files.replace_file(str(tmp_path / "ca.crt"), text, 0o644)
    assert [path.read_bytes() for path in sorted(tmp_path.iterdir())] == [b"fourth", b"first", b"second", b"third"]
