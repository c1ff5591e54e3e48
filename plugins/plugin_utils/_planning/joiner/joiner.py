"""The configuration of a host that is to become a member: its own where it has one, else the members'."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ....module_utils._base.masking import MASK
from ....module_utils._base.urls import Url, schemes_of, split_list, valid_urls
from ....module_utils._model.members.cluster import NAME_PATTERN, Member
from ....module_utils._model.services import VENDOR_FOLDERS
from ....module_utils._model.settings.own_settings import is_own
from ....module_utils._model.settings.setting_checks import DISCOVERY_KEYS
from ....module_utils._model.settings.setting_keys import FORCE_NEW_CLUSTER, UNSUPPORTED_ARCH, is_option
from ....module_utils._model.settings.tls_files import TLS_FILE_KEYS
from ....module_utils._model.setup import in_force, with_variables_in_force
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.hosts.abilities import abilities_of
from ..._analysis.hosts.identity import CLIENT_URLS, PEER_URLS, address_of, answers_to, configured_urls, desired_name
from ..._analysis.hosts.shared_settings import is_personal, personalized, renamed
from ..._analysis.hosts.world import Host
from .former import FormerMember, with_former_urls
from .template import Template, without_kubeadms_paths
from .urls import EXTRA_LISTENERS, mirrored

URL_KEYS = (PEER_URLS, "ETCD_LISTEN_PEER_URLS", CLIENT_URLS, "ETCD_LISTEN_CLIENT_URLS")
# With any of these, a joiner would create or discover another cluster.
_UNWANTED = (FORCE_NEW_CLUSTER, *DISCOVERY_KEYS)
# etcd_settings decides these only if no variable and no live member does.
_SETTLED = ("ETCD_NAME", "ETCD_DATA_DIR", "ETCD_INITIAL_CLUSTER_TOKEN")


@dataclass(frozen=True)
class Joiner:
    host: Host
    settings: dict[str, str | None]
    # For a unit that has to be written.
    config_file: str
    # What the members have, and it cannot be given. Each is a phrase that names one thing.
    lacks: tuple[str, ...] = ()
    # No member is its model, so it gets the defaults of a new cluster.
    has_no_model: bool = False

    @property
    def name(self) -> str:
        return str(self.settings["ETCD_NAME"])

    @property
    def values(self) -> dict[str, str]:
        return {key: value for key, value in self.settings.items() if value is not None}

    def urls(self, *keys: str) -> tuple[str, ...]:
        return tuple(url for key in keys for url in split_list(self.settings.get(key) or ""))

    def as_member(self, member_id: str, version: str) -> Member:
        return Member(member_id, self.name, self.urls(PEER_URLS), self.urls(CLIENT_URLS), version=version)


def joiner_on(host: Host, template: Template, registered: Member | None = None) -> Joiner:
    """`registered` is the host's entry in the member list, if it has been added already and has not started."""
    options = host.options
    setup = host.node.setup
    if abilities_of(host).has_kubeadms_settings:
        return _in_place(host)
    if template.hosts and abilities_of(template.hosts[0]).has_kubeadms_settings:
        template = without_kubeadms_paths(template, options)
    prepared = is_prepared(host, template, registered)
    own = {**setup.variables, **setup.settings} if prepared else {}
    former = template.former.get(host.name, FormerMember())
    address = _address(host, prepared, registered, former)
    name = _name(host, template, prepared, former)
    words = (name, host.name, host.node.network.hostname, address)
    settings: dict[str, str | None] = {key: None for key in setup.settings if key in _UNWANTED}
    settings["ETCD_NAME"] = name
    data_dir = options.data_dir or options.settings.get("ETCD_DATA_DIR") or _own_data_dir(host)
    data_dir = data_dir or _renamed(template.settings.get("ETCD_DATA_DIR", ""), template, words)
    if data_dir:
        settings["ETCD_DATA_DIR"] = data_dir
    urls, lacking_urls = _urls(host, template, own, address)
    if not prepared:
        urls.update(_former_urls(urls, former))
    shared, lacking_settings = _shared(host, template, own, words)
    lacks = {**lacking_urls, **lacking_settings}
    settings.update({**urls, **shared})
    wal_dir = template.settings.get("ETCD_WAL_DIR")
    if wal_dir and "ETCD_WAL_DIR" not in own:
        # Data that is there already has its log where it is.
        if prepared and host.node.data.exists:
            lacks["ETCD_WAL_DIR"] = "ETCD_WAL_DIR"
        else:
            settings["ETCD_WAL_DIR"] = _renamed(wal_dir, template, words)
    settings.update(_tls_files(host, template, own, words))
    settings.update(_architecture(host, template))
    settings.update(_desired(host, template))
    if registered:
        settings[PEER_URLS] = ",".join(registered.peer_urls)
    settings["ETCD_INITIAL_CLUSTER_STATE"] = "existing"
    config_file = options.config_file or template.config_file or f"/etc/default/{setup.service}"
    lacking = tuple(text for key, text in lacks.items() if key not in options.settings)
    return Joiner(host, settings, config_file, lacking, has_no_model=not template.hosts)


