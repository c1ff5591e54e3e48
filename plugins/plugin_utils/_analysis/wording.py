"""Phrases that findings, refusals and plans share."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from .world import World


def listed(names: Iterable[str]) -> str:
    *most, last = list(names) or [""]
    return f"{', '.join(most)} and {last}" if most else last


def command(job: str, world: World, **variables: str) -> str:
    """The command line that runs a playbook on this cluster."""
    given: Mapping[str, str] = {"etcd_group": world.options.group} if world.options.group != "etcd" else {}
    arguments = "".join(f" -e {name}={value}" for name, value in {**given, **variables}.items())
    return f"`ansible-playbook quorate.etcd.{job}{arguments}`"


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
