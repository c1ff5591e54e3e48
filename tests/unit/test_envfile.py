"""Env files, read as systemd reads them. test_etcd_config.py holds the same parser against real systemd."""

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._formats import envfile
from ansible_collections.quorate.etcd.plugins.module_utils._formats.traced import patched, replace
from ansible_collections.quorate.etcd.plugins.module_utils._member.config.problems import file_problems
from hypothesis import given, settings
from hypothesis import strategies as st

PIECES = [
    "ETCD_A",
    "K",
    "=",
    "=",
    " ",
    "\t",
    '"',
    "'",
    "\\",
    "\n",
    "\r\n",
    "#",
    ",",
    "v",
    "$",
    "export ",
    "\ufeff",
    "é",
]
FILES = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
VERSIONS = st.sampled_from([239, 252, 254, None])


def values(content, systemd=252):
    return {key: text.value for key, text in envfile.parse("/f", content, systemd).variables.items()}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('K="v"    #note\n', {"K": "v#note"}),
        ("K=v    #note\n", {"K": "v    #note"}),
        ('K = "v"  \n', {"K": "v"}),
        ("K=1\nexport K=2\n", {"K": "1"}),
        ("K=1\nK=2", {"K": "2"}),
        ('K="a,\\\n  b"\n', {"K": "a,  b"}),
        ('K="a" "b"\n', {"K": "ab"}),
        (r'K="a\nb\"\$"', {"K": 'a\\nb"$'}),
        ("K=${A}\nL=\n", {"K": "${A}", "L": ""}),
        ("K=a\\\r\nL=b\r\n", {"K": "a", "L": "b"}),
        ("\ufeffK=1\nL=2\n", {"L": "2"}),
        ('K="a\nL="b"\nM=c\n', {"K": 'a\nL=b"', "M": "c"}),
        ("K=1\nL=\0\n", {}),
        ("K=1\nL=\udcff\n", {}),
        ("# \udcb0\udca1\nK=1\n", {"K": "1"}),
    ],
)
def test_reads_as_systemd(content, expected):
    assert values(content) == expected


def test_follows_the_version_of_systemd():
    assert values("# note \\\nK=v\n", 253) == {}
    assert values("# note \\\nK=v\n", 254) == {"K": "v"}
    assert values("K='a\\b'\nL=\"a\\b\"\n", 239) == {"K": "ab", "L": "ab"}
    assert values("K='a\\b'\nL=\"a\\b\"\n", 241) == {"K": "a\\b", "L": "a\\b"}


def test_docker_takes_values_literally():
    assert values('\ufeffK="v" \r\n  L=a\\\n# M=1\nN\n', None) == {"K": '"v" ', "L": "a\\"}


@pytest.mark.parametrize(
    ("content", "code", "line", "cause"),
    [
        ('A=1\nETCD_NAME="a"  #note\n', "glued-comment", 2, "'a#note'"),
        ("ETCD_NAME=a #note\n", "glued-comment", 1, "'a #note'"),
        ("ETCD_PASSWORD=a #note\n", "glued-comment", 1, "'********'"),
        ("\nexport ETCD_NAME=a\n", "unreadable-line", 2, "`export`"),
        ("\ufeffETCD_NAME=a\n", "unreadable-line", 1, "byte order mark"),
        ('ETCD_NAME="a\n', "unreadable-line", 1, "not closed"),
        ('ETCD_NAME="a\nETCD_DATA_DIR="/d"\n', "unreadable-line", 1, "runs on"),
        ("ETCD_NAME=a\\\nETCD_DATA_DIR=/d\n", "unreadable-line", 1, "runs on"),
        ("# C:\\\nETCD_NAME=a\n", "unreadable-line", 2, "ETCD_NAME is lost"),
        ("A=1\n\0", "unreadable-line", 2, "NUL"),
        ("ETCD_NAME=\udce9\n", "unreadable-line", 1, "not UTF-8"),
        ("ETCD_NAME: a\n", "unreadable-line", 1, "no `=`"),
        ("ETCD_NAME\xa0=a\n", "unreadable-line", 1, "other characters"),
        ("ETCD_NAME=\u201ca\u201d\n", "unreadable-line", 1, "typographic"),
        ("ETCD_NAME=$(hostname)\n", "unreadable-line", 1, "only a shell"),
        ('ETCD_INITIAL_CLUSTER="a=u,\\\n  b=u"\n', "unreadable-line", 1, "blanks after a comma"),
        ('ETCD_INITIAL_CLUSTER="a=u,\\\r\nb=u"\r\n', "unreadable-line", 1, "Windows"),
    ],
)
def test_names_a_line_that_misleads(content, code, line, cause):
    (problem,) = file_problems(envfile.parse("/f", content, 252))
    assert problem.code == code
    assert problem.cause.startswith(f"/f, line {line}: ")
    assert cause in problem.cause


def test_finds_no_fault_in_sound_lines():
    content = (
        '\ufeff#ETCD_NAME="a"\r\n[Member]\r\nETCD_NAME="a #1"\nETCD_A=a#b\nETCD_B=1 #old\nETCD_B=2\n'
        'ETCD_INITIAL_CLUSTER="a=u,\\\nb=u"\nETCD_OPTS="--a=1\n  --b=2"\n# caf\udce9\n'
    )
    assert file_problems(envfile.parse("/f", content, 252)) == ()


@settings(derandomize=True, max_examples=300, deadline=None)
@given(FILES | st.binary().map(lambda data: data.decode("utf-8", "surrogateescape")), VERSIONS)
def test_takes_any_text(content, systemd):
    file = envfile.parse("/f", content, systemd)
    assert all(0 <= one.start < one.value_start <= one.value_end <= one.end <= len(content) for one in file.assignments)
    assert all(problem.cause.encode().startswith(b"/f, line ") for problem in file_problems(file))


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(["a,b", '"a,b"', "'a,b'", '"a,\\\nb"', "'a,'\"b\"", "", '""']), st.text("ab,\"'\\$ #`"))
def test_replaces_a_value_inside_any_quotes(written, value):
    content = f"K={written}\nL=1\n"
    edited = patched(content, replace(envfile.parse("/f", content).variables["K"], value))
    assert values(edited, 239) == values(edited, 254) == {"K": value, "L": "1"}