def _tls_files(host: Host, template: Template, own: Mapping[str, str], words: Sequence[str]) -> dict[str, str | None]:
    """A path for each TLS file that the members have. A setting for one that they do not have is removed."""
    setup = host.node.setup
    files: dict[str, str | None] = {}
    for key in TLS_FILE_KEYS:
        if template.settings.get(key) and (is_option(key) or not setup.config_is_yaml):
            files[key] = own.get(key) or _renamed(template.settings[key], template, words)
        elif setup.settings.get(key):
            files[key] = None
    return files


def _architecture(host: Host, template: Template) -> dict[str, str]:
    """A host's own value stays. A member's does no harm on a host that needs none."""
    if host.node.setup.config_is_yaml:
        return {}
    for source in (host, *template.hosts):
        value = with_variables_in_force(source.node.setup).get(UNSUPPORTED_ARCH)
        if value:
            return {UNSUPPORTED_ARCH: value}
    return {}


def _in_place(host: Host) -> Joiner:
    """A stacked member keeps the manifest that kubeadm has written for it."""
    if host.node.lost_listeners:
        raise Refusal(
            f"{host.name}: {host.node.setup.static_pod} has etcd listen on {listed(host.node.lost_listeners)}, which "
            f"this host no longer has, so etcd would not start. {_to_correct_manifest(host)}",
            code=RefusalCode.HOST_NOT_READY,
        )
    own = host.node.setup.settings
    settings = {key: None if key in _UNWANTED else value for key, value in own.items() if MASK not in value}
    return Joiner(host, {"ETCD_NAME": "default", **settings, "ETCD_INITIAL_CLUSTER_STATE": "existing"}, "")


def _to_correct_manifest(host: Host) -> str:
    if host.node.data.member_id and host.node.failure != "damaged":
        return "Run quorate.etcd.readdress first, which may be all that is needed."
    return "Put the new address in its place in the files under /etc/kubernetes, and run again."


def _address(host: Host, prepared: bool, registered: Member | None, former: FormerMember) -> str:
    urls: Sequence[Url] = ()
    if registered:
        urls = valid_urls(registered.peer_urls)
    elif prepared:
        urls = configured_urls(host, PEER_URLS)
    elif former.peer_urls:
        # The listeners are made from this address, and the host itself may not resolve its DNS name to it.
        return former.addresses[former.peer_urls[0].host]
    address = next((url.host for url in urls), "") or address_of(host)
    if not address:
        raise Refusal(
            f"{host.name}: This host has no default route and does not own ansible_host. Set etcd_address.",
            code=RefusalCode.BAD_INPUT,
        )
    return address


def _name(host: Host, template: Template, prepared: bool, former: FormerMember) -> str:
    others = [other for other in template.hosts if other.name != host.name]
    taken = {in_force(other.node.setup).get("ETCD_NAME", "") for other in others}
    chosen = _own_choice(host, "ETCD_NAME") if prepared else ""
    if host.name in template.returning and host.node.setup.settings.get("ETCD_NAME", "default") != "default":
        chosen = host.node.setup.settings["ETCD_NAME"]
    if chosen in taken:
        # A file that was copied from a member may still have that member's name.
        chosen = ""
    chosen = chosen or former.name
    name = desired_name(host) or chosen or host.name
    if not re.fullmatch(NAME_PATTERN, name):
        raise Refusal(
            f"{host.name}: {name!r} cannot be a member's name. Set etcd_name to one with no blank, `,` or `=`.",
            code=RefusalCode.BAD_INPUT,
        )
    return name


