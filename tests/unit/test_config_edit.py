"""Edits of one env file or YAML file, byte for byte."""

import pytest
import yaml
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._member.config.service_state import read_service
from ansible_collections.quorate.etcd.plugins.module_utils._member.config.settings_edit import SettingsEdit
from ansible_collections.quorate.etcd.plugins.module_utils._member.config.task import edit_config
from ansible_collections.quorate.etcd.plugins.module_utils._model.settings.setting_values import (
    spell_settings,
    without_secrets,
)
from ansible_collections.quorate.etcd.plugins.module_utils._runtime.systemd import Unit
from hypothesis import given, settings
from hypothesis import strategies as st


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("config") / "etcd.conf"


def look(path, content):
    path.write_bytes(content.encode("utf-8", "surrogateescape"))
    return read_service(Unit("etcd.service"), str(path))


def edit(path, content, **wanted):
    """The edited text, after checking that the same call again changes nothing."""
    spelled = spell_settings({f"ETCD_{key}": value for key, value in wanted.items()})
    after = next((edit.after for edit in SettingsEdit(look(path, content), spelled).edits), content)
    try:
        assert SettingsEdit(look(path, after), spelled).edits == ()
    except QuorateError as error:
        pytest.fail(f"The second call was refused: {error}")
    return after


@pytest.mark.parametrize(
    ("before", "wanted", "after"),
    [
        ('#ETCD_A="0"\nETCD_A_B="1"\nETCD_A="1"\n', {"A": 2}, '#ETCD_A="0"\nETCD_A_B="1"\nETCD_A="2"\n'),
        ("ETCD_A=1\n  ETCD_A = '2'  \n", {"A": 3}, "ETCD_A=1\n  ETCD_A = '3'  \n"),
        ("ETCD_A=1\nETCD_B=1\n  ETCD_A='2\\\n'", {"A": None}, "ETCD_B=1\n"),
        ("ETCD_A = 'x'\"y\"", {"A": "xy", "B": None}, "ETCD_A = 'x'\"y\""),
        ('# ETCD_A="0"\n# more\nETCD_B="1"\n', {"A": True}, '# ETCD_A="0"\nETCD_A="true"\n# more\nETCD_B="1"\n'),
        ("ETCD_B=1", {"A": ["a", "b"]}, "ETCD_B=1\nETCD_A=a,b\n"),
        ("ETCD_B='1'\r\n#ETCD_A=\r\n", {"A": "a", "C": ""}, "ETCD_B='1'\r\n#ETCD_A=\r\nETCD_A='a'\r\nETCD_C=''\r\n"),
        ("\ufeff# \udcb0\udca1\nETCD_A=\n", {"A": "a"}, "\ufeff# \udcb0\udca1\nETCD_A=a\n"),
        ("\ufeffETCD_A=1\nETCD_B=1\n", {"A": 2}, "\ufeffETCD_A=1\nETCD_A=2\nETCD_B=1\n"),
        ("export ETCD_A=1\nETCD_B=1\n", {"A": 2}, "export ETCD_A=1\nETCD_A=2\nETCD_B=1\n"),
        ("ETCD_B=1\\", {"A": 1}, "ETCD_B=1\\\n\nETCD_A=1\n"),
        ('ETCD_A="1"   #note\n', {"A": 1}, '#note\nETCD_A="1"\n'),
        ("ETCD_A=1\n", {"A": 'a "$b" \\'}, 'ETCD_A="a \\"\\$b\\" \\\\"\n'),
        ("ETCD_A='1'\n", {"A": "it's"}, 'ETCD_A="it\'s"\n'),
        ('ETCD_A="a,\\\nb,\\\nc"\n', {"A": "a,b,c,d"}, 'ETCD_A="a,\\\nb,\\\nc,d"\n'),
        ('ETCD_A="a,\\\nb,\\\nc"\n', {"A": "a,c"}, 'ETCD_A="a,\\\nc"\n'),
    ],
)
def test_edits_an_env_file(path, before, wanted, after):
    assert edit(path, before, **wanted) == after


