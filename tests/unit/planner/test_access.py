"""`access`: its variables, what it plans, and whom it refuses to lock out."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from ansible.errors import AnsibleError
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._base.packing import pack
from ansible_collections.quorate.etcd.plugins.module_utils._model.accounts import UNPROVED, AccountList, Permission
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core.refusal import Refusal
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inputs.accounts import desired_accounts
from ansible_collections.quorate.etcd.plugins.plugin_utils._engine.variables import Variables
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.catalog import make_plan
from support.simulation.building import PKI, build, inject_faults, power_off
from support.simulation.diagnosis import commands_in
from support.simulation.hosts import NOW, public_half
from support.simulation.observation import observe

LOGIN = {"etcd_auth_user": "root", "etcd_auth_password": "Swordfish-1"}
ON = {**LOGIN, "etcd_auth_enabled": True}
KUBE = (Permission("/registry/", "/registry0", "readwrite"),)
OFF = AccountList(False, {}, {})
SECURED = AccountList(True, {"root": ("root",), "kube": ("root",), "other": ()}, {})
BY_HAND = AccountList(True, {"root": ("root",), "kube": ("registry",)}, {"registry": KUBE})


def cluster(common_name="kube", tls=True):
    simulated = build(3, servers=1, tls=tls)
    server, machine = simulated.servers[0], simulated["node1"]
    if tls:
        signer = pki.read_all(machine.trusted)[0], machine.keys[f"{PKI}/ca.key"]
        details = {"common_name": common_name, "unit": "", "names": (), "usages": ["clientAuth"], "days": 9, "now": NOW}
        server.pems[server.cert_file] = pki.issue(*signer, public_half(server.keys[server.key_file]), **details)
    return simulated


def plan(simulated, present, **variables):
    world = observe(simulated, "access", variables, accounts=desired_accounts(variables.get))
    hosts = tuple(replace(host, node=replace(host.node, accounts=present)) for host in world.hosts)
    return make_plan(replace(world, hosts=hosts))


def users_in(made):
    operations = (operation for step in made.steps for work in step.work.values() for operation in work)
    return {one.user.name: one.user.roles for one in operations if hasattr(one, "user")}


def titles(made):
    return [step.title.split()[0] for step in made.steps]


def test_the_seen_clients_get_their_users_before_it_is_turned_on_and_are_proved_afterwards():
    made = plan(cluster(), OFF, **ON, etcd_users=[{"name": "app", "password": "Swordfish-2"}])
    assert users_in(made) == {"app": None, "root": ("root",), "kube": ("root",)}
    assert titles(made) == ["Check", "Update", "Turn", "Read", "Log", "Keep"]
    assert "Swordfish" not in pack(made)


def test_what_an_interrupted_run_has_turned_on_is_proved_by_the_next():
    assert titles(plan(cluster(), replace(SECURED, roles={UNPROVED: ()}), **LOGIN))[-1] == "Keep"


@pytest.mark.parametrize("present", [SECURED, BY_HAND])
def test_users_that_are_not_named_are_left_alone(present):
    assert not plan(cluster(), present, **ON).steps


def test_a_new_api_server_gets_its_user():
    assert users_in(plan(cluster("second"), SECURED, **LOGIN)) == {"second": ("root",)}


def test_while_authentication_stays_off_a_password_is_still_checked():
    off, user = replace(SECURED, enabled=False), {"name": "other", "password": "a"}
    assert users_in(plan(cluster(), off, etcd_users=[user])) == {"other": None}
    assert not plan(cluster(), off, etcd_users=[{**user, "update_password": "on_create"}]).steps


@pytest.mark.parametrize(
    ("present", "variables", "text"),
    [
        (OFF, {"etcd_auth_enabled": True}, "Set etcd_auth_user=root"),
        (OFF, {**ON, "etcd_users": [{"name": "kube", "roles": []}]}, "api1: .*kube"),
        (OFF, {**ON, "etcd_users": [{"name": "app", "roles": ["nosuch"]}]}, "nosuch, which would not exist"),
        (SECURED, {**LOGIN, "etcd_users": [{"name": "kube", "state": "absent"}]}, "kube-apiserver logs in"),
        (SECURED, {**LOGIN, "etcd_users": [{"name": "root", "roles": []}]}, "The user root"),
        (SECURED, {**LOGIN, "etcd_users": [{"name": "root", "password": "another"}]}, "would lock itself out"),
        (BY_HAND, {**LOGIN, "etcd_roles": [{"name": "registry", "state": "absent"}]}, "kube-apiserver logs in"),
        (BY_HAND, {**LOGIN, "etcd_roles": [{"name": "registry", "permissions": []}]}, "kube-apiserver logs in"),
    ],
)
def test_a_lock_out_is_refused(present, variables, text):
    with pytest.raises(Refusal, match=text):
        plan(cluster(), present, **variables)


def test_an_api_server_that_cannot_log_in_or_be_seen_stops_it():
    away = cluster()
    away.servers[0].ssh = False
    cases = [
        (cluster(""), "no common name"),
        (away, "unreachable"),
        (inject_faults(cluster(), node3=power_off), "node3"),
    ]
    for simulated, text in cases:
        with pytest.raises(Refusal, match=text):
            plan(simulated, OFF, **ON)


def test_the_advice_leads_to_where_an_api_server_can_log_in():
    plain, lax = cluster(tls=False), cluster()
    for machine in lax.machines:
        del machine.settings["ETCD_CLIENT_CERT_AUTH"], machine.running["ETCD_CLIENT_CERT_AUTH"]
    for simulated in (plain, lax):
        with pytest.raises(Refusal, match="would lock this API server out") as refusal:
            plan(simulated, OFF, **ON)
        assert commands_in(str(refusal.value))[0].run(simulated).end == "done"
        assert titles(plan(simulated, OFF, **ON))[-1] == "Keep"


def test_a_surveys_text_means_what_the_list_does():
    given = {"etcd_users": [{"name": "a", "roles": ["x", "y"]}], "etcd_auth_enabled": False}
    for users in ('[{"name": "a", "roles": "y, x"}]', "\ufeff- name: ' a'\r\n  roles: [x, y]\r\n"):
        assert desired_accounts({"etcd_users": users, "etcd_auth_enabled": "no"}.get) == desired_accounts(given.get)
    assert desired_accounts(dict.fromkeys(("etcd_users", "etcd_roles", "etcd_auth_enabled"), "").get).enabled is None


@pytest.mark.parametrize(
    ("variable", "given", "text"),
    [
        ("etcd_users", "[{name: a, password: Swordfish", "Give a list of dictionaries"),
        ("etcd_users", "[{name: a, password: x,Swordfish}]", "etcd_users, a: It has a key other than"),
        ("etcd_users", [{"password": "Swordfish"}], "entry 1: Each user needs a `name`"),
        ("etcd_users", [{"name": "a", "password": 1234}], "Put quotes around it"),
        ("etcd_users", [{"name": "a", "password": "Swordfish\n"}], "holds a line break"),
        ("etcd_users", [{"name": "a"}, {"name": "a"}], "more than once"),
        ("etcd_users", [{"name": "a", "state": "gone"}], "Give present or absent"),
        ("etcd_roles", [{"name": "a", "permissions": [{"prefix": "/a"}]}], "needs `access`"),
        ("etcd_roles", [{"name": "a", "permissions": [{"access": "read"}]}], "needs either `prefix`"),
        ("etcd_auth_enabled", "maybe", "etcd_auth_enabled: 'maybe' is not a boolean"),
    ],
)
def test_bad_input_is_named_and_no_password_is_quoted(variable, given, text):
    with pytest.raises(QuorateError, match=text) as error:
        desired_accounts({variable: given}.get)
    assert "Swordfish" not in str(error.value)


def test_a_password_that_fails_as_a_template_is_not_quoted():
    def template(value):
        raise AnsibleError(f"template error while templating string. String: {value}")

    with pytest.raises(QuorateError, match=r"etcd_users cannot be evaluated.*!unsafe") as error:
        Variables({"etcd_users": "Sword{#fish"}, SimpleNamespace(template=template)).get("etcd_users")
    assert "Sword" not in str(error.value)
