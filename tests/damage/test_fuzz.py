"""The readers on random damage and on random bytes: they raise nothing, and their memory stays within a bound."""

import random
import shutil
import tracemalloc

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.snapshots.snapshot_facts import snapshot_facts
from ansible_collections.quorate.etcd.plugins.module_utils._member.data.committed import with_progress
from ansible_collections.quorate.etcd.plugins.module_utils._member.data.datadir import read_data
from ansible_collections.quorate.etcd.plugins.module_utils._member.salvage.examine import examine_files
from ansible_collections.quorate.etcd.plugins.module_utils._member.salvage.history_fit import fit_of_log
from ansible_collections.quorate.etcd.plugins.module_utils._member.salvage.mend import write_mended
from ansible_collections.quorate.etcd.plugins.module_utils._member.salvage.rewind import find_rewind_point
from ansible_collections.quorate.etcd.plugins.module_utils._model.salvage.lineage import lineage_of
from ansible_collections.quorate.etcd.plugins.module_utils._storage.bolt import BoltFile
from ansible_collections.quorate.etcd.plugins.module_utils._storage.database_check import check_database

pytestmark = pytest.mark.xdist_group("damage-3.4-restored")
ROUNDS = 10
MOST_BYTES = 20 << 20
# What a length, a count or a page's number may turn into.
EXTREMES = (b"\xff" * 8, bytes(8), b"\xff\xff\xff\x7f", b"\x02" + bytes(7), b"\x80" * 11)


def mangled(whole, dice, is_paged):
    content = bytearray(whole)
    for _ in range(dice.choice((1, 5, 50, 500))):
        at = dice.randrange(len(whole))
        if is_paged and dice.random() < 0.7:
            at = at - at % 4096 + dice.randrange(64)
        elsewhere = dice.randrange(len(whole)) // 8 * 8
        piece = dice.choice((dice.randbytes(1), dice.randbytes(40), dice.choice(EXTREMES), whole[elsewhere:][:4096]))
        content[at : at + len(piece)] = piece
    return dice.choices((content, content[: dice.randrange(len(whole))], dice.randbytes(50_000)), (18, 1, 1))[0]


def read_everything(folder):
    data = with_progress(read_data(str(folder)))
    snapshot_facts(f"{folder}/member/snap/db")
    files = examine_files(data)
    lineage = lineage_of({"host": files.log})
    for tree in files.trees:
        with open(tree.path, "rb") as file:
            database = BoltFile(file, tree.root)
            fit_of_log(database, tree.index, lineage)
            find_rewind_point(database, tree, lineage)
            write_mended(f"{folder}/mended", database, tree, None)
        mended, _ = check_database(f"{folder}/mended")
        assert all(not one.lost_buckets and one.root for one in mended)
    return files


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 40))])
def test_no_bytes_break_the_readers(history_of, tmp_path, seed):
    source = history_of("3.4", "restored").members["node1"]
    paths = [path for path in source.rglob("*") if path.is_file()]
    wholes = {tmp_path / path.relative_to(source): path.read_bytes().rstrip(b"\0") + bytes(8192) for path in paths}
    dice = random.Random(seed)
    damaged = 0
    for number in range(ROUNDS):
        for path, whole in wholes.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(mangled(whole, dice, is_paged=path.name == "db"))
        # Tracing makes the readers several times slower.
        if number == 0:
            tracemalloc.start()
        try:
            damaged += bool(read_everything(tmp_path).damage)
            assert tracemalloc.get_traced_memory()[1] < MOST_BYTES
        finally:
            tracemalloc.stop()
    assert damaged > ROUNDS / 2
    shutil.rmtree(tmp_path)