@pytest.mark.parametrize(
    ("before", "wanted", "after"),
    [
        ("# head\nname: 'a' # mine\n", {"NAME": "b"}, "# head\nname: 'b' # mine\n"),
        ("name: a\r\nwal-dir:\r\n", {"WAL_DIR": "/w", "NAME": 7}, 'name: "7"\r\nwal-dir: /w\r\n'),
        ("name: a", {"SNAPSHOT_COUNT": 5, "PRE_VOTE": True}, "name: a\nsnapshot-count: 5\npre-vote: true"),
        (
            "name: a\n#max-wals: 5\nproxy: 'off'\n",
            {"MAX_WALS": 9},
            "name: a\n#max-wals: 5\nmax-wals: 9\nproxy: 'off'\n",
        ),
        ("name: a\n", {"AUTO_COMPACTION_RETENTION": 1}, 'name: a\nauto-compaction-retention: "1"\n'),
        ("name: a\n", {"GRPC_KEEPALIVE_TIMEOUT": "1m0.5s"}, "name: a\ngrpc-keepalive-timeout: 60500000000\n"),
        ("name: a\n", {"GRPC_KEEPALIVE_TIMEOUT": ".5s"}, "name: a\ngrpc-keepalive-timeout: 500000000\n"),
        ("name: a\n", {"BACKEND_BATCH_INTERVAL": "5\u00b5s"}, "name: a\nbackend-batch-interval: 5000\n"),
        (
            "name: a\n",
            {"EXPERIMENTAL_WAIT_CLUSTER_READY_TIMEOUT": "5s"},
            "name: a\nexperimental-wait-cluster-ready-timeout: 5000000000\n",
        ),
        ("name: a\n", {"PEER_CERT_FILE": "/c"}, "name: a\npeer-transport-security:\n  cert-file: /c\n"),
        (
            "client-transport-security: # tls\nname: a\n",
            {"CERT_FILE": "/c", "CLIENT_CERT_AUTH": True},
            "client-transport-security: # tls\n  cert-file: /c\n  client-cert-auth: true\nname: a\n",
        ),
        ("log-outputs:\n- stderr\n", {"LOG_OUTPUTS": ["stdout", "/l"]}, "log-outputs:\n- stdout\n- /l\n"),
        ("log-outputs: [stderr] # x\n", {"LOG_OUTPUTS": "stdout"}, 'log-outputs: ["stdout"] # x\n'),
        ("\ufeffname: a\n# keep\nmax-wals: 1\nname: b\n", {"NAME": None}, "\ufeff# keep\nmax-wals: 1\n"),
        ('{"name": "a", "proxy": "off"}', {"NAME": None, "MAX_WALS": 1}, '{"proxy": "off", "max-wals": 1}'),
        ("pre-vote: yes\n", {"PRE_VOTE": True, "PEER_KEY_FILE": None}, "pre-vote: yes\n"),
    ],
)
def test_edits_yaml(path, before, wanted, after):
    assert edit(path, before, **wanted) == after


@pytest.mark.parametrize(
    ("content", "wanted", "cause"),
    [
        ('ETCD_A="1\nETCD_B="2"\n', {"A": 1}, "line 1: the value of ETCD_A runs on"),
        ('ETCD_A="1\nETCD_B="2"\n', {"A": None}, "would be lost"),
        ('ETCD_A="1\n', {"B": 1}, "line 1: a quote in ETCD_A is not closed"),
        ("ETCD_A=1\n\0", {"A": 2}, "line 2: the whole file is rejected for a NUL"),
        ("ETCD_A=1\n\0", {"A": None}, "line 2: the whole file is rejected for a NUL"),
        ("[Service]\nUser=etcd\n", {"A": 1}, "is a systemd unit"),
        ("apiVersion: v1\nkind: Pod\n", {"A": 1}, "does not hold etcd's options"),
        ("name: &n a\n", {"A": 1}, "anchors"),
        ("name: 'a\n", {"A": 1}, "line 1: cannot be read as YAML"),
        ("# head\rname: a\r", {"NAME": "b"}, "cannot be read as YAML"),
        ("name: a\n", {"PEER_CRL_FILE": "/c"}, "no such option"),
        ("name: a\n", {"GRPC_KEEPALIVE_TIMEOUT": 5}, "not a duration"),
        ("name: a\n", {"PRE_VOTE": 1}, "only true or false"),
        ("name: a\n", {"MAX_WALS": "0x10"}, "only as 16"),
    ],
)
def test_refuses_with_the_cause(path, content, wanted, cause):
    with pytest.raises(QuorateError, match=cause):
        edit(path, content, **wanted)


