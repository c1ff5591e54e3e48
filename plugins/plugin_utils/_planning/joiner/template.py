"""The settings that a joiner starts from: the members', or those of a new cluster."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ....module_utils._base.urls import split_list, valid_urls
from ....module_utils._model.members.cluster import Member
from ....module_utils._model.settings.compaction import compaction_for
from ....module_utils._model.settings.own_settings import is_own
from ....module_utils._model.settings.tls_files import CA_KEYS, TLS_FILE_KEYS
from ....module_utils._model.setup import with_variables_in_force
from ..._analysis.hosts.identity import CLIENT_URLS, PEER_URLS
from ..._analysis.hosts.shared_settings import SharedSetting, host_identifiers, shared_settings
from ..._analysis.hosts.world import Host
from ..._analysis.inputs.options import Options
from ..._analysis.tls.peer_names import ALLOWED_HOSTNAME, PEER_NAME, can_limit_peers, manages_peer_names
from .former import FormerMember

_NEW_CLUSTER_URLS = {
    PEER_URLS: "{0}://member:2380",
    "ETCD_LISTEN_PEER_URLS": "{0}://member:2380",
    CLIENT_URLS: "{0}://member:2379",
    "ETCD_LISTEN_CLIENT_URLS": "{0}://member:2379,{0}://127.0.0.1:2379",
}


@dataclass(frozen=True)
class Template:
    """The settings that a joiner copies."""

    settings: Mapping[str, str]
    config_file: str = ""
    version: str = ""
    # The model's name, inventory name, host name and address, which its paths may hold.
    words: tuple[str, ...] = ()
    # The trusted CAs, by the setting that names their file.
    bundles: Mapping[str, str] = field(default_factory=dict)
    # The hosts that it is taken from, the model first, and the settings on which they disagree.
    hosts: tuple[Host, ...] = ()
    disputed: tuple[SharedSetting, ...] = ()
    # The part of etcd_settings that the model is still waiting for. A joiner gets it later, with the others.
    untried: Mapping[str, str | None] = field(default_factory=dict)
    # In a restore, the hosts that had a member before. Each keeps its name.
    returning: tuple[str, ...] = ()
    # By the host's name, what a host that joins again keeps of its former member.
    former: Mapping[str, FormerMember] = field(default_factory=dict)

    @property
    def model_names(self) -> tuple[str, ...]:
        """The model's name, inventory name and host name."""
        return self.words[:3]

    @property
    def model_address(self) -> str:
        """Empty where there is no model."""
        return self.words[-1] if self.words else ""


def tls_layout(options: Options) -> dict[str, str]:
    """Where a new cluster keeps its certificates."""
    folder = options.tls_dir or f"/etc/{options.service or 'etcd'}/pki"
    layout = {}
    for side, stem in (("", "server"), ("PEER_", "peer")):
        layout[f"ETCD_{side}CERT_FILE"] = f"{folder}/{stem}.crt"
        layout[f"ETCD_{side}KEY_FILE"] = f"{folder}/{stem}.key"
        layout[f"ETCD_{side}TRUSTED_CA_FILE"] = f"{folder}/ca.crt"
        layout[f"ETCD_{side}CLIENT_CERT_AUTH"] = "true"
    return {**layout, **{key: value for key, value in options.settings.items() if key in TLS_FILE_KEYS and value}}


def fresh_template(founder: Host, token: str, version: str) -> Template:
    """A new cluster's settings. The corruption checks are added on each host, as their form depends on its etcd."""
    options = founder.options
    is_secure = options.tls != "disabled"
    settings = {key: form.format("https" if is_secure else "http") for key, form in _NEW_CLUSTER_URLS.items()}
    settings.update(compaction_for({**founder.node.setup.settings, **options.settings}))
    if is_secure:
        settings.update(tls_layout(options))
        if manages_peer_names(founder) and can_limit_peers(founder, version):
            settings[ALLOWED_HOSTNAME] = founder.node.setup.settings.get(ALLOWED_HOSTNAME, PEER_NAME)
    settings["ETCD_INITIAL_CLUSTER_TOKEN"] = options.settings.get("ETCD_INITIAL_CLUSTER_TOKEN") or token
    return Template(settings, version=version)


def template_of(host: Host, member: Member | None, version: str, others: Sequence[Host] = ()) -> Template:
    """A member's own settings are the model's, and the rest are those of the majority."""
    node = host.node
    shared = shared_settings((host, *others))
    settings = {
        **{key: form.format("http") for key, form in _NEW_CLUSTER_URLS.items()},
        **{key: value for key, value in with_variables_in_force(node.setup).items() if is_own(key)},
        **{setting.key: setting.value for setting in shared if setting.value},
    }
    if member:
        settings[PEER_URLS] = ",".join(member.peer_urls)
    if node.data.exists:
        settings["ETCD_DATA_DIR"] = node.data.path
    address = next((url.host for url in valid_urls(split_list(settings[PEER_URLS]))), "")
    name, inventory_name, hostname, dummy = host_identifiers(host)
    return Template(
        settings,
        config_file="" if node.setup.config_is_yaml else node.setup.config_file,
        version=version,
        words=(name, inventory_name, hostname, address),
        bundles={key: node.certificates.pems.get(settings[key], "") for key in CA_KEYS if settings.get(key)},
        hosts=(host, *others),
        disputed=tuple(setting for setting in shared if setting.disputed),
    )


def without_kubeadms_paths(template: Template, options: Options) -> Template:
    """An external host has no /etc/kubernetes, and gets the folders of a new cluster."""
    files = {key: path for key, path in tls_layout(options).items() if key in TLS_FILE_KEYS}
    settings = {key: files.get(key, value) for key, value in template.settings.items() if key != "ETCD_DATA_DIR"}
    return replace(template, settings=settings)
