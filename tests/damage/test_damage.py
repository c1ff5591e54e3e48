"""Seeded damage to the files of real clusters. Whatever a salvage brings back, its report must be true."""

import itertools
import shutil

import pytest
from lab import programs
from support.damage import cases

SHAPES = ("young", "backed up", "restored", "three")
VERSIONS = ("3.4", programs.DEFAULT)
CASES_OF_EACH = 64
IN_MAKE_TEST = (("3.5", "backed up"), ("3.4", "restored"))
CASES_IN_MAKE_TEST = 4


def each_case():
    for version, shape in itertools.product(VERSIONS, SHAPES):
        name = f"{version}-{shape.replace(' ', '-')}"
        for number in range(CASES_OF_EACH):
            marks = [pytest.mark.xdist_group(f"damage-{name}")]
            if (version, shape) not in IN_MAKE_TEST or number >= CASES_IN_MAKE_TEST:
                marks.append(pytest.mark.slow)
            yield pytest.param(version, shape, number, marks=marks, id=f"{name}-{number}")


@pytest.mark.parametrize(("version", "shape", "number"), list(each_case()))
def test_the_report_of_a_salvage_is_true(history_of, version, shape, number, tmp_path, record_property):
    history = history_of(version, shape)
    members = cases.copy_members(history, tmp_path)
    harms = cases.damage(history, members, f"{version} {shape} {number}")
    print(*(f"{one.host} {one.words}" for one in harms), sep="\n")
    result = cases.salvage(history, members, tmp_path)
    print(*(sentence for holder in result.holders for sentence in holder.files.damage), result.report, sep="\n")
    record_property("salvage", cases.judge(history, harms, result))
    shutil.rmtree(tmp_path)
