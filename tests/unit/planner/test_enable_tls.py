"""From HTTP to TLS in two runs: killed anywhere, cancelled anywhere, and with other jobs in between."""

from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.placement import PlacedMember
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.jobs.enable_tls.tls_settings import without_http
from support.simulation.building import LOGIN, PKI, build, inject_faults, new_ca, power_off, stop, wipe
from support.simulation.diagnosis import commands_in, diagnose
from support.simulation.observation import observe
from support.simulation.playbook import killed_anywhere, play

ABANDON, FINISH, PAUSE = {"etcd_abandon": True}, {"etcd_enable_tls_finish": True}, {"etcd_allow_downtime": True}


def schemes(simulated):
    """Those of the peers, of the clients' listeners, and of the API servers."""
    members = [machine for machine in simulated.machines if machine.raft is simulated.raft]
    assert all("INITIAL" in key for machine in members for key in _owed(machine))

    def of(texts):
        return "+".join(sorted({url.partition(":")[0] for text in texts for url in text.split(",")}))

    peers = [entry.peer_url for entry in simulated.raft.entries.values()]
    return (
        of(peers + [machine.running["ETCD_LISTEN_PEER_URLS"] for machine in members]),
        of(machine.running["ETCD_LISTEN_CLIENT_URLS"] for machine in members),
        of(url for server in simulated.servers for url in server.endpoints),
    )


def _owed(machine):
    return [
        key for key in {**machine.settings, **machine.running} if machine.settings.get(key) != machine.running.get(key)
    ]


def codes(simulated):
    return [finding.code for finding in diagnose(simulated).findings]


def done(simulated, job="enable_tls", **variables):
    result = play(simulated, job, **variables)
    assert result.end == "done", result
    return result


def in_between(**more):
    simulated = build(3, servers=1, **more)
    done(simulated)
    return simulated


def killed_at_every_moment(simulated, **variables):
    for moment in range(1, play(simulated.copy(), "enable_tls", **variables).moments + 1):
        killed = simulated.copy()
        play(killed, "enable_tls", kill_at=moment, **variables)
        yield killed


def test_the_first_run_serves_both_and_the_second_drops_http():
    simulated = in_between()
    assert schemes(simulated) == ("https", "http+https", "https")
    assert simulated.backups
    (finding,) = diagnose(simulated).findings
    assert (finding.code, finding.fix) == ("tls-unfinished", None)
    assert not done(simulated).titles and not done(simulated, "cluster").titles
    _export, finish, _cancel = commands_in(finding.remedy)
    assert finish.run(simulated).end == "done"
    assert (schemes(simulated), codes(simulated)) == (("https", "https", "https"), [])
    for variables in ({}, FINISH, ABANDON):
        again = done(simulated, **variables)
        assert not again.titles and again.warnings


def test_both_runs_resume_wherever_they_are_killed():
    for simulated in killed_anywhere(build(3, servers=1), "enable_tls"):
        assert (schemes(simulated), codes(simulated)) == (("https", "http+https", "https"), ["tls-unfinished"])
        assert len({machine.trusted for machine in simulated.machines}) == 1
    for simulated in killed_anywhere(in_between(), "enable_tls", **FINISH):
        assert (schemes(simulated), codes(simulated)) == (("https", "https", "https"), [])
        assert not any(machine.record.tls_move for machine in simulated.machines)


@pytest.mark.slow
def test_the_first_run_is_cancelled_wherever_it_was_killed():
    plain = build(3, servers=1)
    for simulated in killed_at_every_moment(plain):
        done(simulated, **ABANDON)
        assert [machine.settings for machine in simulated.machines] == [machine.settings for machine in plain.machines]
        assert (schemes(simulated), codes(simulated)) == (("http", "http", "http"), [])


@pytest.mark.slow
def test_cancelling_resumes_wherever_it_is_killed():
    for simulated in killed_anywhere(in_between(), "enable_tls", **ABANDON):
        assert (schemes(simulated), codes(simulated)) == (("http", "http", "http"), [])


@pytest.mark.slow
def test_once_a_member_has_dropped_http_the_move_is_finished_and_not_cancelled():
    ends = set()
    for simulated in killed_at_every_moment(in_between(), **FINISH):
        result = play(simulated, "enable_tls", **ABANDON)
        if result.end == "refused":
            assert "can no longer be cancelled" in result.message
            assert commands_in(result.message)[0].run(simulated).end == "done"
        ends.add((result.end, *schemes(simulated)))
    secure = ("https",) * 3
    assert ends == {("done", "http", "http", "http"), ("refused", *secure), ("done", *secure)}


@pytest.mark.parametrize("size", [1, 2])
def test_a_small_cluster_needs_consent_to_the_pause(size):
    simulated = build(size)
    for variables in ({}, FINISH):
        refused = play(simulated, "enable_tls", **variables)
        assert (refused.end, refused.titles) == ("refused", []) and "etcd_allow_downtime" in refused.message
        *_, simulated = killed_anywhere(simulated, "enable_tls", **variables, **PAUSE)
    assert schemes(simulated) == ("https", "https", "")


