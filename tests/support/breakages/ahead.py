"""What leaves a member serving, and will stop it soon or at its next start."""

from datetime import timedelta

from lab import etcd, handbuilt
from support.clusters import boot

from . import disks, tls, units

NAMED_AFTER_THE_HOST = """[Service]
Type=notify
User=etcd
WorkingDirectory=/var/lib/etcd
ExecStart=/usr/bin/etcd --name %H \\
  --listen-client-urls http://0.0.0.0:2379 --advertise-client-urls http://{address}:2379
[Install]
WantedBy=multi-user.target
"""


def found_under_the_hosts_name(lab):
    """One member, whose unit names no data directory. So that is /var/lib/etcd/HOST.etcd."""
    (host,) = boot(lab, 1)
    handbuilt.install(host)
    host.write("/etc/systemd/system/etcd.service", NAMED_AFTER_THE_HOST.format(address=host.address))
    host.run("systemctl daemon-reload && systemctl enable --now etcd")
    etcd.put(host, "precious", "data")
    return host


def rename(host, name="renamed"):
    host.run(f"hostname {name} && systemctl daemon-reload")


def rename_and_restart(host):
    rename(host)
    units.restart(host)


def name_the_old_data_dir(host):
    """As the finding says. The old name keeps the member's name as the tests expect it."""
    rename(host, host.name)
    units.add_to_the_service(host, f"Environment=ETCD_DATA_DIR=/var/lib/etcd/{host.name}.etcd")
    units.restart(host)


def leave_one_mebibyte(host):
    disks.move_to_a_small_disk(host)
    host.run(f"cat /dev/zero >{disks.DATA}/ballast; truncate --size=-1M {disks.DATA}/ballast")


def take_the_database_from_etcds_user(host):
    host.run(f"chown root {disks.DB}")


def nearly_fill_the_quota(host):
    """With old revisions of one key. The cluster must have SMALL_QUOTA."""
    quota = disks.SMALL_QUOTA["ETCD_QUOTA_BACKEND_BYTES"]
    # The quota counts free pages too, and a large value leaves many of them.
    for share, size in ((0.8, 50_000), (0.91, 10_000)):
        host.etcdctl("defrag", "--cluster")
        while disks.size_in_use(host) < share * quota:
            host.etcdctl("put", "rewritten", input="x" * size)


def let_a_certificate_last_an_hour(host, authority):
    tls.give(host, "peer", authority.issue(host, lasts=timedelta(hours=1)))


def let_the_ca_last_two_days(hosts, authority):
    certificate = authority.certificate(timedelta(days=2))
    for host in hosts:
        host.write(f"{tls.PKI}/ca.crt", certificate)
        units.restart(host)
