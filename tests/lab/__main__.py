"""Command line of the lab: ``python -m lab --help``, with tests/ on PYTHONPATH."""

from __future__ import annotations

import argparse
import sys
from functools import partial

from . import checkout, image, kubelet, programs, prometheus, scenario, slow_disk, workspace
from .laboratory import Lab
from .shell import LabError, in_parallel


def prepare() -> None:
    """Build everything that tests would otherwise build on first use."""
    builds = [image.base, programs.kubernetes, programs.container_runtime, kubelet.images]
    builds += [programs.restic, programs.minio, prometheus.folder, slow_disk.packages]
    builds += [partial(kubelet.control_plane_images, programs.DEFAULT)]
    builds += [partial(programs.etcd, version) for version in programs.ETCD_VERSIONS]
    in_parallel(lambda build: build(), builds)


def clean() -> None:
    for name in workspace.clean():
        print(f"Removed the abandoned lab {name}")


def molecule(name: str, etcd: str | None, variables: list[str]) -> None:
    given = {key: value for key, _, value in (variable.partition("=") for variable in variables)}
    with Lab() as lab, scenario.started(lab, name, etcd, given) as running:
        running.follow()
        sys.exit(running.wait(check=False).rc)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m lab")
    commands = parser.add_subparsers(required=True)
    commands.add_parser("prepare", help="build the host image and fetch the programs").set_defaults(action=prepare)
    commands.add_parser("clean", help="remove labs whose owner has died").set_defaults(action=clean)
    commands.add_parser("collections-path", help="print a collections path that holds this checkout").set_defaults(
        action=lambda: print(checkout.collections_path())
    )
    testing = commands.add_parser("molecule", help="run one molecule scenario on fresh hosts")
    testing.add_argument("name", choices=scenario.names())
    testing.add_argument("--etcd", choices=programs.ETCD_VERSIONS, help="in place of the scenario's version")
    testing.add_argument("-e", dest="variables", action="append", default=[], metavar="KEY=VALUE")
    testing.set_defaults(action=molecule)
    arguments = vars(parser.parse_args())
    try:
        arguments.pop("action")(**arguments)
    except LabError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