def _urls(
    host: Host, template: Template, own: Mapping[str, str], address: str
) -> tuple[dict[str, str], dict[str, str]]:
    """The URL settings, and for each key a phrase for the model's URLs that the joiner does not get."""
    values = {}
    lacks = {}
    for key in (*URL_KEYS, *EXTRA_LISTENERS):
        if key not in template.settings:
            continue
        model = template.settings[key]
        values[key], lacking = mirrored(host, key, model, template.model_address, address)
        if key in own and (key in EXTRA_LISTENERS or _serves_others(own[key], model)):
            values[key] = own[key]
            lacking = list(split_list(model)[len(split_list(own[key])) :])
        if lacking:
            lacks[key] = f"a URL like {listed(lacking)} in {key}"
    return values, lacks


def _former_urls(urls: Mapping[str, str], former: FormerMember) -> dict[str, str]:
    """The URL settings that keep the DNS names by which peers, clients and SRV records know the member."""
    sides = (
        (PEER_URLS, "ETCD_LISTEN_PEER_URLS", former.peer_urls),
        (CLIENT_URLS, "ETCD_LISTEN_CLIENT_URLS", former.client_urls),
    )
    values = {}
    for advertising, listening, kept in sides:
        if kept:
            both = with_former_urls(urls[advertising], urls[listening], kept, former.addresses)
            values[advertising], values[listening] = both
    return values


def _shared(
    host: Host, template: Template, own: Mapping[str, str], words: Sequence[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The settings that the members share, and a phrase for each one that cannot be copied."""
    values = {}
    lacks = {}
    for key, value in template.settings.items():
        if is_own(key):
            continue
        keeps_own_value = own.get(key) and (is_personal(value) or MASK in value)
        if keeps_own_value:
            continue
        if MASK in value:
            lacks[key] = f"{key}, which holds a secret"
        elif host.node.setup.config_is_yaml and not is_option(key):
            lacks[key] = f"the variable {key}"
        else:
            values[key] = personalized(value, words)
    return values, lacks


def _desired(host: Host, template: Template) -> dict[str, str | None]:
    """The part of etcd_settings that the joiner starts with."""
    # A host that has no etcd yet will get the members' version, so they show which settings it will not know.
    judges = (host,) if host.node.software.binary else template.hosts
    left_out = {*_SETTLED, *(key for judge in judges for key in judge.node.unknown_settings)}
    untried = template.untried.items()
    return {
        key: value
        for key, value in host.options.settings.items()
        if key not in left_out and (key, value) not in untried
    }


def is_prepared(host: Host, template: Template | None = None, registered: Member | None = None) -> bool:
    """Whether somebody has configured this very host as a member, in a way that fits. A copied file is not that."""
    options = host.options
    peers = configured_urls(host, PEER_URLS)
    if not peers:
        return False
    schemes = schemes_of(split_list(template.settings[PEER_URLS])) if template else set()
    for url in peers:
        if not answers_to(host, url.host):
            return False
        if schemes and url.scheme not in schemes:
            return False
        if options.address not in ("", url.host) or options.peer_port not in (0, url.port):
            return False
    if any(options.client_port not in (0, url.port) for url in configured_urls(host, CLIENT_URLS)):
        return False
    return not registered or set(peers) == set(valid_urls(registered.peer_urls))


def _own_choice(host: Host, key: str) -> str:
    """A value that the operator wrote, unlike a package's default."""
    setup = host.node.setup
    chosen = key in setup.origins and not setup.origins[key].path.startswith(VENDOR_FOLDERS)
    return setup.settings.get(key, "") if chosen and setup.settings.get(key) != "default" else ""


def _own_data_dir(host: Host) -> str:
    data = host.node.data
    in_use = data.path if data.exists and not data.disposable else ""
    return _own_choice(host, "ETCD_DATA_DIR") or in_use


def _serves_others(own: str, model: str) -> bool:
    """Whether the host's own URLs are valid, and offer other hosts every scheme that the model's URLs offer them."""
    texts = split_list(own)
    urls = valid_urls(texts)
    if len(urls) != sum(not text.startswith("unix") for text in texts):
        return False
    model_schemes = schemes_of(split_list(model))
    # Where the model has no https, the joiner gets no certificate either.
    if not schemes_of(texts) <= {"http", *model_schemes}:
        return False
    served = {url.scheme for url in urls if not url.is_loopback}
    needed = {url.scheme for url in valid_urls(split_list(model)) if not url.is_loopback}
    return bool(served & model_schemes) and needed <= served


def _renamed(path: str, template: Template, words: Sequence[str]) -> str:
    """A path such as /etc/ssl/member-node1.pem, for the joiner. Its folders stay as they are."""
    if not template.words:
        return path
    folder, slash, last = path.rpartition("/")
    return folder + slash + renamed(last, template.words, words)
