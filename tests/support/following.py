"""One case of the advice suite: break a cluster, and do what `status` says until it is healthy."""

from contextlib import nullcontext

from support.advice import assert_healthy, assert_same_data, consent, follow, status


def break_and_follow(scene, state):
    lab = scene.lab

    def look():
        return status(lab, scene.groups, **scene.variables)

    def person(finding):
        assert state.by_hand or state.consents, f"Nothing here needs a person, yet there is no fix: {finding}"
        if state.by_hand:
            state.by_hand(scene)
        if state.consents:
            consent(lab, finding)

    with _witness_of(scene, state) as witness:
        state.cause(scene)
        report = look()
        assert report.errors
        codes = {finding["code"] for finding in report["findings"]}
        assert codes & {state.code, state.other_code}, report["findings"]
        report = follow(lab, report, look, person)
    assert_healthy(report, scene.hosts)
    if witness:
        assert witness.result.acknowledged > 0
        assert witness.result.missing == []
    assert_same_data(scene.hosts, *scene.etcdctl_options)
    if state.holds_data:
        assert scene.last.etcdctl(*scene.etcdctl_options, "get", "precious", "--print-value-only").stdout == "data\n"


def _witness_of(scene, state):
    if state.witnessed is None:
        return nullcontext()
    credentials = scene.first.tls.read_from(scene.first) if scene.first.tls else None
    return scene.lab.witness(scene.hosts[state.witnessed], tls=credentials)
