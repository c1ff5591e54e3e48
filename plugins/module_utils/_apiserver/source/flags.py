"""kube-apiserver's command line, as far as etcd is concerned."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..._base.urls import same_urls, split_list
from ..._formats.flags import flag_values, last_flag_value

SERVERS = "etcd-servers"
OVERRIDES = "etcd-servers-overrides"
TLS_FLAGS = ("etcd-cafile", "etcd-certfile", "etcd-keyfile")
K3S_NAMES = {SERVERS: "datastore-endpoint", **{name: name.replace("etcd", "datastore") for name in TLS_FLAGS}}


def endpoints_in(value: str) -> tuple[str, ...]:
    """An SQL address is one item, whatever commas its password and options hold."""
    return (value,) if re.match(r"\s*(?!https?:|unixs?:)\w+://", value, re.IGNORECASE) else split_list(value)


def overrides_in(value: str) -> list[tuple[str, tuple[str, ...]]]:
    """Each resource with its URLs, from "/events#a;b,group/kind#c"."""
    pairs = [item.partition("#") for item in split_list(value)]
    return [(resource, split_list(urls.replace(";", ","))) for resource, dummy, urls in pairs]


def overrides_text(overrides: Sequence[tuple[str, Sequence[str]]]) -> str:
    return ",".join(f"{resource}#{';'.join(urls)}" if urls else resource for resource, urls in overrides)


def public(text: str) -> str:
    """`text` without passwords. Of an SQL address, which can hide one anywhere, only the scheme is left."""
    text = re.sub(r"(?i)\b(?!(?:https?|unixs?)://)(\w{1,20})://.*", r"\1://(hidden)", text)
    return re.sub(r"://[^/\s,]*@", "://(hidden)@", text)


@dataclass(frozen=True)
class EtcdFlags:
    endpoints: tuple[str, ...]
    overrides: tuple[tuple[str, tuple[str, ...]], ...]
    tls_files: tuple[str, ...]

    @classmethod
    def of(cls, args: Sequence[str]) -> EtcdFlags:
        """The values of a repeated list flag are joined. For any other repeated flag, the last value counts."""
        return cls(
            tuple(url for value in flag_values(args, SERVERS) for url in endpoints_in(value)),
            tuple(pair for value in flag_values(args, OVERRIDES) for pair in overrides_in(value)),
            tuple(last_flag_value(args, name) for name in TLS_FLAGS),
        )

    def same_as(self, other: EtcdFlags) -> bool:
        mine = dict(self.overrides)
        theirs = dict(other.overrides)
        return (
            same_urls(self.endpoints, other.endpoints)
            and self.tls_files == other.tls_files
            and all(same_urls(mine.get(key, ()), theirs.get(key, ())) for key in (*mine, *theirs))
        )

    def __str__(self) -> str:
        texts = (",".join(self.endpoints), overrides_text(self.overrides), *self.tls_files)
        pairs = zip((SERVERS, OVERRIDES, *TLS_FLAGS), texts)
        return "".join(f"--{name}={public(text)}\n" for name, text in pairs if text)
