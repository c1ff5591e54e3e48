"""Seeded damage to a member's files. Each kind is done to a file, and says what it did."""

import os
import shutil

PAGE = 4096
DATABASE, LOG, SNAP = "database", "log", "snap"


def _used_size(path):
    """etcd allocates its files in advance, and damage to that part would test nothing."""
    return max(len(path.read_bytes().rstrip(b"\0")), 1)


def _offset(path, dice):
    """Half of the time near the end, where the newest writes are, or in a page's header and table of entries."""
    size = _used_size(path)
    offset = dice.randrange(size)
    if dice.random() < 0.5:
        return offset
    if path.suffix == ".wal":
        return size - 1 - dice.randrange(min(size, 30_000))
    return min(offset - offset % PAGE + dice.randrange(100), size - 1)


def flip_bits(path, dice, earlier):
    offsets = [_offset(path, dice) for _ in range(dice.choice((1, 1, 3, 20)))]
    with path.open("r+b") as file:
        for offset in offsets:
            (byte,) = os.pread(file.fileno(), 1, offset) or b"\0"
            os.pwrite(file.fileno(), bytes([byte ^ 1 << dice.randrange(8)]), offset)
    return f"bits flipped at {offsets[:3]}"


def zero_pages(path, dice, earlier):
    page = _offset(path, dice) // PAGE
    if path.name == "db" and dice.random() < 0.5:
        page = dice.choice(_pages_near_the_top(path))
    count = dice.choice((1, 1, 1, 2, 16))
    _write_zeros(path, page * PAGE, count * PAGE)
    return f"{count} pages zeroed at page {page}"


def truncate(path, dice, earlier):
    size = dice.choice((0, _offset(path, dice), _offset(path, dice) // PAGE * PAGE, _offset(path, dice) // 8 * 8))
    os.truncate(path, size)
    return f"truncated to {size}"


def delete(path, dice, earlier):
    path.unlink()
    return "deleted"


def put_back_an_older_copy(path, dice, earlier):
    """The whole log goes back, and so do all .snap files."""
    source = dice.choice(earlier) / "member" / path.parent.name
    pattern = "db" if path.name == "db" else f"*{path.suffix}"
    for present in path.parent.glob(pattern):
        present.unlink()
    for older in source.glob(pattern):
        shutil.copy(older, path.parent)
    return f"put back from {source.parents[2].name}"


KINDS = (flip_bits, flip_bits, zero_pages, zero_pages, zero_pages, truncate, delete, put_back_an_older_copy)


def files_of(data_dir, which):
    pattern = {DATABASE: "snap/db", LOG: "wal/*.wal", SNAP: "snap/*.snap"}[which]
    return sorted((data_dir / "member").glob(pattern))


def newest_root(database):
    """The number of the root page that the later of the two meta pages names."""
    content = database.read_bytes()[: 2 * PAGE]
    metas = [content[start : start + PAGE] for start in (0, PAGE)]
    newest = max(metas, key=lambda meta: int.from_bytes(meta[64:72], "little"))
    return int.from_bytes(newest[32:40], "little")


def zero_the_newest_root(database):
    _write_zeros(database, newest_root(database) * PAGE, PAGE)


def _pages_near_the_top(path):
    """The meta pages, the root and the branch pages, which a random choice would seldom hit."""
    content = path.read_bytes()
    branches = [start // PAGE for start in range(0, len(content), PAGE) if content[start + 8 : start + 10] == b"\1\0"]
    return [0, 1, *[newest_root(path)] * 3, *branches[:3], *branches[-3:]]


def _write_zeros(path, offset, size):
    with path.open("r+b") as file:
        os.pwrite(file.fileno(), bytes(max(min(size, path.stat().st_size - offset), 0)), offset)
