"""The settings of a restored cluster: those of the old members, as far as they are known and fit the variables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .....module_utils._base.urls import schemes_of, valid_urls
from .....module_utils._model.members.cluster import Member
from .....module_utils._model.record import Restore
from .....module_utils._model.settings.compaction import HOURLY
from .....module_utils._model.settings.listeners import listening_urls, open_plain_urls
from ...._analysis.core.refusal import Refusal, RefusalCode
from ...._analysis.core.wording import listed
from ...._analysis.hosts.identity import PEER_URLS, configured_urls
from ...._analysis.hosts.placement import Placement
from ...._analysis.hosts.world import Host, World
from ...joiner.joiner import URL_KEYS, Joiner, is_prepared, joiner_on
from ...joiner.software import can_run_on, coming_version, oldest_version
from ...joiner.template import Template, fresh_template, template_of
from .survivor import SURVIVOR


def founder_and_template(
    world: World, placement: Placement, restore: Restore, old_hosts: Sequence[str], removed: Sequence[str]
) -> tuple[Joiner, Template]:
    """`old_hosts` had a member of the cluster that is replaced. The `removed` hosts stay out of the restore."""
    host = next(host for host in world.seen if host.name == restore.founder)
    if _stays_on_loopback(world, host, old_hosts, removed):
        template = _template(world, placement, host, restore, [host.name], removed)
        founder = _on_loopback(joiner_on(host, template))
    else:
        template = _template(world, placement, host, restore, old_hosts, removed)
        founder = joiner_on(host, template)
    _require_no_new_plain_port(world, founder, old_hosts)
    return founder, template


def _template(
    world: World,
    placement: Placement,
    founder: Host,
    restore: Restore,
    old_hosts: Sequence[str],
    removed: Sequence[str],
) -> Template:
    """The old members' configuration where one is left and etcd_tls agrees with it, with the new token."""

    def rank(host: Host) -> tuple[bool, ...]:
        return host.name not in old_hosts, not is_prepared(host), host is not founder

    def is_model(host: Host) -> bool:
        if is_prepared(host):
            return True
        return host.name in old_hosts and not _would_drop_tls(world, host)

    hosts = (host for host in world.seen if host.name not in removed and host.node.setup.exists)
    models = sorted(filter(is_model, hosts), key=rank)
    replaced = placement.cluster.members if placement.cluster.id in restore.replaced_ids else ()
    template = _with_old_schemes(founder, (*replaced, *world.snapshot.members))
    if models:
        old = template_of(models[0], None, "", models[1:])
        had_tls = "https://" in old.settings[PEER_URLS]
        wants_tls = world.options.tls != "disabled"
        if world.options.tls == "auto" or had_tls == wants_tls:
            template = old
    settings = {**template.settings, "ETCD_INITIAL_CLUSTER_TOKEN": restore.token}
    version = founder.node.software.version if restore.source == SURVIVOR else _version(world, founder)
    return replace(template, settings=settings, version=version, returning=tuple(old_hosts))


def _version(world: World, founder: Host) -> str:
    """The version that the founder's etcd must fit. A founder with none gets the other hosts', if that can be used."""
    needed = world.snapshot.version
    present = oldest_version(world.seen)
    if not needed or not present:
        return needed or present
    if not coming_version(founder) and can_run_on(present, needed):
        return present
    return needed


def _with_old_schemes(founder: Host, members: Sequence[Member]) -> Template:
    """A new cluster's configuration, without TLS for the clients or the peers if the old cluster had none for them."""
    template = fresh_template(founder, "", coming_version(founder))
    clients = schemes_of(url for member in members for url in member.client_urls)
    peers = schemes_of(url for member in members for url in member.peer_urls) or clients
    if founder.options.tls != "auto":
        return template
    settings = {}
    for key, value in template.settings.items():
        schemes = peers if "PEER" in key else clients
        is_plain = schemes == {"http"}
        if not is_plain or key in ("ETCD_INITIAL_CLUSTER_TOKEN", *HOURLY):
            settings[key] = value
        elif key in URL_KEYS:
            settings[key] = value.replace("https://", "http://")
    return replace(template, settings=settings)


def _stays_on_loopback(world: World, host: Host, old_hosts: Sequence[str], removed: Sequence[str]) -> bool:
    """The only member of a cluster at localhost must not be opened to the network."""
    others = [other for other in world.hosts if other is not host and other.name not in removed]
    if others or host.options.address:
        return False
    if not host.node.setup.unit_file or not _is_on_loopback(host):
        return False
    if _would_drop_tls(world, host):
        return False
    urls = valid_urls(url for member in world.snapshot.members for url in member.peer_urls or member.client_urls)
    return host.name in old_hosts or (bool(urls) and all(url.is_loopback for url in urls))


def _require_no_new_plain_port(world: World, founder: Joiner, old_hosts: Sequence[str]) -> None:
    """A cluster that only its own host could reach must not come back open to the network."""
    opened = open_plain_urls(founder.values)
    if not opened or world.options.tls == "disabled":
        return
    setup = founder.host.node.setup
    if open_plain_urls(setup.settings):
        return
    urls = valid_urls(url for member in world.snapshot.members for url in member.client_urls)
    was_local = bool(urls) and all(url.is_loopback for url in urls)
    if founder.host.name in old_hosts and setup.exists:
        was_local = all(url.is_loopback for url in valid_urls(listening_urls(setup.settings)))
    if was_local:
        raise Refusal(
            f"{founder.host.name}: The old cluster served plain HTTP on its own host alone. The restored one would "
            f"serve it at {listed(opened)}, where anybody on the network could read and write all keys. Set "
            "etcd_tls=generate to give it TLS, or accept plain HTTP with etcd_tls=disabled.",
            code=RefusalCode.ACCESS_AT_RISK,
            consent="etcd_tls",
        )


def _is_on_loopback(host: Host) -> bool:
    return all(url.is_loopback for url in configured_urls(host, PEER_URLS))


def _would_drop_tls(world: World, host: Host) -> bool:
    """An etcd on localhost that nobody has configured is no model for a cluster that had TLS."""
    had_tls = "https" in schemes_of(url for member in world.snapshot.members for url in member.client_urls)
    return had_tls and _is_on_loopback(host) and not host.node.setup.settings.get("ETCD_CERT_FILE")


def _on_loopback(founder: Joiner) -> Joiner:
    own = founder.host.node.setup.settings
    urls = {}
    for key in URL_KEYS:
        default = "http://localhost:2380" if "PEER" in key else "http://localhost:2379"
        urls[key] = own.get(key) or default
    given = {key: value for key, value in founder.host.options.settings.items() if key in URL_KEYS}
    return replace(founder, settings={**founder.settings, **urls, **given})