@pytest.mark.parametrize(
    ("faults", "variables", "text"),
    [
        ({"node3": stop}, {}, "is not healthy"),
        ({"node3": power_off}, {}, "is not healthy"),
        ({}, FINISH, "First run"),
        ({}, {"etcd_tls": "disabled"}, "Take that out of the inventory"),
        ({}, {"etcd_tls": "provided"}, "put valid files there"),
        ({}, {"etcd_settings": {"ETCD_LISTEN_CLIENT_URLS": "http://0.0.0.0:2379"}}, "would undo the move"),
    ],
)
def test_it_refuses_before_any_change(faults, variables, text):
    refused = play(inject_faults(build(3), **faults), "enable_tls", **variables)
    assert (refused.end, refused.titles) == ("refused", []) and text in refused.message, refused


def test_the_users_ca_signs_and_its_key_reaches_no_host():
    (ca, key), simulated = new_ca(), build(3, servers=1)
    for variables in ({}, FINISH):
        done(simulated, etcd_ca_cert=ca, etcd_ca_key=key, **variables)
    assert all(machine.trusted == ca and f"{PKI}/ca.key" not in machine.keys for machine in simulated.machines)


@pytest.mark.parametrize("remote", [(), ("http://192.0.2.2:2379",)], ids=["alone", "among members"])
def test_a_loopback_endpoint_stays_and_gets_the_new_scheme(remote):
    simulated = build(3, servers=1)
    server = simulated.servers[0]
    server.name, server.endpoints = "node1", ("http://127.0.0.1:2379", *remote)
    done(simulated)
    assert server.endpoints[0] == "https://127.0.0.1:2379" and schemes(simulated)[2] == "https"
    done(simulated, **ABANDON)
    assert server.endpoints[0] == "http://127.0.0.1:2379" and schemes(simulated)[2] == "http"


def test_other_jobs_work_between_the_runs_and_a_rotation_waits():
    simulated = in_between(empty=1)
    done(simulated, "cluster")
    done(inject_faults(simulated, node2=wipe), "replace", named=["node2"], etcd_replace="node2")
    done(simulated, "remove", named=["node1"], etcd_remove="node1")
    for job in ("restart", "backup", "defrag"):
        done(simulated, job)
    refused = play(simulated, "rotate_ca")
    assert refused.end == "refused" and "etcd_enable_tls_finish=true" in refused.message
    assert schemes(simulated) == ("https", "http+https", "https")
    done(simulated, **FINISH)
    assert schemes(simulated) == ("https", "https", "https")


@pytest.mark.slow
@pytest.mark.parametrize("cure", ["replace", "restore"])
def test_a_disaster_in_the_middle_of_the_first_run_is_no_dead_end(cure):
    variables = {
        "replace": {"etcd_replace": "node2"},
        "restore": {"etcd_restore_from": "/f", "etcd_restore_confirm": "c1"},
    }
    for simulated in list(killed_at_every_moment(build(3, servers=1)))[::2]:
        done(simulated, "cluster")
        done(inject_faults(simulated, node2=wipe), cure, named=["node2"], **variables[cure])
        done(simulated)
        done(simulated, **FINISH)
        assert (schemes(simulated), codes(simulated)) == (("https", "https", "https"), [])


def test_a_setting_that_shuts_clients_out_is_undone_on_the_first_member():
    simulated = build(3, servers=1)
    simulated.harmful = (("ETCD_CLIENT_CERT_AUTH", "true"),)
    assert play(simulated, "enable_tls").end == "failed"
    assert schemes(simulated) == ("http", "http", "http")


@pytest.mark.parametrize("plain", ["127.0.0.1", "ADDRESS"])
def test_cancelling_takes_no_https_from_clients_that_had_it_before(plain):
    simulated = build(3, servers=1, tls=True)
    for machine in simulated.machines:
        listeners = f"https://ADDRESS:2379,http://{plain}:2379".replace("ADDRESS", machine.address)
        machine.settings["ETCD_LISTEN_CLIENT_URLS"] = machine.running["ETCD_LISTEN_CLIENT_URLS"] = listeners
    server = simulated.servers[0]
    if plain == "127.0.0.1":
        server.name, server.endpoints = "node1", ("http://127.0.0.1:2379",)
    done(simulated)
    done(simulated, **ABANDON)
    assert (schemes(simulated), codes(simulated)) == (("https", "http+https", "https"), [])
    assert simulated.is_served(server)


def test_a_member_that_sets_no_advertised_url_keeps_the_one_that_etcd_chose():
    world = observe(build(1), "enable_tls", {})
    host, (member,) = world.hosts[0], world.hosts[0].node.cluster.members
    settings = {"ETCD_LISTEN_CLIENT_URLS": "http://0.0.0.0:2379"}
    setup = replace(host.node.setup, settings=settings, running=settings)
    placed = PlacedMember(replace(host, node=replace(host.node, setup=setup)), member)
    assert without_http(placed)["ETCD_ADVERTISE_CLIENT_URLS"] == "https://192.0.2.1:2379"


def test_authentication_is_not_turned_on_while_the_api_server_goes_back_to_http():
    simulated = in_between()
    play(simulated, "enable_tls", kill_at=1, **ABANDON)
    turning_on = {**LOGIN, "etcd_auth_enabled": True}
    refused = play(simulated, "access", **turning_on)
    assert (refused.end, refused.titles) == ("refused", []) and "is being cancelled" in refused.message
    assert [one.run(simulated).end for one in commands_in(refused.message)] == ["done", "done"]
    done(simulated, "access", **turning_on)