def test_reads_yaml_as_variables(path):
    content = (
        "name: a\nproxy: off\nwal-dir:\ncert-file: /ignored\ngrpc-keepalive-timeout: 20000000000\n"
        "cipher-suites: [A, B]\npeer-transport-security:\n  cert-file: /c\n  client-cert-auth: True\n"
    )
    assert look(path, content).settings == {
        "ETCD_NAME": "a",
        "ETCD_PROXY": "off",
        "ETCD_GRPC_KEEPALIVE_TIMEOUT": "20s",
        "ETCD_CIPHER_SUITES": "A,B",
        "ETCD_PEER_CERT_FILE": "/c",
        "ETCD_PEER_CLIENT_CERT_AUTH": "true",
    }


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.sampled_from(["name: a", "name: 'a'", "max-wals: 1", '{"name": "a"}']), st.text("a1:#'\"\\ -[{é*&!", min_size=1)
)
def test_text_stays_text_in_yaml(path, content, value):
    assert yaml.safe_load(edit(path, content, NAME=value)) == yaml.safe_load(content) | {"name": value}


PIECES = [*"\"'\\\n\n #,:{}[]-", "\r\n", "  ", "ETCD_NAME=", "name: ", "peer-transport-security:", "cert-file: ", "a"]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.sampled_from([None, "a,b"]))
def test_any_file_is_edited_or_refused(path, content, value):
    try:
        after = edit(path, content, NAME=value, PEER_CERT_FILE="/c")
    except QuorateError:
        return
    found = look(path, after).settings
    assert (found.get("ETCD_NAME"), found["ETCD_PEER_CERT_FILE"]) == (value, "/c")


def test_spells_values_as_etcd_wants_them():
    given = {"ETCD_A": True, "ETCD_B": 8e9, "ETCD_C": ["a", 1], "ETCD_D": None, "ETCD_PROXY": False, "no_proxy": 0.5}
    assert list(spell_settings(given).values()) == ["true", "8000000000", "a,1", None, "off", "0.5"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"--data-dir": "/d"}, "such as ETCD_DATA_DIR"),
        ({"etcd_name": "a"}, "such as ETCD_NAME"),
        ({"ETCD_A=secret": 1}, "'ETCD_A' is not the name"),
        ({1: 1}, "not the name"),
        ({"ETCD_A": "a\nETCD_B=1"}, "line break"),
        ({"ETCD_A": "\udcff"}, "UTF-8"),
        ({"ETCD_A": ["a,b"]}, "comma"),
        ({"ETCD_A": [None]}, "cannot be written"),
        ({"ETCD_A": {"a": 1}}, "cannot be written"),
        ({"ETCD_A": "a" * 2**17}, "128 KiB"),
        ("ETCD_A=1", "not a dictionary"),
    ],
)
def test_refuses_what_cannot_stay_one_value(given, cause):
    with pytest.raises(QuorateError, match=cause):
        spell_settings(given)


@pytest.mark.parametrize("before", ["", "ETCD_CORS=a\n", "ETCD_CORS='a'\n", 'ETCD_CORS="a"\n'])
def test_a_dollar_that_was_asked_for_is_no_fault(path, before):
    path.write_text(before)
    assert not edit_config(settings={"ETCD_CORS": "${X}"}, path=str(path)).warnings


@pytest.mark.parametrize(
    ("key", "value", "seen"),
    [
        ("ETCD_INITIAL_CLUSTER", "secrets-1=http://token-1:2380,b=http://b:2380", None),
        ("ETCD_AUTH_TOKEN", "jwt,priv-key=/etc/secret=1.key", None),
        ("ETCD_DISCOVERY_PASSWORD", "hunter2", "********"),
        ("ETCD_DISCOVERY_PROXY", "http://me:hunter2@proxy:1", "http://********@proxy:1"),
        ("ETCD_OPTS", "--discovery-password=hunter2", "--discovery-password=********"),
    ],
)
def test_the_planner_reads_all_but_real_secrets(key, value, seen):
    assert without_secrets(key, value) == (seen or value)
