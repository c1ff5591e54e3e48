"""The files without which a control plane cannot use Kubernetes' data, and which of them a backup lacks."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

# Their folder in a backup. Below each of its two subfolders, a file has the path that it had on its host.
FOLDER = "control-plane"
# What every control plane needs, and the certificates that kubeadm issues anew for each node.
SHARED = f"{FOLDER}/shared"
NODE = f"{FOLDER}/node"
_KMS = "kms:"
_FLAG = "--encryption-provider-config"


@dataclass(frozen=True)
class DataNeeds:
    """What a snapshot's values show. Old revisions and free pages count too."""

    is_kubernetes: bool = False
    # The keys with which values are encrypted, each as PROVIDER:NAME.
    encrypted_with: tuple[str, ...] = ()


@dataclass(frozen=True)
class ControlPlaneFiles:
    """What a backup says of the files that it holds."""

    # The host name of the API server from which they were read, and when that was.
    host: str
    read: int
    # Their paths on that host. Either is empty where the API server had none.
    encryption_config: str = ""
    signing_key: str = ""
    # The keys in the encryption configuration, and those that had been retired when it was read.
    known_keys: tuple[str, ...] = ()


def what_is_lacking(needs: DataNeeds, files: ControlPlaneFiles | None) -> list[str]:
    """Sentences on what a control plane needs for this data, and would not find in the backup."""
    sentences = []
    if needs.is_kubernetes and not (files and files.signing_key):
        sentences.append(
            "The backup holds Kubernetes' data, and lacks the control plane's CAs and its service account key (with "
            "kubeadm, /etc/kubernetes/pki). After a total loss, no old kubeconfig or token would work."
        )
    if needs.encrypted_with and not (files and files.encryption_config):
        sentences.append(
            f"The backup has values that are encrypted with {_keys(needs.encrypted_with)}, and lacks the file of the "
            f"API server's {_FLAG}. Without that file, they cannot be read."
        )
    elif files and unknown_keys(needs, files):
        sentences.append(
            f"The backup's copy of {files.encryption_config} is out of date: it lacks "
            f"{_keys(unknown_keys(needs, files))}, with which values have been encrypted since it was read."
        )
    return sentences


def kept_elsewhere(needs: DataNeeds) -> list[str]:
    """A sentence on the keys that no backup can hold, if the data has any."""
    providers = [key[len(_KMS) :] for key in needs.encrypted_with if key.startswith(_KMS)]
    if not providers:
        return []
    return [
        f"Values are encrypted through the KMS provider {', '.join(providers)}, which keeps its key elsewhere. No "
        "backup holds that key, so make sure that the key and its plugin outlive the cluster."
    ]


def unknown_keys(needs: DataNeeds, files: ControlPlaneFiles) -> list[str]:
    return [key for key in needs.encrypted_with if key not in files.known_keys]


def _keys(keys: Sequence[str]) -> str:
    return f"the {'key' if len(keys) == 1 else 'keys'} {', '.join(keys)}"
