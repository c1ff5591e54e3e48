"""Units and command lines: what the program gets, and changing one flag where it is written."""

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._formats.traced import edits_of, replace
from ansible_collections.quorate.etcd.plugins.module_utils._formats.words import remove
from ansible_collections.quorate.etcd.plugins.module_utils._model.services import unit_name
from ansible_collections.quorate.etcd.plugins.module_utils._runtime.launch import load_launch
from ansible_collections.quorate.etcd.plugins.module_utils._runtime.systemd import Unit
from hypothesis import given, settings
from hypothesis import strategies as st

UNIT = Unit("app@blue.service", "/unit", ("/drop-in",))
ENV = 'URLS="a,b"\nOPTS="--other=1 \\\n  --urls=a,b"\nHOST=h\n'
FORMS = [
    "/bin/app --other=1 --urls=a,b",
    "-/bin/app \\\n  --other 1 \\\n# --urls=old \\\n  --urls a,b",
    '/bin/app --other=1 --urls="a,b"',
    "/bin/app '--other=1' '--urls=a,b'",
    "/bin/app --other=1 --urls=${URLS}",
    "/bin/app $OPTS",
    '/bin/bash -c "N=$(nproc) /bin/app --other=1 --urls=\\"a,b\\""',
    "/bin/sh -ec 'cd /; exec app --other=1 --urls \"$URLS\" >>/log 2>&1'",
    "/usr/bin/env A=1 nice -n 5 /bin/app -other=1 -urls=a,b",
]


def files_for(start):
    return {"/unit": f"[Unit]\nExecStart=/no\n[Service]\nEnvironmentFile=-/env\nExecStart={start}\n", "/env": ENV}


def command(files):
    return load_launch(UNIT, files.get).command("app")


def flags(files):
    return {flag.name: flag.value and flag.value.value for flag in command(files).flags}


def edited(files, patches):
    return files | {edit.path: edit.after for edit in edits_of(patches)}


@pytest.mark.parametrize("start", FORMS)
def test_changes_only_the_new_item(start):
    files = files_for(start)
    assert flags(files) == {"other": "1", "urls": "a,b"}
    (edit,) = edits_of(replace(command(files).flags[1].value, "a,b,c"))
    assert edit.after.replace("a,b,c", "a,b") == edit.before
    assert flags(files | {edit.path: edit.after}) == {"other": "1", "urls": "a,b,c"}


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.sampled_from(FORMS), st.text("ab,\"'\\$%{}H #;`é", min_size=1))
def test_any_value_stays_one_argument(start, value):
    files = files_for(start)
    assert flags(edited(files, replace(command(files).flags[1].value, value))) == {"other": "1", "urls": value}


@pytest.mark.parametrize("start", FORMS)
def test_removes_flags(start):
    files = files_for(start)
    other, _ = command(files).flags
    assert flags(edited(files, [patch for word in other.words for patch in remove(word)])) == {"urls": "a,b"}


def test_refuses_to_change_a_variable_that_is_part_of_a_value():
    with pytest.raises(QuorateError, match=r"put together from \$HOST"):
        replace(command(files_for("/bin/app --urls=http://${HOST}:1")).flags[0].value, "http://other:1")


def test_drop_ins_reset_and_files_win():
    files = files_for("/bin/app --old") | {
        "/drop-in": '\ufeff[Service]\r\nEnvironment=GONE=1\r\nEnvironment=\r\nEnvironment="A=%i %p" HOST=x B=1\r\n'
        "UnsetEnvironment=B\r\nExecStart=\r\nExecStart=@/bin/app name \\\r\n --a=${A} --host=${HOST} --c=$$%%$A --on"
    }
    assert flags(files) == {"a": "blue app", "host": "h", "c": "$%$A", "on": None}
    assert set(load_launch(UNIT, files.get).environment) == {"A", "HOST", "URLS", "OPTS"}


def test_says_when_a_shell_decides():
    assert command(files_for("/bin/sh -c '. /etc/app; exec /bin/app $MORE'")).uncertain
    assert command(files_for("/bin/sh -c '/bin/app --name=$(hostname)'")).arguments[0].computed
    assert command(files_for("/bin/backup --of app")) is None


@pytest.mark.parametrize("name", ["", "--all", "a b", "../x", "etcd*"])
def test_refuses_what_is_no_service_name(name):
    with pytest.raises(QuorateError, match="not the name of a systemd service"):
        unit_name(name)


PIECES = [*"\"'\\$%{}()`;#<>&=- \n@", "\\\n", "\\x", "app ", "sh -c ", "$OPTS", "${URLS}", "--a", "\nEnvironment="]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.sampled_from(["", "app ", "sh -c '", 'sh -c "app ']), st.lists(st.sampled_from(PIECES) | st.text(max_size=2)))
def test_takes_any_text(head, pieces):
    files = files_for(head + "".join(pieces))
    found = command(files)
    for char in (char for flag in (found.flags if found else ()) for word in flag.words for char in word.text.chars):
        assert 0 <= char.start < char.end <= len(files[char.source.path])
