"""A cluster in kubespray's layout: /etc/etcd.env, and certificates that are named for their hosts."""

from datetime import timedelta

from lab import Tls, etcd, handbuilt, programs
from lab.shell import in_parallel
from support.breakages.tls import Authority

SSL, ENV = "/etc/ssl/etcd/ssl", "/etc/etcd.env"
_UNIT = f"""[Service]
Type=notify
User=root
EnvironmentFile={ENV}
ExecStart=/usr/local/bin/etcd
NotifyAccess=all
Restart=always
[Install]
WantedBy=multi-user.target
"""


def pair(kind, host):
    return Tls(f"{SSL}/ca.pem", f"{SSL}/{kind}-{host.name}.pem", f"{SSL}/{kind}-{host.name}-key.pem")


def give(authority, host, kind, days=365):
    client = None if kind == "member" else f"etcd-{kind}-{host.name}"
    certificate, key = authority.issue(host, timedelta(days=days), client)
    host.write(pair(kind, host).cert, certificate)
    host.write(pair(kind, host).key, key, mode=0o600)


def install(host):
    host.run(f"install {programs.on_host(programs.etcd('3.5'))}/etcd* /usr/local/bin")


def cluster(hosts):
    """The first host alone has the CA's key. Returns that CA."""
    authority = Authority()
    ca = authority.certificate()

    def lay_out(host):
        member, admin, url = pair("member", host), pair("admin", host), f"https://{host.address}"
        settings = {
            "ETCD_NAME": host.name,
            "ETCD_DATA_DIR": "/var/lib/etcd",
            "ETCD_LISTEN_CLIENT_URLS": f"{url}:2379,https://127.0.0.1:2379",
            "ETCD_ADVERTISE_CLIENT_URLS": f"{url}:2379",
            "ETCD_LISTEN_PEER_URLS": f"{url}:2380",
            "ETCD_INITIAL_ADVERTISE_PEER_URLS": f"{url}:2380",
            "ETCD_INITIAL_CLUSTER": ",".join(f"{one.name}=https://{one.address}:2380" for one in hosts),
            "ETCD_METRICS": "basic",
            "ETCDCTL_ENDPOINTS": "https://127.0.0.1:2379",
            **dict(zip(("ETCDCTL_CACERT", "ETCDCTL_CERT", "ETCDCTL_KEY"), admin, strict=True)),
        }
        for prefix in ("ETCD", "ETCD_PEER"):
            keys = (f"{prefix}_TRUSTED_CA_FILE", f"{prefix}_CERT_FILE", f"{prefix}_KEY_FILE")
            settings |= {**dict(zip(keys, member, strict=True)), f"{prefix}_CLIENT_CERT_AUTH": "true"}
        install(host)
        host.write(ENV, "".join(f"{key}={value}\n" for key, value in settings.items()))
        host.write("/etc/systemd/system/etcd.service", _UNIT)
        host.write(admin.ca, ca)
        for kind in ("member", "admin", "node"):
            give(authority, host, kind)
        host.tls = admin

    in_parallel(lay_out, hosts)
    hosts[0].write(f"{SSL}/ca-key.pem", authority.key, mode=0o600)
    handbuilt.start(*hosts)
    etcd.put(hosts[0], "precious", "data")
    return authority


def read_as_admin(host):
    """As kubespray's etcdctl.sh does."""
    return host.run(f"env $(grep ^ETCDCTL_ {ENV}) etcdctl get precious --print-value-only").stdout.strip()
