"""The roles' variables, as playbooks, `-e` and surveys give them."""

import json

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inputs.options import Options, options_from
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inputs.repository import repository_secret
from support.simulation.building import new_ca

CA, CA_KEY = new_ca()


@pytest.mark.parametrize(
    ("name", "given", "meant"),
    [
        ("allow_downtime", "true", True),
        ("allow_downtime", "no", False),
        ("bootstrap_size", " 3 ", 3),
        ("remove", "a, b  c,a", ("a", "b", "c")),
        ("remove", "['a', 'b']", ("a", "b")),
        ("remove", ["a, b", 1234], ("a", "b", "1234")),
        ("remove", "https://[2001:db8::1]:2380", ("https://[2001:db8::1]:2380",)),
        ("tls_names", "Etcd.Example.com, [2001:DB8:0::1]", ("etcd.example.com", "2001:db8::1")),
        ("address", "[2001:DB8::1]", "2001:db8::1"),
        ("service", "etcd-events.service", "etcd-events"),
        ("version", "v3.5.30", "3.5.30"),
        ("version", 3.5, "3.5"),
        ("backup_schedule", " 'Mon  *-*-* 03:00' ", "Mon *-*-* 03:00"),
        ("backup_schedule", "None", "none"),
        ("backup_repository", "NONE", "none"),
        ("archive_checksum", "SHA256:" + "A" * 64, "a" * 64),
        ("settings", "ETCD_A=b=c\n\nETCD_D=1", {"ETCD_A": "b=c", "ETCD_D": "1"}),
        ("tls_names", "*.Example.com", ("*.example.com",)),
        ("settings", 'ETCD_LOG_LEVEL="debug"', {"ETCD_LOG_LEVEL": "debug"}),
        (
            "settings",
            "\ufeff# ours\r\nexport ETCD_A = 'b #c'  # why\r\nETCD_D=e # why",
            {"ETCD_A": "b #c", "ETCD_D": "e"},
        ),
        ("settings", 'ETCD_A="\\${X}\\"\\d"', {"ETCD_A": '${X}"\\d'}),
        ("settings", {"ETCD_CORS": "http://secrets-1:80"}, {"ETCD_CORS": "http://secrets-1:80"}),
        ("settings", '{"ETCD_A": true, "ETCD_B": null}', {"ETCD_A": "true", "ETCD_B": None}),
        ("settings", {"ETCD_FORCE_NEW_CLUSTER": None}, {"ETCD_FORCE_NEW_CLUSTER": None}),
    ],
)
def test_input_gets_its_type(name, given, meant):
    assert getattr(options_from({f"etcd_{name}": given}.get), name) == meant


def test_an_archives_name_gives_the_version_unless_one_is_given():
    archive = {"etcd_archive": "files/etcd-v3.5.30-linux-amd64.tar.gz"}
    assert options_from(archive.get).version == "3.5.30"
    assert options_from({**archive, "etcd_version": "3.5"}.get).version == "3.5"


def test_a_blank_answer_is_no_answer():
    assert options_from(lambda name: " " if name != "etcd_auth_password" else "") == Options()


@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("etcd_allow_downtime", "perhaps"),
        ("etcd_bootstrap_size", True),
        ("etcd_bootstrap_size", "-1"),
        ("etcd_peer_port", 65536),
        ("etcd_backup_keep", 0),
        ("etcd_backup_schedule", "daily; ExecStart=%h"),
        ("etcd_backup_repository", "https://user:secret@example.com/etcd"),
        ("etcd_backup_repository", "backups/etcd"),
        ("etcd_backup_repository", "/has/no/password"),
        ("etcd_name", "a=b"),
        ("etcd_name", ["a"]),
        ("etcd_address", "http://192.0.2.1"),
        ("etcd_data_dir", "data"),
        ("etcd_tls", False),
        ("etcd_version", "latest"),
        ("etcd_remove", {"node1": False}),
        ("etcd_remove", [None]),
        ("etcd_settings", "{"),
        ("etcd_settings", 'ETCD_A="b'),
        ("etcd_tls_names", "a.*.example.com"),
        ("etcd_settings", ["ETCD_A"]),
        ("etcd_settings", {"ETCD_FORCE_NEW_CLUSTER": True}),
        ("etcd_settings", {"ETCD_INITIAL_CLUSTER": None}),
        ("etcd_archive", "https://user:secret@example.com/etcd.tar.gz"),
        ("etcd_settings", {"ETCD_METRICS": "http://user:secret@example.com"}),
        ("etcd_auth_user", "root"),
        ("etcd_cert_days", 30),
        ("etcd_ca_cert", CA),
        ("kube_apiserver_switch_cluster", "sure"),
    ],
    ids=lambda value: str(value)[:26],
)
def test_bad_input_names_its_variable(name, given):
    with pytest.raises(QuorateError, match=name) as error:
        options_from({name: given}.get)
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    ("certificate", "key", "cause"),
    [("/etc/ca.crt", CA_KEY, "not a path"), (CA, "ca.key", "cannot be read"), (CA, new_ca()[1], "is not the key")],
    ids=["path", "no key", "another key"],
)
def test_a_ca_comes_with_its_own_key(certificate, key, cause):
    with pytest.raises(QuorateError, match=cause):
        options_from({"etcd_ca_cert": certificate, "etcd_ca_key": key}.get)


def test_no_secret_is_kept():
    given = {"etcd_ca_cert": CA, "etcd_ca_key": CA_KEY, "etcd_auth_user": "root", "etcd_auth_password": "hunter2"}
    kept = repr(options_from(given.get))
    assert "hunter2" not in kept and "PRIVATE" not in kept


REPOSITORY = {"etcd_backup_repository": "rest:https://me:hunter2@store.test/etcd", "etcd_backup_password": "hunter2\n"}


@pytest.mark.parametrize(
    "given",
    [{"A": "hunter2", "B": 1}, "A=hunter2\nB=1", '\ufeffexport A="hunter2"\r\n# why\r\nB = 1\r\n', "A: hunter2\nB: 1"],
)
def test_the_repositorys_secrets_reach_the_host_and_stay_out_of_the_options(given):
    lookup = {**REPOSITORY, "etcd_backup_environment": given}.get
    assert "hunter2" not in repr(options_from(lookup))
    assert json.loads(repository_secret(lookup)) == {
        "location": REPOSITORY["etcd_backup_repository"],
        "password": "hunter2",
        "environment": {"A": "hunter2", "B": "1"},
    }


@pytest.mark.parametrize("given", ["hunter2", {"hunter2 x": "a"}, {"A": None}, "RESTIC_PASSWORD=hunter2", 'A="hunter2'])
def test_a_bad_environment_is_refused_and_not_quoted(given):
    with pytest.raises(QuorateError, match="etcd_backup_environment") as error:
        options_from({**REPOSITORY, "etcd_backup_environment": given}.get)
    assert "hunter2" not in str(error.value)
