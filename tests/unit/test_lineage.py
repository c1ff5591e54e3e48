"""Which entries of the members' logs are the cluster's, after changes of leader and with damage in between."""

from ansible_collections.quorate.etcd.plugins.module_utils._model.salvage.lineage import lineage_of
from ansible_collections.quorate.etcd.plugins.module_utils._model.salvage.member_files import (
    LogPiece,
    LogReport,
    LogRun,
)


def run(*pieces, commit=0):
    """Each piece is a term, a first index and a last one."""
    return LogRun(tuple(LogPiece(*piece) for piece in pieces), commit)


def after(index, term=0, **logs):
    lineage = lineage_of({host: LogReport(tuple(runs)) for host, runs in logs.items()})
    return [(one.host, one.piece.term, one.piece.first, one.piece.last) for one in lineage.after(index, term)]


def test_the_tail_of_a_leader_that_lost_is_left_out():
    found = after(5, a=[run((2, 1, 20), commit=10)], b=[run((2, 1, 12), (3, 13, 14), commit=10)])
    assert found == [("a", 2, 6, 12), ("b", 3, 13, 14)]


def test_another_log_fills_a_hole():
    found = after(0, a=[run((2, 1, 4), commit=3), run((2, 8, 10), commit=9)], b=[run((2, 1, 7), commit=2)])
    assert found == [("a", 2, 1, 4), ("b", 2, 5, 7), ("a", 2, 8, 10)]


def test_a_hole_that_no_log_fills_is_the_end():
    assert after(0, a=[run((2, 1, 4), commit=4), run((2, 6, 10), commit=10)]) == [("a", 2, 1, 4)]


def test_entries_that_the_damaged_part_may_have_replaced_are_left_out():
    assert after(0, a=[run((2, 1, 9), commit=6), run((3, 10, 12), commit=12)]) == [("a", 2, 1, 6)]


def test_an_entry_of_a_middle_term_gives_way_to_a_committed_one():
    assert after(4, a=[run((1, 1, 4), (3, 5, 5), commit=4)], b=[run((1, 1, 4), (2, 5, 6), commit=6)]) == [
        ("b", 2, 5, 6)
    ]


def test_a_log_whose_committed_entries_contradict_is_left_out():
    assert after(0, a=[run((2, 1, 5), commit=5)], b=[run((2, 1, 3), (4, 4, 50), commit=50)]) == [("a", 2, 1, 5)]


def test_a_database_does_not_go_on_with_entries_of_an_earlier_term():
    assert after(10, term=5, a=[run((4, 1, 15), commit=8)]) == []
