"""The YAML scanner, with PyYAML as the oracle."""

import json

import pytest
import yaml
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._formats.yaml_scalar import replace_scalar, spell
from ansible_collections.quorate.etcd.plugins.module_utils._formats.yaml_scan import scan
from hypothesis import example, given, settings
from hypothesis import strategies as st

WRITTEN = [
    "a: 1\nb:\n  c: two words # note\n  d:\ne: 'it''s'\n",
    '# head\n---\na: "x\\ty\\u00e9"\n...\n---\n- 1\n- - 2\n  - 3\n- k: v\n  l: w\n',
    "spec:\n  command:\n  - a\n  # - old\n  - --b=http://h:1,http://i:2\n  image: x\n",
    "a: [b, 'c', \"d\", {e: f}, [g], h: i, ]\nj: {k: l,\n  m: [n]} # note\n",
    '{\n\t"a": ["b", "c"],"d":{"e":null}\n}'.replace("\t", "  "),
    "a: |\n  one \\\n    two\n\n  # three\nb: >-\n  one\n  two\n\n  three\n    four\n  five\nc: |+\n  x\n\nd: |\ne: 1",
    "- |2\n    a\n  b\n- > # note\n\n  c\n",
    "a: one\n  two\n\n  three\nb: \"one \\\n  two\n  three\"\nc: 'one\n\n  two'\n",
    "a:\n  http://h:1\nb : c#d\n'e f': \uc124\uc815\n",
    "%YAML 1.1\n---\na: b\n",
]
ENDINGS = {
    "lf": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "no final newline": lambda text: text.rstrip("\n"),
}
TEXT = st.text(st.sampled_from(list("ab1 \n\t'\"\\#:,-[]{}&*!|>%?.\u00e9\x00")), max_size=12)
TREES = st.recursive(
    TEXT, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab: #", min_size=1, max_size=3), inner)
)


def plain(node):
    if node.kind == "mapping":
        return {key.value: plain(value) for key, value in node.entries}
    return [plain(item) for item in node.items] if node.kind == "sequence" else node.value


def oracle(text):
    return list(yaml.load_all(text, yaml.BaseLoader))


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize("text", WRITTEN)
def test_reads_what_people_write(text, ending):
    text = ENDINGS[ending](text)
    assert [plain(root) for root in scan(text)] == oracle(text)


@settings(deadline=None)
@given(TREES, st.sampled_from([None, "'", '"', "|", ">"]), st.sampled_from([None, True, False]), st.integers(8, 80))
def test_reads_what_pyyaml_writes(tree, style, flow, width):
    for text in (yaml.dump([tree], default_style=style, default_flow_style=flow, width=width), json.dumps([tree])):
        assert [plain(root) for root in scan(text)] == oracle(text)


@settings(deadline=None, max_examples=500)
@given(st.lists(st.sampled_from([*"ab\n\n  '\"\\#:,-[]{}|>\t&*!?", ": ", "- ", "\n  ", "\r\n", "---"])).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        roots = scan(text)
    except QuorateError as error:
        assert "line " in str(error)
    else:
        assert all(0 <= node.start <= node.end <= len(text) for root in roots for node in root.walk())


@settings(deadline=None, max_examples=40)
@given(TEXT)
@example("true")
@example("0x1f")
@example("1:30")
@example("2001-01-01")
@example(" \n1")
@pytest.mark.parametrize(
    "form", ["k: old", "k: 'old'", 'k: "old"', "k:", "k: |\n  old", "k: >-\n  o\n  ld", "k: o\n  ld", "k: # note"]
)
def test_a_new_value_stays_one_string(form, value):
    for text in (f"a: b\n{form}\nz: c\n", "{a: b, k: old, z: c}"):
        edited = replace_scalar(text, scan(text)[0].get("k"), value)
        assert yaml.safe_load(edited) == {"a": "b", "k": value, "z": "c"}
    assert yaml.safe_load(f"[{spell(value, in_flow=True)}]") == [value]


@pytest.mark.parametrize("ending", ENDINGS)
@pytest.mark.parametrize(
    "form", ["k: a OLD b  # note\n", "k: 'a''s OLD'\n", 'k: "\\u0061 OLD"\n', "k: |\n  a \\\n    OLD \\\n  b\n"]
)
def test_only_the_changed_characters_move(form, ending):
    text = ENDINGS[ending](form)
    node = scan(text)[0].get("k")
    assert replace_scalar(text, node, node.value.replace("OLD", "x,y")) == text.replace("OLD", "x,y")


@pytest.mark.parametrize(("value", "written"), [(5, "k: 5\n"), (True, "k: true\n"), ("5", "k: '5'\n")])
def test_numbers_and_booleans_go_bare(value, written):
    assert replace_scalar("k: 'x'\n", scan("k: 'x'\n")[0].get("k"), value) == written


@pytest.mark.parametrize("line", ["k: &x v", "k: *y", "k: !!str v", "<<: *y"])
def test_anchors_matter_only_on_the_path(line):
    root = scan(f"a: b\nother: &y {{c: d}}\n{line}\n", "f.yaml")[0]
    assert root.text("a") == "b"
    with pytest.raises(QuorateError, match=r"f\.yaml, line 3"):
        root.get("k")


@pytest.mark.parametrize("bad", ["b: 'open", "b: [c", "\tb: c", "b: c: d", "? b", "b: \0", "b: " + "[" * 5000, "b"])
def test_what_it_cannot_read_is_refused_by_line(bad):
    with pytest.raises(QuorateError, match=r"f\.yaml, line 2"):
        scan(f"a: []\n{bad}", "f.yaml")
