"""The findings that one host can see by itself, as the warnings of etcd_node_info."""

from __future__ import annotations

from collections.abc import Iterator

from .._etcd_api.health import cluster_warnings
from .._model.node import Node
from .._model.permissions import describe_open_files
from .._model.restart_problems import restart_problems
from .._model.settings import setting_checks
from .._model.settings.compaction import GROWS_FOR_EVER, RETENTION, compacts
from .._model.settings.listeners import OPEN_TO_THE_NETWORK, open_plain_urls
from .._model.settings.value_checks import value_refusal
from .._model.setup import Setup, in_force


def node_warnings(node: Node) -> Iterator[str]:
    setup = node.setup
    for problem in setup.problems:
        yield f"{problem.cause} {problem.remedy}"
    # kubelet and a script may put other text in a value's place.
    if not setup.wrapper:
        yield from filter(None, (value_refusal(key, value) for key, value in setup.settings.items()))
    yield from _of_outlook(node)
    yield from _of_safe_defaults(node)
    for key, nearest in sorted(node.unknown_settings.items()):
        yield f"{setting_checks.unknown_setting(node.software.version, key, nearest)} Correct it, or take it out."
    if setting_checks.is_forcing_new_cluster(setup.settings):
        yield f"{setting_checks.FORCES_NEW_CLUSTER} Take it out."
    if setup.restart_keys:
        yield f"{setting_checks.restart_owed(', '.join(setup.restart_keys))} Restart it, one member at a time."
    if node.data.member_id and setup.unit_file:
        yield from _of_member(setup)
    cluster = node.cluster
    if cluster and not cluster.denied:
        yield from cluster_warnings.of_alarms(cluster)
        yield from cluster_warnings.of_members(cluster)
        yield from cluster_warnings.of_size(cluster)
        yield from cluster_warnings.of_versions(cluster)


def _of_member(setup: Setup) -> Iterator[str]:
    uses_discovery = setting_checks.uses_discovery(setup.settings)
    if setup.settings.get("ETCD_INITIAL_CLUSTER_STATE", "new") == "new" and not uses_discovery:
        yield f"{setting_checks.state_is_new(is_joining=False)} Set it to `existing`, with etcd_config."
    if not setup.enabled and not setup.masked:
        yield f"{setting_checks.NOT_ENABLED} Run `systemctl enable {setup.service}`."


def _of_outlook(node: Node) -> Iterator[str]:
    for refusal in restart_problems(node):
        yield f"The member would not come back from a restart. {refusal.cause} {refusal.remedy}"
    for disk in node.outlook.disks:
        if disk.shortage:
            yield f"{disk.shortage} etcd exits as soon as it needs more. Free some space there."
    for data in node.left_behind:
        yield f"{data.path} holds data that etcd has not used since a rename. If you need it, set ETCD_DATA_DIR to it."


def _of_safe_defaults(node: Node) -> Iterator[str]:
    settings = in_force(node.setup)
    if node.setup.pid and open_plain_urls(settings):
        yield f"etcd serves plain HTTP, {OPEN_TO_THE_NETWORK}. The playbook quorate.etcd.enable_tls turns TLS on."
    if node.is_compacted_by_kubernetes is False and not compacts(settings):
        yield f"Automatic compaction is off. {GROWS_FOR_EVER} Set {RETENTION} on every member, with etcd_config."
    if node.open_files:
        yield f"{describe_open_files(node.open_files)} Take that right away."
