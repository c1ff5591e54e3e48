"""Shell words and the YAML editor on any input."""

import shlex

import yaml
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._formats import shell, traced, yaml_edit
from ansible_collections.quorate.etcd.plugins.module_utils._formats.yaml_scan import scan
from ansible_collections.quorate.etcd.plugins.module_utils._member.config.task import edit_config
from hypothesis import example, given, settings
from hypothesis import strategies as st

SEEDED = settings(derandomize=True, max_examples=300, deadline=None)
WORDS = st.lists(st.text("ab '\"\\$#;`*\u00e9", min_size=1, max_size=5), min_size=1, max_size=4)
KEYS = st.sampled_from(["a", "b", "c"])
SCALARS = st.text("xy :#,'\"[{-", max_size=5)
TREES = st.dictionaries(KEYS, SCALARS | st.lists(SCALARS, max_size=2) | st.dictionaries(KEYS, SCALARS), min_size=1)
YAML_PIECES = [*"ab\n '\"#,[]{}|&*", "a: ", "b: ", "- ", "\n  ", "\r\n", "---\n", "# a: x\n"]


def commands(script):
    return shell.split_script(traced.Source("file", script).text(0, len(script)), {"A": traced.Text.of("x y")})


@SEEDED
@given(st.lists(st.sampled_from([*"a \n'\"\\$(){}`;&|<>#=", "$A", "${A:-", "2>"]) | st.text(max_size=2)).map("".join))
def test_any_script_is_split_into_words_that_stand_in_it(script):
    for word in (word for words in commands(script) for word in words):
        assert all(script[char.start : char.end].endswith(char.value) for char in word.text.chars if char.source)


@SEEDED
@given(WORDS, WORDS, st.integers(0, 3))
def test_a_new_word_changes_no_other(words, new, position):
    script, position = shlex.join(words), position % len(words)
    (found,) = commands(script)
    assert [word.value for word in found] == words
    edited = traced.patched(script, traced.replace(found[position].text, new[0]))
    assert [word.value for word in commands(edited)[0]] == [*words[:position], new[0], *words[position + 1 :]]


@SEEDED
@given(TREES, st.sampled_from([None, True, False]), KEYS, SCALARS | st.none())
@example(tree={"a": "", "b": []}, flow=True, key="b", value="x,y")
def test_an_edit_of_yaml_changes_only_its_own_key(tree, flow, key, value):
    text = yaml.safe_dump(tree, default_flow_style=flow)
    (root,) = scan(text)
    edited = yaml_edit.remove_key(text, root, key) if value is None else yaml_edit.set_path(text, root, [key], value)
    assert (yaml.safe_load(edited) or {}) == {
        name: item for name, item in {**tree, key: value}.items() if item is not None
    }


@SEEDED
@given(st.lists(st.sampled_from(YAML_PIECES), max_size=12).map("".join), st.sampled_from([None, "new"]))
def test_any_yaml_is_edited_or_refused(tmp_path_factory, text, value):
    path = tmp_path_factory.getbasetemp() / "etcd.yaml"
    before = "data-dir: /kept\n" + text.replace("a", "name")
    path.write_bytes(before.encode())
    try:
        edit_config(settings={"ETCD_NAME": value}, path=str(path))
    except QuorateError as error:
        assert str(path) in str(error) or "ETCD_NAME" in str(error)
        assert path.read_bytes().decode() == before
    else:
        root = scan(path.read_bytes().decode())[0]
        assert (root.text("data-dir"), root.text("name")) == (scan(before)[0].text("data-dir"), value or "")
