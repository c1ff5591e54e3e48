"""etcd_user, etcd_role and etcd_auth against real etcd, over every transport."""

import json
from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.transports import etcdctl
from ansible_collections.quorate.etcd.plugins.module_utils._model.accounts import permissions_from
from ansible_collections.quorate.etcd.plugins.module_utils._model.operations.access import (
    KeepRole,
    KeepUser,
    SetAuthentication,
)
from ansible_collections.quorate.etcd.plugins.module_utils._operations.access import keep_user, set_authentication
from ansible_collections.quorate.etcd.plugins.module_utils._operations.step.context import module_context
from ansible_collections.quorate.etcd.plugins.module_utils._operations.step.table import handler_of
from lab import programs
from support.local_module import module_runner
from support.scratch_certificates import Authority
from support.scratch_etcd import tls_node

ROOT, FIRST, SECOND = "r00t pass", "-s3cret: $HOME 'é\"", "another one"
QUICK_LOGINS = {"ETCD_BCRYPT_COST": "4"}
VERSIONS = [programs.DEFAULT, *(pytest.param(version, marks=pytest.mark.slow) for version in ("3.3", "3.4"))]


@pytest.fixture(params=VERSIONS)
def node(request, scratch, monkeypatch):
    monkeypatch.setenv("PATH", str(programs.etcd(request.param)), prepend=":")
    return scratch.node(request.param).start(QUICK_LOGINS)


@pytest.fixture(params=["gateway", "etcdctl", "etcd3"])
def keep(request, node, monkeypatch):
    """Performs an operation in check mode, for real, and once more, which must change nothing."""
    run = etcdctl.run

    def without_passwords(argv, **options):
        assert not any(password in word for word in argv for password in (ROOT, FIRST, SECOND))
        return run(argv, **options)

    monkeypatch.setattr(etcdctl, "run", without_passwords)
    params = {"endpoints": [node.url], "transport": request.param, "user": "root", "password": ROOT, "timeout": 15}

    def perform(operation, password=None):
        secrets = {operation.password_secret: password} if password is not None else {}
        planned, done, again = (
            handler_of(type(operation))(replace(module_context(params, check_mode), secrets=secrets), operation)
            for check_mode in (True, False, False)
        )
        assert (planned.changed, planned.diffs, planned.values) == (done.changed, done.diffs, done.values)
        assert (again.changed, again.values) == (False, done.values)
        return done

    return perform


def role(name, *entries):
    return KeepRole(name, permissions=permissions_from(entries))


def may(node, login, *command):
    return replace(node, login=[f"--user={login}"]).ctl(*command, check=False).returncode == 0


def test_a_users_life_with_its_role_and_authentication(node, keep):
    app = KeepUser("app é", roles=("-app",))
    with pytest.raises(QuorateError, match="needs the user root with the role root"):
        keep(SetAuthentication(True))
    with pytest.raises(QuorateError, match="the role -app, which does not exist"):
        keep(app, FIRST)
    assert not node.ctl("user", "list").stdout
    assert keep(role("-app", {"prefix": "/app/", "access": "readwrite"})).changed
    assert keep(replace(app, update_password=False), SECOND).values["user"] == {"name": "app é", "roles": ["-app"]}
    assert not keep(app, SECOND).changed
    assert keep(app, FIRST).notes == ("Changed the password of app é.",)
    keep(KeepUser("root", roles=("root",)))
    with pytest.raises(QuorateError, match=r"the password of root was not accepted .* was turned off again"):
        keep(SetAuthentication(True))
    assert node.ctl("user", "list").stdout.decode().splitlines() == ["app é", "root"]
    keep(KeepUser("root"), ROOT)
    assert keep(SetAuthentication(True)).changed

    assert may(node, f"app é:{FIRST}", "put", "/app/1", "x")
    assert not may(node, f"app é:{FIRST}", "put", "/app0", "x")
    assert not keep(app, FIRST).changed
    assert not keep(replace(app, update_password=False), SECOND).changed
    assert keep(app, SECOND).changed
    assert [may(node, f"app é:{password}", "get", "/app/1") for password in (FIRST, SECOND)] == [False, True]
    for refused in (KeepUser("root", present=False), KeepUser("root", roles=())):
        with pytest.raises(QuorateError, match="has to stay while authentication is on"):
            keep(refused)
    assert keep(replace(app, roles=())).changed
    assert not may(node, f"app é:{SECOND}", "get", "/app/1")
    assert keep(replace(app, present=False)).values == {"user": None}
    assert keep(KeepRole("-app", present=False)).changed
    assert keep(SetAuthentication(False)).changed
    assert node.ctl("user", "list").stdout == b"root\n"


