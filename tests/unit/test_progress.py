"""The file in which a long step leaves its figures."""

import queue

from ansible_collections.quorate.etcd.plugins.module_utils._base import progress


def test_the_last_figures_stay_readable_while_the_next_are_measured_or_cannot_be(tmp_path, monkeypatch):
    path, seen = tmp_path / "progress", queue.Queue()
    sizes = [FileNotFoundError(), 3e6]

    def done():
        seen.put(path.read_text() if path.exists() else None)
        size = sizes.pop() if sizes else 4e6
        if isinstance(size, OSError):
            raise size
        return size

    monkeypatch.setattr(progress, "_INTERVAL", 0.01)
    token = progress.PROGRESS_FILE.set(str(path))
    try:
        with progress.measuring("The snapshot has", done, 5_000_000):
            texts = [seen.get(timeout=30) for _ in range(4)]
            assert path.stat().st_mode & 0o777 == 0o644
    finally:
        progress.PROGRESS_FILE.reset(token)
    assert texts == [None, *(f"The snapshot has {size} of about 5 MB." for size in (3, 3, 4))]
    assert not list(tmp_path.iterdir())
