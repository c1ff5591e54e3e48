"""The configuration of a host that is to become a member: its own where it has one, else after a live member's."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ...module_utils._base.urls import Url, is_ip, split_list, valid_urls
from ...module_utils._model.cluster import NAME_PATTERN, Member
from ...module_utils._model.services import VENDOR_FOLDERS
from ...module_utils._model.setup import in_force
from ...module_utils._model.tls_files import CA_KEYS, TLS_FILE_KEYS
from .._analysis.identity import PEER_URLS, address_of, answers_to, configured_urls, desired_name
from .._analysis.options import Options
from .._analysis.world import Host, Refusal

CLIENT_URLS = "ETCD_ADVERTISE_CLIENT_URLS"
URL_KEYS = (PEER_URLS, "ETCD_LISTEN_PEER_URLS", CLIENT_URLS, "ETCD_LISTEN_CLIENT_URLS")
_CLUSTER_WIDE = re.compile(
    r"ETCD_(HEARTBEAT_INTERVAL|ELECTION_TIMEOUT|INITIAL_CLUSTER_TOKEN|QUOTA_BACKEND_BYTES|SNAPSHOT_COUNT|PRE_VOTE"
    r"|AUTO_COMPACTION_\w+|MAX_REQUEST_BYTES|MAX_TXN_OPS|ENABLE_V2|STRICT_RECONFIG_CHECK|CIPHER_SUITES|TLS_M\w+_VERSION"
    r"|(PEER_)?CLIENT_CERT_AUTH|PEER_AUTO_TLS|PEER_CERT_ALLOWED_CN)"
)
# With any of these a joiner would go its own way.
_UNWANTED = ("ETCD_FORCE_NEW_CLUSTER", "ETCD_DISCOVERY", "ETCD_DISCOVERY_SRV")
# etcd_settings has its say in these only where no variable and no live member has one.
_SETTLED = ("ETCD_NAME", "ETCD_DATA_DIR", "ETCD_INITIAL_CLUSTER_TOKEN")
_NEW_CLUSTER_URLS = {
    PEER_URLS: "{0}://member:2380",
    "ETCD_LISTEN_PEER_URLS": "{0}://member:2380",
    CLIENT_URLS: "{0}://member:2379",
    "ETCD_LISTEN_CLIENT_URLS": "{0}://member:2379,{0}://127.0.0.1:2379",
}


@dataclass(frozen=True)
class Template:
    """The settings that a newcomer copies."""

    settings: Mapping[str, str]
    config_file: str = ""
    version: str = ""
    # The model's name, inventory name, host name and address, which its paths may hold.
    words: tuple[str, ...] = ()
    # The trusted CAs, by the setting that names their file.
    bundles: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Newcomer:
    host: Host
    settings: dict[str, str | None]
    # For a unit that has to be written.
    config_file: str

    @property
    def name(self) -> str:
        return str(self.settings["ETCD_NAME"])

    @property
    def values(self) -> dict[str, str]:
        return {key: value for key, value in self.settings.items() if value is not None}

    def urls(self, *keys: str) -> tuple[str, ...]:
        return tuple(url for key in keys for url in split_list(self.settings[key] or ""))

    def as_member(self, member_id: str, version: str) -> Member:
        return Member(member_id, self.name, self.urls(PEER_URLS), self.urls(CLIENT_URLS), version=version)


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


def fresh_template(options: Options, token: str) -> Template:
    secure = options.tls != "disabled"
    urls = {key: form.format("https" if secure else "http") for key, form in _NEW_CLUSTER_URLS.items()}
    token = options.settings.get("ETCD_INITIAL_CLUSTER_TOKEN") or token
    return Template({**urls, **(tls_layout(options) if secure else {}), "ETCD_INITIAL_CLUSTER_TOKEN": token})


def template_of(host: Host, member: Member | None, version: str) -> Template:
    node = host.node
    settings = {**{key: form.format("http") for key, form in _NEW_CLUSTER_URLS.items()}, **in_force(node.setup)}
    if member:
        settings[PEER_URLS] = ",".join(member.peer_urls)
    if node.data.exists:
        settings["ETCD_DATA_DIR"] = node.data.path
    address = next((url.host for url in valid_urls(split_list(settings[PEER_URLS]))), "")
    return Template(
        settings,
        "" if node.setup.config_is_yaml else node.setup.config_file,
        version,
        (settings.get("ETCD_NAME", ""), host.name, node.network.hostname, address),
        {key: node.certificates.pems.get(settings[key], "") for key in CA_KEYS if settings.get(key)},
    )


def newcomer(host: Host, template: Template, registered: Member | None = None) -> Newcomer:
    options, setup = host.options, host.node.setup
    prepared = is_prepared(host, template, registered)
    own = setup.settings if prepared else {}
    registered_urls = valid_urls(registered.peer_urls) if registered else ()
    address = next((url.host for url in registered_urls or (configured_urls(host, PEER_URLS) if prepared else ())), "")
    address = address or address_of(host)
    if not address:
        raise Refusal(f"{host.name}: This host has no default route and does not own ansible_host. Set etcd_address.")
    name = desired_name(host) or (_own_choice(host, "ETCD_NAME") if prepared else "") or host.name
    if not re.fullmatch(NAME_PATTERN, name):
        raise Refusal(
            f"{host.name}: {name!r} cannot be a member's name. Set etcd_name to one with no blank, `,` or `=`."
        )
    words = dict(zip(reversed(template.words), (address, host.node.network.hostname, host.name, name)))

    settings: dict[str, str | None] = {key: None for key in setup.settings if key in _UNWANTED}
    settings["ETCD_NAME"] = name
    data_dir = options.data_dir or options.settings.get("ETCD_DATA_DIR") or _own_data_dir(host)
    data_dir = data_dir or _renamed(template.settings.get("ETCD_DATA_DIR", ""), words)
    if data_dir:
        settings["ETCD_DATA_DIR"] = data_dir
    for key in URL_KEYS:
        usable = key in own and _serves_others(own[key], template.settings[key])
        settings[key] = own[key] if usable else _mirrored(host, key, template.settings[key], address)
    settings.update(inherited(template.settings))
    for key in TLS_FILE_KEYS:
        if template.settings.get(key):
            settings[key] = own.get(key) or _renamed(template.settings[key], words)
        elif setup.settings.get(key):
            settings[key] = None
    settings.update({key: value for key, value in options.settings.items() if key not in _SETTLED})
    if registered:
        settings[PEER_URLS] = ",".join(registered.peer_urls)
    settings["ETCD_INITIAL_CLUSTER_STATE"] = "existing"
    config_file = options.config_file or template.config_file or f"/etc/default/{setup.service}"
    return Newcomer(host, settings, config_file)


def inherited(settings: Mapping[str, str]) -> dict[str, str]:
    """The settings on which the members of a cluster should agree."""
    return {key: value for key, value in settings.items() if _CLUSTER_WIDE.fullmatch(key)}


def is_prepared(host: Host, template: Template | None = None, registered: Member | None = None) -> bool:
    """Whether somebody has configured this very host as a member, in a way that fits. A copied file is not that."""
    peers, options = configured_urls(host, PEER_URLS), host.options
    schemes = {url.scheme for url in valid_urls(split_list(template.settings[PEER_URLS]))} if template else set()
    clients = configured_urls(host, CLIENT_URLS)
    return (
        bool(peers)
        and all(answers_to(host, url.host) and url.scheme in (schemes or {url.scheme}) for url in peers)
        and all(options.address in ("", url.host) and options.peer_port in (0, url.port) for url in peers)
        and all(options.client_port in (0, url.port) for url in clients)
        and (not registered or set(peers) == set(valid_urls(registered.peer_urls)))
    )


def _own_choice(host: Host, key: str) -> str:
    """A value that the operator wrote, unlike a package's default."""
    setup = host.node.setup
    chosen = key in setup.origins and not setup.origins[key].path.startswith(VENDOR_FOLDERS)
    return setup.settings.get(key, "") if chosen and setup.settings.get(key) != "default" else ""


