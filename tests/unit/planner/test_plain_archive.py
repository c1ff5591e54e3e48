"""An archive over plain HTTP needs its checksum, also in the commands that are printed."""

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.advice.upgrades import upgrade_steps
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inputs.options import options_from
from support.simulation.building import build
from support.simulation.observation import observe

PLAIN = {"etcd_archive": "http://mirror.invalid/etcd-v3.5.33-linux-amd64.tar.gz"}
CHECKED = {**PLAIN, "etcd_archive_checksum": "a" * 64}


def test_plain_http_needs_the_checksum():
    with pytest.raises(QuorateError, match="Give its SHA-256 in etcd_archive_checksum"):
        options_from(PLAIN.get)
    assert options_from(CHECKED.get).version == "3.5.33"


def test_the_printed_steps_keep_the_checksum_with_its_archive():
    world = observe(build(3), "status", CHECKED)
    assert f"etcd_archive_checksum={'a' * 64}" in upgrade_steps(world, ["3.5.33"])
    assert "give its SHA-256 in etcd_archive_checksum" in upgrade_steps(world, ["3.5.33", "3.6.14"])
