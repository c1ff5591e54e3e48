"""A deleted namespace, under a real API server and controller manager, with encryption at rest and a stacked member."""

import json
import time

import pytest
from lab import control_plane, etcd, wait_until
from support import encryption
from support.securing import ROOT_LOGIN, SECURED
from support.stacked import assert_whole, pid_of, witnessed
from support.undeleting import compact_all, listing

pytestmark = pytest.mark.slow
FOUR = ("deployment/web", "configmap/settings", "secret/late", "widget/w")
SCHEMA = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
DEFINITION = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "widgets.lab.test"},
    "spec": {
        "group": "lab.test",
        "scope": "Namespaced",
        "names": {"plural": "widgets", "singular": "widget", "kind": "Widget"},
        "versions": [{"name": "v1", "served": True, "storage": True, "schema": SCHEMA}],
    },
}
WIDGET = {"apiVersion": "lab.test/v1", "kind": "Widget", "metadata": {"name": "w", "namespace": "shop"}}


def with_a_shop(lab):
    """The Secret is made after the backup."""
    (host,) = lab.hosts("cp1")
    key = encryption.new_key("first")
    host.write(encryption.CONFIG, encryption.configuration(key), mode=0o600)
    (server,) = control_plane.cluster([host], api_server=encryption.API_SERVER)
    server.create_configmap("precious")
    server.apply(json.dumps(DEFINITION))
    server.kubectl("wait", "--for=condition=Established", "crd/widgets.lab.test")
    server.kubectl("create", "namespace", "shop")
    in_shop(server, "create", "deployment", "web", "--image=images.lab.test/none")
    in_shop(server, "create", "configmap", "settings")
    in_shop(server, "create", "configmap", "long-gone")
    in_shop(server, "delete", "configmap", "long-gone")
    server.apply(json.dumps(WIDGET))
    lab.playbook("backup")
    in_shop(server, "create", "secret", "generic", "late", "--from-literal=word=swordfish")
    wait_until(lambda: in_shop(server, "get", "pods", "--output=name"), "the controllers to make a pod", 120)
    return server, key


def in_shop(server, *words):
    return server.kubectl("--namespace=shop", *words).stdout


def uids(server):
    return in_shop(server, "get", "namespace/shop", *FOUR, "--output=jsonpath={.items[*].metadata.uid}").split()


def test_a_namespace_comes_back_after_a_compaction_and_stays(lab):
    server, _ = with_a_shop(lab)
    host = server.host
    before = uids(server)
    server.kubectl("delete", "namespace", "shop", "--timeout=180s")
    compact_all(host)
    server.create_configmap("made-later")
    later = server.kubectl("get", "configmap", "made-later", "--namespace=kube-system", "--output=json").stdout
    pids = [pid_of(host, program) for program in ("etcd", "kube-apiserver", "kube-controller-manager")]

    with witnessed(lab, [host], pause=1):
        said, confirming, _ = listing(lab, etcd_undelete_namespace="shop")
        assert "/registry/secrets/shop/late" in said and "had an owner" in said and "swordfish" not in said
        confirming.run(lab)
    assert uids(server) == before and len(before) == 5
    assert confirming.run(lab).changed == 0
    time.sleep(60)
    assert uids(server) == before
    assert in_shop(server, "get", "secret/late", "--output=jsonpath={.data.word}") == "c3dvcmRmaXNo"
    assert in_shop(server, "get", "pods", "--output=name") and "long-gone" not in in_shop(server, "get", "configmaps")
    assert server.kubectl("get", "configmap", "made-later", "--namespace=kube-system", "--output=json").stdout == later
    assert pids == [pid_of(host, program) for program in ("etcd", "kube-apiserver", "kube-controller-manager")]


def test_with_authentication_an_unreadable_secret_is_taken_out_and_a_restore_reaches_the_revision(lab):
    server, old_key = with_a_shop(lab)
    host = server.host
    cluster_id = etcd.status(host).cluster_id
    before = uids(server)
    lab.playbook("access", vars=SECURED)
    server.kubectl("delete", "namespace", "shop", "--timeout=180s")
    # An API server does not get ready while it has a Secret that it cannot decrypt.
    server.kubectl("delete", "secrets", "--all", "--all-namespaces")
    new_key = encryption.new_key("second")
    encryption.use_keys(server, new_key)
    _, confirming, revision = listing(lab, etcd_undelete_namespace="shop", **ROOT_LOGIN)
    variables = {**confirming.variables, **ROOT_LOGIN}

    run = lab.playbook("undelete", vars=variables, check=False)
    assert run.rc != 0 and "/registry/secrets/shop/late was taken out again" in run.output, run.output
    assert "late" not in in_shop(server, "get", "secrets") and in_shop(server, "get", "widget/w")
    encryption.use_keys(server, new_key, old_key)
    lab.playbook("undelete", vars=variables)
    assert uids(server) == before

    server.create_configmap("too-new")
    rolling = {"etcd_restore_backup": "latest", "etcd_restore_revision": revision, "etcd_restore_confirm": cluster_id}
    lab.playbook("restore", vars={**rolling, **ROOT_LOGIN})
    assert_whole([server])
    assert uids(server) == before and server.get_configmap("too-new") is None
