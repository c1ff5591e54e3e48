"""The settings that the members share, and those on which they disagree."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ....module_utils._base.urls import split_list, valid_urls
from ....module_utils._model.settings.own_settings import LOG_KEYS, is_own, is_read_by_etcd
from ....module_utils._model.settings.setting_keys import is_option
from ....module_utils._model.setup import in_force, with_variables_in_force
from ..core.wording import listed
from .identity import PEER_URLS
from .world import Host

# These stand for a member's name, inventory name, host name and address. No real value holds a NUL.
_PLACEHOLDERS = ("\0name\0", "\0inventory\0", "\0host\0", "\0address\0")
# These must be the same on all members, also where they hold the name of the first.
_NEVER_PERSONAL = re.compile(r"ALLOWED|TOKEN")
_LISTS_HOSTS = re.compile(r"(?i)PROXY|WHITELIST|CORS")


@dataclass(frozen=True)
class SharedSetting:
    key: str
    # The value of most members, or None if most have none. It may hold placeholders, which `personalized` fills in.
    value: str | None
    # Each member's own value, by its host. Empty where all agree.
    disputed: dict[str, str | None]

    @property
    def dispute(self) -> str:
        hosts: dict[str | None, list[str]] = {}
        for name, value in self.disputed.items():
            hosts.setdefault(value, []).append(name)
        return "; ".join(f"{'unset' if value is None else value} on {listed(names)}" for value, names in hosts.items())


def shared_settings(hosts: Sequence[Host]) -> list[SharedSetting]:
    """Each shared setting with its most common value. If two values are equally common, the earlier host's wins."""
    values = {host.name: with_variables_in_force(host.node.setup) for host in hosts}
    keys = {key for own in values.values() for key in own if is_option(key) or is_read_by_etcd(key)}
    found = []
    for key in sorted(key for key in keys if not is_own(key)):
        literal = {name: own.get(key) for name, own in values.items()}
        value, votes = Counter(literal.values()).most_common(1)[0]
        # Values that differ may agree once each host's names and address are replaced by placeholders.
        may_name_host = votes < len(hosts) or (len(hosts) == 1 and _may_be_personal(key, value))
        if may_name_host and not _NEVER_PERSONAL.search(key):
            forms = Counter(_with_placeholders(literal[host.name], host_identifiers(host)) for host in hosts)
            form, form_votes = forms.most_common(1)[0]
            if form_votes > votes or len(hosts) == 1:
                value = form
                votes = form_votes
        found.append(SharedSetting(key, value, literal if votes < len(hosts) else {}))
    return found


def host_identifiers(host: Host) -> tuple[str, str, str, str]:
    """The member's name, inventory name, host name and address."""
    settings = in_force(host.node.setup)
    address = next((url.host for url in valid_urls(split_list(settings.get(PEER_URLS, ""))) if not url.is_loopback), "")
    return settings.get("ETCD_NAME", ""), host.name, host.node.network.hostname, address


def names_host(value: str, host: Host) -> bool:
    return _with_placeholders(value, host_identifiers(host)) != value


def is_personal(value: str) -> bool:
    return "\0" in value


def personalized(value: str, words: Sequence[str]) -> str:
    for placeholder, word in zip(_PLACEHOLDERS, words):
        value = value.replace(placeholder, word)
    return value


def renamed(text: str, old_words: Sequence[str], new_words: Sequence[str]) -> str:
    """`text` with one host's words in place of another's. A word that would fit any host stays."""
    words = dict(zip(reversed(old_words), reversed(new_words)))
    personal = [word for word in words if word not in ("", "etcd", "default", "localhost") and not word.isdigit()]
    patterns = (
        rf"(?<![A-Za-z0-9]){re.escape(word)}(?![A-Za-z0-9])" for word in sorted(personal, key=len, reverse=True)
    )
    return re.sub("|".join(patterns), lambda found: words[found.group()], text) if personal else text


def _may_be_personal(key: str, value: str | None) -> bool:
    """Guess whether the value may be specific to its host, where there is only one member to look at.

    A list of hosts is not, because it names this host as one among many.
    """
    return key in LOG_KEYS or not ("," in (value or "") or _LISTS_HOSTS.search(key))


def _with_placeholders(value: str | None, words: Sequence[str]) -> str | None:
    return value and renamed(value, words, _PLACEHOLDERS)
