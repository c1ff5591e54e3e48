"""A stacked member's manifest, and etcd.local in kubeadm's configuration."""

import json

import pytest
import yaml
from ansible_collections.quorate.etcd.plugins.module_utils._apiserver.kubeadm import etcd_local
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._member.config.manifest_edit import manifest_edits
from ansible_collections.quorate.etcd.plugins.module_utils._member.config.static_pod import read_static_pod
from ansible_collections.quorate.etcd.plugins.module_utils._member.service.start_stop import start_etcd
from ansible_collections.quorate.etcd.plugins.module_utils._model.settings.tls_files import TlsFiles

MANIFEST = """\
kind: Pod
metadata: {name: etcd, namespace: kube-system}
spec:
  containers:
  - command:
    - etcd
    - --data-dir=/var/lib/etcd
    # Ours
    - --name=unit-test
    - --snapshot-count=10000
    env:
    - {name: ETCD_MAX_WALS, value: "7"}
    image: example.test:5000/etcd:3.5.21-0
    volumeMounts:
    - {mountPath: /var/lib/etcd, name: data}
  volumes:
  - {hostPath: {path: HOST}, name: data}
"""
TEXTS = ["4294967296", "true", "null", "1e3", "a: b #c", "'\"", "$(ETCD_MAX_WALS)", "{x},[y]", " é "]
ETCD = {
    "no etcd": {},
    "no extraArgs": {"etcd": {"local": {"dataDir": "/var/lib/etcd"}}},
    "empty local": {"etcd": {"local": {}}},
    "null": {"etcd": {"local": {"dataDir": "/var/lib/etcd", "extraArgs": None}}},
}
STYLES = {"block": yaml.safe_dump, "crlf": lambda data: yaml.safe_dump(data).replace("\n", "\r\n"), "json": json.dumps}


@pytest.fixture
def manifest(tmp_path):
    path = tmp_path / "manifests" / "etcd.yaml"
    path.parent.mkdir()
    path.write_text(MANIFEST.replace("HOST", str(tmp_path / "data")))
    return path


def edit(manifest, **settings):
    for change in manifest_edits(str(manifest), settings):
        change.apply()
    return read_static_pod(str(manifest)).settings


def configuration(version, more):
    return {"apiVersion": f"kubeadm.k8s.io/{version}", **more, "kind": "ClusterConfiguration", "scheduler": {}}


def args_in(text):
    args = yaml.safe_load(text).get("etcd", {}).get("local", {}).get("extraArgs") or {}
    return args if isinstance(args, dict) else {item["name"]: item["value"] for item in args}


def test_a_new_flag_takes_its_place_in_kubeadms_order_and_leaves_again(manifest):
    before = manifest.read_text()
    edit(manifest, ETCD_QUOTA_BACKEND_BYTES="8", ETCD_NAME="unit-test", ETCD_MAX_WALS="7")
    assert manifest.read_text() == before.replace("    - --snap", "    - --quota-backend-bytes=8\n    - --snap")
    edit(manifest, ETCD_QUOTA_BACKEND_BYTES=None, ETCD_LOG_LEVEL=None)
    assert manifest.read_text() == before


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("key", ["ETCD_CORS", "ETCD_SNAPSHOT_COUNT"])
def test_a_value_stays_text_in_the_manifest(manifest, key, text):
    if "$(" in text:
        # kubelet would put the container's variable in.
        with pytest.raises(QuorateError, match="Nothing was changed"):
            edit(manifest, **{key: text})
        return
    assert edit(manifest, **{key: text})[key] == text
    command = yaml.safe_load(manifest.read_text())["spec"]["containers"][0]["command"]
    assert f"--{key[5:].lower().replace('_', '-')}={text}" in command


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"ETCD_MAX_WALS": "8"}, "extraEnvs"),
        ({"GOMAXPROCS": "2"}, "extraEnvs"),
        ({"ETCD_CERT_FILE": "/srv/server.crt"}, "the pod cannot see /srv/server.crt"),
        ({"ETCD_CONFIG_FILE": "/etc/etcd.yaml"}, "ignore every other setting"),
    ],
)
def test_what_a_flag_cannot_do_is_refused(manifest, settings, said):
    with pytest.raises(QuorateError, match=said):
        manifest_edits(str(manifest), settings)


