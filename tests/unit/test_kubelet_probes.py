"""kubelet's probes in a stacked member's manifest follow its metrics listener."""

import json

import pytest
import yaml
from ansible_collections.quorate.etcd.plugins.module_utils._member.config.manifest_edit import manifest_edits
from ansible_collections.quorate.etcd.plugins.module_utils._member.config.static_pod import read_static_pod

USUAL = "http://127.0.0.1:2381"
STYLES = {"block": yaml.safe_dump, "json": json.dumps}


def pod(listeners=USUAL, host="127.0.0.1", port=2381, named=False):
    container = {"name": "etcd", "command": ["etcd", f"--listen-metrics-urls={listeners}", "--name=unit-test"]}
    for probe in ("livenessProbe", "readinessProbe", "startupProbe"):
        request = {"host": host, "path": "/livez", "port": "probe-port" if named else port, "scheme": "HTTP"}
        container[probe] = {"httpGet": request}
    if named:
        container["ports"] = [{"containerPort": port, "name": "probe-port"}]
    return {"kind": "Pod", "metadata": {"name": "etcd"}, "spec": {"containers": [container]}}


def listen(path, urls):
    for edit in manifest_edits(str(path), {"ETCD_LISTEN_METRICS_URLS": urls}):
        edit.apply()


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize(
    ("urls", "host", "port"),
    [
        ("http://127.0.0.1:2391", "127.0.0.1", 2391),
        ("http://192.0.2.1:2381", "192.0.2.1", 2381),
        ("http://[2001:db8::1]:9379,http://192.0.2.1:9379", "2001:db8::1", 9379),
        ("http://0.0.0.0:2391", "127.0.0.1", 2391),
        ("http://0.0.0.0:2381", "127.0.0.1", 2381),
        (f"http://192.0.2.1:9379,{USUAL}", "127.0.0.1", 2381),
    ],
)
def test_the_probes_follow_and_come_back(tmp_path, style, named, urls, host, port):
    path = tmp_path / "etcd.yaml"
    path.write_text(style(pod(named=named)))
    listen(path, urls)
    assert yaml.safe_load(path.read_text()) == pod(urls, host, port, named)
    assert read_static_pod(str(path)).problems == ()
    listen(path, USUAL)
    assert yaml.safe_load(path.read_text()) == pod(named=named)


@pytest.mark.parametrize(
    ("listeners", "host", "codes"),
    [
        ("http://127.0.0.1:2391", "127.0.0.1", ["cannot-start"]),
        ("http://192.0.2.1:2381", "127.0.0.1", ["cannot-start"]),
        (USUAL, "", ["cannot-start"]),
        (USUAL, "localhost", []),
        ("http://0.0.0.0:2381", "0.0.0.0", []),
        ("http://192.0.2.1:2381", "", []),
        ("http://$(POD_IP):2381", "", []),
    ],
)
def test_a_probe_that_nothing_answers_is_a_problem(tmp_path, listeners, host, codes):
    path = tmp_path / "etcd.yaml"
    path.write_text(yaml.safe_dump(pod(listeners, host)))
    assert [problem.code for problem in read_static_pod(str(path)).problems] == codes
