"""Settings on which the members disagree, or that etcd does not know."""

from __future__ import annotations

import json
from collections.abc import Iterator

from .....module_utils._base.masking import MASK
from .....module_utils._model.findings import WARNING, Finding
from .....module_utils._model.settings.renamed import has_another_form
from .....module_utils._model.settings.setting_checks import unknown_setting
from .....module_utils._model.settings.setting_keys import needs_restart
from .....module_utils._model.versions import minor
from ...advice.advice import command
from ...hosts.placement import Placement
from ...hosts.shared_settings import SharedSetting, is_personal, shared_settings
from ...hosts.world import World


def of_settings(world: World, placement: Placement) -> Iterator[Finding]:
    hosts = [placed.host for placed in placement.members if placed.host.node.setup.exists]
    unknown = {key for host in hosts for key in host.node.unknown_settings}
    minors = {minor(host.node.software.version) for host in hosts}
    minors |= {minor(member.version) for member in placement.cluster.members if member.version}
    for setting in shared_settings(hosts):
        intended = all(host.options.settings.get(setting.key) == setting.disputed.get(host.name) for host in hosts)
        intended |= bool(placement.record.tls_move) and setting.key.endswith("CLIENT_CERT_AUTH")
        # Half way through an upgrade or a downgrade, each member has the form that its version takes.
        intended |= len(minors) > 1 and has_another_form(setting.key)
        if intended or setting.key in unknown:
            continue
        if setting.disputed and needs_restart(setting.key):
            cause = f"The members disagree on {setting.key}: {setting.dispute}."
            yield Finding(WARNING, "settings-differ", world.options.group, cause, _to_agree(world, setting))
    for host in world.seen:
        for key, nearest in sorted(host.node.unknown_settings.items()):
            origin = host.node.setup.origins.get(key)
            if host.options.settings.get(key) or origin:
                cause = unknown_setting(host.node.software.version, key, nearest)
                where = "etcd_settings" if host.options.settings.get(key) or not origin else origin.path
                yield Finding(WARNING, "unknown-setting", host.name, cause, f"Correct it in {where}, or take it out.")


def _to_agree(world: World, setting: SharedSetting) -> str:
    """Which value is right is a person's decision."""
    fix = "Put the right value in etcd_settings, for all members or for each."
    value = setting.value or ""
    # No command can set a value that Ansible takes for a template, that is masked, or that differs for each host.
    if any(text in value for text in ("{{", "{%", "{#", MASK)) or is_personal(value):
        return fix
    cluster = command("cluster", world, etcd_settings=json.dumps({setting.key: setting.value}))
    return f"{fix} To give all of them the most common one, run {cluster}."
