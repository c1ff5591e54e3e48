"""The seed, the samples and the parts of the test suites."""

import argparse
import shutil

import pytest
from support.sampling import cut, draw, part, sample_size, seed_of

NAMES = [f"case {number}" for number in range(100)]


@pytest.fixture
def plugins(tmp_path):
    folder = tmp_path / "plugins"
    (folder / "modules").mkdir(parents=True)
    (folder / "modules" / "one.py").write_text("first = 1\n")
    (folder / "two.py").write_text("second = 2\n")
    return folder


def test_the_seed_is_the_same_in_another_checkout_with_leftovers(plugins, tmp_path):
    other = shutil.copytree(plugins, tmp_path / ".elsewhere" / "plugins")
    for name in ("__pycache__/two.cpython-311.pyc", "two.py~", ".#two.py", ".mypy_cache/three.py"):
        (other / name).parent.mkdir(exist_ok=True)
        (other / name).write_text("left over")
    assert seed_of(other) == seed_of(plugins)


def test_the_seed_moves_with_each_edit_and_each_move(plugins):
    seeds = {seed_of(plugins)}
    (plugins / "modules" / "one.py").write_text("first = 2\n")
    seeds.add(seed_of(plugins))
    (plugins / "two.py").rename(plugins / "modules" / "two.py")
    seeds.add(seed_of(plugins))
    assert len(seeds) == 3


def test_a_sample_depends_on_the_seed_and_not_on_the_order():
    assert draw(NAMES, 3, "a") == draw(NAMES[::-1], 3, "a") != draw(NAMES, 3, "b")


def test_the_samples_of_many_seeds_reach_every_case():
    assert {name for seed in range(500) for name in draw(NAMES, 2, seed)} == set(NAMES)


@pytest.mark.parametrize(("text", "count"), [("0", 0), ("2", 2), ("1/3", 34), ("1/1", 100), ("500", 100)])
def test_a_size_is_a_number_or_a_share(text, count):
    assert len(set(draw(NAMES, sample_size(text), "a"))) == count


def test_the_parts_hold_each_case_once():
    parts = [cut(NAMES, part(f"{number}/7")) for number in range(1, 8)]
    assert sorted(name for names in parts for name in names) == sorted(NAMES)
    assert {len(names) for names in parts} == {14, 15}


@pytest.mark.parametrize(
    ("parse", "text"),
    [(sample_size, "-1"), (sample_size, "1/0"), (sample_size, "some"), (part, "0/5"), (part, "6/5"), (part, "2")],
)
def test_a_wrong_option_is_named(parse, text):
    with pytest.raises(argparse.ArgumentTypeError, match=text):
        parse(text)
