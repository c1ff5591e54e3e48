"""kubeadm's configuration follows the API server."""

import json

import pytest
import yaml
from ansible_collections.quorate.etcd.plugins.module_utils._apiserver.kubeadm.kubeadm import KubeadmEndpoints, edited
from ansible_collections.quorate.etcd.plugins.module_utils._apiserver.update import update
from ansible_collections.quorate.etcd.plugins.module_utils._model.settings.tls_files import TlsFiles

A, B, C = (f"https://192.0.2.{number}:2379" for number in (1, 2, 3))
HEAD = "kind: InitConfiguration\nbootstrapTokens: [{token: hunter2}]\n---\nkind: ClusterConfiguration\n"
EXTERNAL = HEAD + "etcd:\n  external:\n    endpoints:"
SHAPES = {
    "block": lambda urls: EXTERNAL + "".join(f"\n    - {url}" for url in urls) + "\n    caFile: /ca\n",
    "quoted, last": lambda urls: EXTERNAL + "".join(f'\n      - "{url}"' for url in urls),
    "crlf": lambda urls: SHAPES["block"](urls).replace("\n", "\r\n"),
    "flow": lambda urls: f"{EXTERNAL} {json.dumps(urls)}  # ours\n",
    "json": lambda urls: json.dumps(
        {"kind": "ClusterConfiguration", "etcd": {"external": {"endpoints": urls}}}, indent=1
    ),
}


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize(
    ("wanted", "written"), [((B, A), [A, B]), ((A, B, C), [A, B, C]), ((A,), [A]), ((B,), [B]), ((B, C), [C, B])]
)
def test_only_the_items_change(shape, wanted, written):
    assert edited(shape([A, B]), "file", KubeadmEndpoints(wanted)) == shape(written)


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_certificates_are_set(shape):
    *_, config = yaml.safe_load_all(edited(shape([A]), "file", KubeadmEndpoints(tls=TlsFiles("/a", "/b", "/c"))))
    assert config["etcd"]["external"] == {"endpoints": [A], "caFile": "/a", "certFile": "/b", "keyFile": "/c"}


@pytest.mark.parametrize("arg", ["etcd-servers-overrides: {}", "- name: etcd-servers-overrides\n      value: {}"])
def test_overrides_among_the_extra_arguments_follow(arg):
    text = SHAPES["block"]([A]) + "apiServer:\n  extraArgs:\n    " + arg
    copy = KubeadmEndpoints(overrides=(("/events", (B, C)),))
    assert edited(text.replace("{}", f"/events#{B}"), "file", copy) == text.replace("{}", f"/events#{B};{C}")


def test_a_stacked_etcd_is_left_alone():
    text = HEAD + "etcd:\n  local:\n    dataDir: /var/lib/etcd\n"
    assert edited(text, "file", KubeadmEndpoints((A,), tls=TlsFiles("/a"))) == text


def test_the_named_file_is_updated_and_its_token_not_shown(tmp_path):
    (tmp_path / "args").write_text(f"--etcd-servers={A},{B}\n")
    (tmp_path / "kubeadm").write_text(SHAPES["block"]([A]))
    options = {"path": str(tmp_path / "args"), "kubeadm_config": str(tmp_path / "kubeadm"), "rollout": False}
    outcome = update(endpoints=[A, B], **options)
    assert (tmp_path / "kubeadm").read_text() == SHAPES["block"]([A, B])
    assert B in outcome.diffs[0].after and "hunter2" not in repr(outcome)
    assert not update(endpoints=[A, B], **options).changed


@pytest.mark.parametrize(
    ("listed", "written"),
    [
        ([A, B], [A, C]),
        (["http://192.0.2.1:2381", "http://192.0.2.2:2381"], ["http://192.0.2.1:2381", "http://192.0.2.3:2381"]),
        (["https://balancer.example:2381"], ["https://balancer.example:2381"]),
    ],
)
def test_the_http_endpoints_follow_at_their_own_port(listed, written):
    def text(endpoints, for_http):
        return SHAPES["block"](endpoints) + "    httpEndpoints:" + "".join(f"\n    - {url}" for url in for_http)

    assert edited(text([A, B], listed), "file", KubeadmEndpoints((A, C))) == text([A, C], written)
    assert edited(text([A, C], listed), "file", KubeadmEndpoints((A, C))) == text([A, C], written)