def test_a_role_gets_exactly_its_permissions(node, keep):
    first = [
        {"prefix": "", "access": "read"},
        {"key": "-k", "range_end": "\0", "access": "read"},
        {"key": "/a", "access": "read"},
        {"prefix": "/a", "access": "read"},
        {"key": "/a", "range_end": "/z", "access": "write"},
        {"prefix": "/é", "access": "write"},
    ]
    assert keep(role("r", *first)).values["role"]["permissions"] == first
    assert not keep(KeepRole("r")).changed
    second = [{**entry, "access": "readwrite"} for entry in first[2:5]]
    keep(role("r", *second))
    stored = json.loads(node.ctl("role", "get", "r", "--write-out=json").stdout)["perm"]
    assert [permission["permType"] for permission in stored] == [2, 2, 2]
    assert keep(role("r")).values["role"]["permissions"] == []


def test_a_certificate_that_is_no_root_does_not_lock_itself_out(scratch, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(programs.etcd()), prepend=":")
    node, options = tls_node(scratch, programs.DEFAULT, Authority(tmp_path), user="admin")
    context = module_context({"endpoints": [node.url], **options}, check_mode=False)
    keep_user(context, KeepUser("root", roles=("root",)))
    with pytest.raises(QuorateError, match=r"the certificate .* was not accepted"):
        set_authentication(context, SetAuthentication(True))
    keep_user(context, KeepUser("admin", roles=("root",)))
    assert [set_authentication(context, SetAuthentication(True)).changed for _ in range(2)] == [True, False]
    app = KeepUser("app")
    with_password = replace(context, secrets={app.password_secret: FIRST})
    assert [keep_user(with_password, app).changed for _ in range(2)] == [True, False]


def test_the_modules(scratch, ansible_adhoc):
    node = scratch.node(programs.DEFAULT).start(QUICK_LOGINS)
    login = {"endpoints": [node.url], "user": "root", "password": ROOT}
    user, etcd_role, auth = (module_runner(ansible_adhoc, f"etcd_{name}") for name in ("user", "role", "auth"))
    assert user(**login, name="root", new_password=ROOT, roles="root")["changed"]
    assert auth(**login, enabled=True)["enabled"]
    both = [{"prefix": "/service/", "access": access} for access in ("read", "write")]
    created = etcd_role(**login, name="patroni", permissions=both)
    assert created["role"]["permissions"] == [{"prefix": "/service/", "access": "readwrite"}]
    assert '"prefix": "/service/"' in created["diff"][0]["after"]

    node.login = [f"--user=root:{ROOT}"]
    node.ctl("user", "add", "patroni", "--no-password")
    assert "Remove it with state=absent" in user(**login, name="patroni", new_password=FIRST)["msg"]
    user(**login, name="patroni", state="absent")
    user(**login, name="patroni", new_password="patroni", roles=["patroni"])
    changed = user(**login, name="patroni", new_password=SECOND)
    assert (changed["changed"], changed["user"]) == (True, {"name": "patroni", "roles": ["patroni"]})
    assert SECOND not in json.dumps(changed)
    assert may(node, f"patroni:{SECOND}", "put", "/service/leader", "x")
    assert "give a user with the root role" in auth(endpoints=[node.url], enabled=False)["msg"]
