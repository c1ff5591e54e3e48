"""What fills a database, against a plain count over made-up histories."""

import os
import random
from collections import Counter

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._base.protobuf import encoded
from ansible_collections.quorate.etcd.plugins.module_utils._storage import prefix_sizes, space
from ansible_collections.quorate.etcd.plugins.module_utils._storage.bolt_writer import write_database


def write_history(path, changes, compacted=0):
    """Each change is a key and the size of its value, or None for a deletion. Returns the writes that are kept."""
    versions = Counter()
    writes = []
    for revision, (key, size) in enumerate(changes, 2):
        place = revision.to_bytes(8, "big") + b"_" + bytes(8)
        if size is None:
            del versions[key]
            writes.append((revision, key, size, place + b"t", encoded(1, key)))
            continue
        versions[key] += 1
        numbers = encoded(2, 2) + encoded(3, revision) + encoded(4, versions[key])
        value = encoded(5, b"v" * size) if size else b""
        writes.append((revision, key, size, place, encoded(1, key) + numbers + value))
    last_before = {write[1]: write for write in writes if write[0] <= compacted}
    kept = sorted(write for write in last_before.values() if write[2] is not None)
    kept += [write for write in writes if write[0] > compacted]
    meta = [(b"finishedCompactRev", compacted.to_bytes(8, "big") + b"_" + bytes(8))]
    write_database(str(path), {b"key": [write[3:] for write in kept], b"meta": meta})
    return [write[1:3] for write in kept]


def measured(path):
    with path.open("rb") as file:
        return space.measure_space(file)


@pytest.mark.parametrize("memory", [space._MEMORY, 8000], ids=["one walk", "several walks"])
@pytest.mark.parametrize("seed", range(6))
def test_the_keys_and_their_old_revisions_are_counted_exactly(tmp_path, monkeypatch, seed, memory):
    monkeypatch.setattr(space, "_MEMORY", memory)
    dice = random.Random(seed)
    keys = [b"/%c/%d" % (dice.choice(b"abc"), number) for number in range(300)] + [b"/a/" + b"long" * 300]
    changes = [(dice.choice(keys[-dice.choice((5, 301)) :]), dice.choice((None, 0, 40, 9000))) for _ in range(3000)]
    kept = write_history(tmp_path / "db", changes, compacted=dice.choice((0, 1500, 3001)))
    live = {key: size for key, size in dict(kept).items() if size is not None}
    found = measured(tmp_path / "db")
    assert (found.keys, found.unreadable, found.size) == (len(live), 0, (tmp_path / "db").stat().st_size)
    assert {one.name: one.keys for one in found.prefixes} == Counter(key[:3].decode() for key in live)
    assert [key.size for key in found.largest_keys] == sorted(live.values(), reverse=True)[:10]
    share = sum(live.values()) / sum(size or 0 for _, size in kept)
    assert found.live_values / found.size == pytest.approx(share, abs=0.03)
    for key in found.rewritten_keys:
        # A key's present state is no old revision. One that was created again is counted from its deletion.
        writes = sum(name.decode()[:200] == key.name for name, _ in kept)
        assert writes - 2 <= key.revisions <= writes


def test_a_prefix_with_very_many_below_it_stays_exact_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(prefix_sizes, "_MOST_PREFIXES", 100)
    changes = [(b"/jobs/%d/state/now" % number, 100) for number in range(5000)]
    changes += [(b"/other/deep/down/%d" % number, 3000) for number in range(50)]
    write_history(tmp_path / "db", random.Random(1).sample(changes, len(changes)))
    assert [(one.name, one.keys) for one in measured(tmp_path / "db").prefixes] == [
        ("/jobs/", 5000),
        ("/other/deep/down/", 50),
    ]


@pytest.mark.parametrize(
    ("key", "prefix"),
    [(b"/a/b/c", b"/a/b/"), (b"a/b", b"a/"), (b"session-17", b"session-"), (b"/user:1", b"/user:"), (b"key1", b"")],
)
def test_a_prefix_ends_with_a_separator_so_that_deleting_it_takes_no_other_word(key, prefix):
    assert prefix_sizes.prefix_of(key) == prefix


def test_kubernetes_resources_have_the_names_that_kubectl_takes(tmp_path):
    keys = ["minions/node1", "services/specs/shop/web", "cert-manager.io/orders/shop/a", "cert-manager.io/orders/x/b"]
    write_history(tmp_path / "db", [(f"/registry/{key}".encode(), 100 * size) for size, key in enumerate(keys, 1)])
    found = measured(tmp_path / "db")
    assert [(one.name, [namespace.name for namespace in one.namespaces]) for one in found.resources] == [
        ("orders.cert-manager.io", ["x", "shop"]),
        ("services", ["shop"]),
        ("nodes", []),
    ]
    assert [(one.name, one.keys) for one in found.namespaces] == [("shop", 2), ("x", 1)]


def test_a_damaged_page_is_counted_and_hides_only_its_own_keys(tmp_path):
    write_history(tmp_path / "db", [(b"/a/%d" % number, 900) for number in range(400)])
    with (tmp_path / "db").open("r+b") as file:
        os.pwrite(file.fileno(), bytes(4096), 20 * 4096)
    found = measured(tmp_path / "db")
    assert found.unreadable == 1 and 390 <= found.keys < 400


@pytest.mark.parametrize("content", [b"", bytes(32768), b"no database" * 5000])
def test_what_is_no_database_gets_a_message(tmp_path, content):
    (tmp_path / "db").write_bytes(content)
    with pytest.raises(QuorateError, match="meta pages"):
        measured(tmp_path / "db")


def test_a_database_without_keys_has_only_its_own_pages(tmp_path):
    write_history(tmp_path / "db", [])
    found = measured(tmp_path / "db")
    assert (found.keys, found.old_revisions, found.prefixes, found.largest_keys) == (0, 0, (), ())