def test_paths_are_the_hosts(manifest, tmp_path):
    assert edit(manifest, ETCD_WAL_DIR=f"{tmp_path}/data/log")["ETCD_DATA_DIR"] == f"{tmp_path}/data"
    assert "- --wal-dir=/var/lib/etcd/log\n" in manifest.read_text()


def test_a_pod_is_not_started_where_it_would_create_a_cluster(manifest, tmp_path):
    held = tmp_path / "manifests.held" / "etcd.yaml"
    held.parent.mkdir()
    manifest.rename(held)
    with pytest.raises(QuorateError, match="would create an empty cluster"):
        start_etcd(read_static_pod(str(manifest)))
    assert not manifest.exists()
    edit(manifest, ETCD_INITIAL_CLUSTER_STATE="existing")
    start_etcd(read_static_pod(str(manifest)))
    assert manifest.exists()
    assert not held.parent.exists()


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
@pytest.mark.parametrize("etcd", ETCD.values(), ids=ETCD)
@pytest.mark.parametrize(("version", "kind"), [("v1beta3", dict), ("v1beta4", list)])
def test_extra_args_are_added_changed_and_removed(version, kind, etcd, style):
    text, wanted = style(configuration(version, etcd)), {}
    for flags in (
        {"a": "1"},
        {"b": "2", "c": "3"},
        {"a": "4"},
        {"b": None, "d": None},
        {"a": None, "c": None},
        {"e": "5"},
    ):
        text = etcd_local.with_extra_args(text, flags)
        wanted = {name: value for name, value in {**wanted, **flags}.items() if value}
        assert args_in(text) == etcd_local.extra_args(text) == wanted
        assert etcd_local.with_extra_args(text, flags) == text
    found = yaml.safe_load(text)
    assert isinstance(found["etcd"]["local"].pop("extraArgs"), kind)
    assert found["etcd"]["local"].get("dataDir") == etcd.get("etcd", {}).get("local", {}).get("dataDir")
    assert found["scheduler"] == {}


@pytest.mark.parametrize("text", TEXTS)
@pytest.mark.parametrize("version", ["v1beta3", "v1beta4"])
def test_a_value_stays_text_for_kubeadm(version, text):
    before = yaml.safe_dump(configuration(version, ETCD["no extraArgs"]))
    assert args_in(etcd_local.with_extra_args(before, {"cors": text})) == {"cors": text}


def test_a_flag_that_the_list_has_twice_ends_with_one_value():
    twice = [{"name": "a", "value": "1"}, {"name": "b", "value": "2"}, {"name": "a", "value": "3"}]
    before = yaml.safe_dump(configuration("v1beta4", {"etcd": {"local": {"extraArgs": twice}}}))
    after = yaml.safe_load(etcd_local.with_extra_args(before, {"a": "4"}))
    assert after["etcd"]["local"]["extraArgs"] == [twice[1], {"name": "a", "value": "4"}]


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
@pytest.mark.parametrize("etcd", ETCD.values(), ids=ETCD)
def test_local_gives_way_to_external(etcd, style):
    urls, files = ["https://[2001:db8::1]:2379", "https://192.0.2.2:2379"], TlsFiles("/ca", "/crt", "/key")
    text = etcd_local.as_external(style(configuration("v1beta4", etcd)), urls, files)
    external = {"endpoints": urls, "caFile": "/ca", "certFile": "/crt", "keyFile": "/key"}
    assert yaml.safe_load(text) == configuration("v1beta4", {"etcd": {"external": external}})
    assert etcd_local.as_external(text, urls, files) == etcd_local.with_extra_args(text, {"a": "1"}) == text
