"""An API server that encrypts its Secrets."""

import base64
import json
import secrets

from lab import wait_until

CONFIG = "/etc/kubernetes/encryption/config.yaml"
# For kubeadm's ClusterConfiguration. The pod knows the file under another name than the host.
API_SERVER = {
    "extraArgs": [{"name": "encryption-provider-config", "value": "/encryption/config.yaml"}],
    "extraVolumes": [{"name": "encryption", "hostPath": "/etc/kubernetes/encryption", "mountPath": "/encryption"}],
}


def new_key(name):
    return {"name": name, "secret": base64.b64encode(secrets.token_bytes(32)).decode()}


def configuration(*keys):
    """The first key encrypts."""
    resource = {"resources": ["secrets"], "providers": [{"aescbc": {"keys": list(keys)}}, {"identity": {}}]}
    kind = {"apiVersion": "apiserver.config.k8s.io/v1", "kind": "EncryptionConfiguration"}
    return json.dumps({**kind, "resources": [resource]})


def create_secret(server, name):
    server.kubectl("create", "secret", "generic", name, "--namespace=kube-system", f"--from-literal=word={name}")


def read_secret(server, name):
    found = server.kubectl("get", "secret", name, "--namespace=kube-system", "--output=jsonpath={.data.word}")
    return base64.b64decode(found.stdout).decode()


def use_keys(server, *keys):
    """The API server reads its configuration only when it starts."""
    pid = server.pid()
    server.host.write(CONFIG, configuration(*keys), mode=0o600)
    server.host.run(["kill", "-KILL", pid])
    wait_until(lambda: server.pid() not in (0, pid), "the API server to start again", 120)
    server.wait_ready()
