"""etcd's URLs, parsed so that they are compared whole and never as text."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Iterable
from dataclasses import dataclass
from urllib.parse import urlsplit

from .errors import QuorateError

_DNS_NAME = re.compile(r"[a-z0-9_]([a-z0-9_.-]*[a-z0-9_.])?")


@dataclass(frozen=True)
class Url:
    scheme: str
    host: str
    port: int

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{self.scheme}://{host}:{self.port}"

    @property
    def is_loopback(self) -> bool:
        return is_loopback(self.host)

    @property
    def is_wildcard(self) -> bool:
        return self.host in ("0.0.0.0", "::")


def is_ip(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def is_loopback(host: str) -> bool:
    return host == "localhost" or (is_ip(host) and ipaddress.ip_address(host).is_loopback)


def normal_host(host: str) -> str:
    """One spelling for an address or a DNS name."""
    bare = host.strip().strip("[]").lower()
    if is_ip(bare):
        return str(ipaddress.ip_address(bare))
    if not _DNS_NAME.fullmatch(bare):
        raise QuorateError(f"{host!r} is neither an IP address nor a DNS name. Give one, with no scheme or port.")
    return bare


def parse_url(text: str) -> Url:
    try:
        parts = urlsplit(text.strip())
        has_extra_parts = any((parts.path.strip("/"), parts.query, parts.fragment, parts.username))
        # urlsplit drops a tab, a line break or a leading control character, and etcd's clients do not.
        is_one_word = len(text.split()) == 1 and text.strip().isprintable()
        has_right_form = parts.scheme in ("http", "https") and is_one_word and not has_extra_parts
        if has_right_form and parts.hostname and parts.port:
            return Url(parts.scheme, normal_host(parts.hostname), parts.port)
    except (ValueError, QuorateError):
        pass
    raise QuorateError(f"{text!r} is not an etcd URL. Write it as http://HOST:PORT or https://HOST:PORT.")


def split_list(text: str) -> tuple[str, ...]:
    return tuple(item.strip() for item in text.split(",") if item.strip())


def valid_urls(texts: Iterable[str]) -> tuple[Url, ...]:
    """The TCP URLs among `texts`, for reading what other people wrote: sockets and typos are left out."""
    urls = []
    for text in texts:
        try:
            urls.append(parse_url(text))
        except QuorateError:
            continue
    return tuple(urls)


def remote_urls(texts: Iterable[str]) -> tuple[str, ...]:
    """The URLs that another host can use. A loopback or a wildcard address leads each host to itself."""
    return tuple(str(url) for url in valid_urls(texts) if not url.is_loopback and not url.is_wildcard)


def schemes_of(texts: Iterable[str]) -> set[str]:
    return {url.scheme for url in valid_urls(texts)}


def with_scheme(texts: Iterable[str], scheme: str) -> tuple[str, ...]:
    """Each URL once, with this scheme and otherwise as it is spelled. A socket stays as it is."""
    return tuple(dict.fromkeys(re.sub(r"(?i)^https?(?=://)", scheme, text) for text in texts))


def same_urls(one: Iterable[str], other: Iterable[str]) -> bool:
    """Whether two lists name the same URLs, in any order and spelling."""
    return _normal_urls(one) == _normal_urls(other)


def _normal_urls(texts: Iterable[str]) -> set[str]:
    return {str(next(iter(valid_urls([text])), text)) for text in texts}