def _own_data_dir(host: Host) -> str:
    data = host.node.data
    return _own_choice(host, "ETCD_DATA_DIR") or (data.path if data.exists and not data.disposable else "")


def _serves_others(own: str, model: str) -> bool:
    texts = split_list(own)
    urls, schemes = valid_urls(texts), {url.scheme for url in valid_urls(split_list(model))}
    return len(urls) == len(texts) and any(not url.is_loopback and url.scheme in schemes for url in urls)


def _mirrored(host: Host, key: str, model: str, address: str) -> str:
    """The model's URLs with this host's address. etcd listens on addresses only, never on a name."""
    listens = "LISTEN" in key
    port = host.options.peer_port if "PEER" in key else host.options.client_port
    bound = host.node.network.own_address(address) or ("::" if is_ip(address) and ":" in address else "0.0.0.0")
    models = valid_urls(split_list(model))
    urls = [
        url if listens and (url.is_wildcard or url.is_loopback) else replace(url, host=bound if listens else address)
        for url in models
    ]
    if listens and all(url.is_loopback for url in urls):
        urls = [replace(url, host=bound) for url in urls[:1]] + (urls if "CLIENT" in key else [])
    urls = [Url(url.scheme, url.host, port or url.port) for url in urls]
    wild = {url.port for url in urls if url.is_wildcard}
    return ",".join(dict.fromkeys(str(url) for url in urls if url.is_wildcard or url.port not in wild))


def _renamed(path: str, words: Mapping[str, str]) -> str:
    """A path such as /etc/ssl/member-node1.pem, for the newcomer. Folders that are named for etcd itself stay."""
    personal = sorted((word for word in words if word and word not in ("etcd", "default")), key=len, reverse=True)
    if not personal:
        return path
    folder, slash, last = path.rpartition("/")
    pattern = "|".join(rf"(?<![A-Za-z0-9]){re.escape(word)}(?![A-Za-z0-9])" for word in personal)
    return folder + slash + re.sub(pattern, lambda found: words[found.group()], last)
