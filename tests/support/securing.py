"""What the tests of `enable_tls` and `access` share."""

import http.client

from lab import etcd
from support.clusters import assert_voters, use_own_tls

FINISH, ABANDON = {"etcd_enable_tls_finish": True}, {"etcd_abandon": True}
ROOT_LOGIN = {"etcd_auth_user": "root", "etcd_auth_password": "correct-horse-battery-staple"}
APP_LOGIN = {"etcd_auth_user": "app", "etcd_auth_password": "tr0ub4dor & 'three' $HOME"}
SECURED = {
    **ROOT_LOGIN,
    "etcd_auth_enabled": True,
    "etcd_roles": [{"name": "app", "permissions": [{"prefix": "/app/", "access": "readwrite"}]}],
    "etcd_users": [{"name": "app", "password": APP_LOGIN["etcd_auth_password"], "roles": ["app"]}],
}


def exported(lab, groups, folder, **variables):
    """The CA, the certificate and the key that `export` gives an application."""
    variables = {"etcd_export_for": "application", "etcd_export_dir": str(folder / "client"), **variables}
    lab.playbook("export", groups, vars=variables)
    return tuple(folder / "client" / name for name in ("ca.crt", "client.crt", "client.key"))


def answers_over_http(host, port):
    connection = http.client.HTTPConnection(host.address, port, timeout=5)
    try:
        connection.request("GET", "/version")
        return b"etcdserver" in connection.getresponse().read()
    except (OSError, http.client.HTTPException):
        return False
    finally:
        connection.close()


def assert_tls_alone(hosts):
    use_own_tls(hosts)
    assert_voters(hosts)
    assert etcd.get(hosts[-1], "precious") == "data"
    for member in etcd.members(hosts[0]):
        assert all(url.startswith("https://") for url in (*member.peer_urls, *member.client_urls))
    for host in hosts:
        assert not answers_over_http(host, 2379) and not answers_over_http(host, 2380)
        assert not [key for key, value in host.environment().items() if "LISTEN" in key and "http://" in value]


def as_user(host, login, *command):
    return host.etcdctl(f"--user={login['etcd_auth_user']}:{login['etcd_auth_password']}", *command, check=False)


def authentication_is_on(host):
    return as_user(host, {"etcd_auth_user": "no", "etcd_auth_password": "body"}, "get", "a").returncode != 0
