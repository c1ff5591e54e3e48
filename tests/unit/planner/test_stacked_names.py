"""Flags whose form changes with etcd's version stay out of kubeadm's ConfigMap."""

import json
import re

import pytest
from support.simulation.building import build_stacked, restart_with
from support.simulation.diagnosis import diagnose, run_fix
from support.simulation.playbook import play

INTERVAL = "ETCD_EXPERIMENTAL_WATCH_PROGRESS_NOTIFY_INTERVAL"
HASH_CHECK = "ETCD_EXPERIMENTAL_COMPACT_HASH_CHECK_ENABLED"
KUBEADMS_GATE = {"ETCD_FEATURE_GATES": "InitialCorruptCheck=true"}


def extra_args(simulated):
    return simulated.kubeadm["local"]


def config_findings(simulated):
    return [finding for finding in diagnose(simulated).findings if finding.code == "kubeadm-config-differs"]


@pytest.mark.parametrize(
    ("asked", "written"),
    [
        ({INTERVAL: "9s"}, {"watch-progress-notify-interval": "9s"}),
        ({HASH_CHECK: "true"}, {"feature-gates": "InitialCorruptCheck=true,CompactHashCheck=true"}),
    ],
)
def test_on_36_the_refusal_gives_the_new_form(asked, written):
    simulated = restart_with(build_stacked(3), KUBEADMS_GATE, "3.6.17")
    refused = play(simulated, "cluster", etcd_settings=asked)
    assert (refused.end, refused.titles) == ("refused", [])
    settings = json.loads(re.search(r"Put `(.*?)` into", refused.message).group(1))
    assert play(simulated, "cluster", etcd_settings=settings).end == "done"
    assert extra_args(simulated) == written


def test_on_35_only_a_flag_that_kubeadm_will_write_in_its_new_form_is_refused():
    simulated = build_stacked(3)
    assert play(simulated, "cluster", etcd_settings={INTERVAL: "9s"}).end == "refused"
    assert play(simulated, "cluster", etcd_settings={INTERVAL: "5s", HASH_CHECK: "true"}).end == "done"
    assert extra_args(simulated) == {"experimental-compact-hash-check-enabled": "true"}
    assert not config_findings(simulated)

    restart_with(simulated, {}, "3.6.17")
    (finding,) = config_findings(simulated)
    assert run_fix(simulated, finding).end == "done"
    assert extra_args(simulated) == {"feature-gates": "CompactHashCheck=true", "watch-progress-notify-interval": "5s"}
    assert not config_findings(simulated)


def test_on_35_such_a_flag_is_reported_in_the_config_map_and_is_never_put_there():
    simulated = restart_with(build_stacked(3), {INTERVAL: "9s"})
    simulated.kubeadm["local"] = {"experimental-watch-progress-notify-interval": "9s"}
    (finding,) = config_findings(simulated)
    result = run_fix(simulated, finding)
    assert [title.split()[0] for title in result.titles] == ["Keep"]
    assert any("`kubeadm upgrade` drops it" in warning for warning in result.warnings)
    assert play(simulated, "cluster", etcd_settings={"ETCD_MAX_WALS": "7"}).end == "done"
    assert extra_args(simulated) == {"max-wals": "7"}
    assert not config_findings(simulated)
