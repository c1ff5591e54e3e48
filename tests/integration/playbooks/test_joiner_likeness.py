"""A joiner gets all that the members share, or the run says what it lacks."""

import json

import pytest
from lab import etcd, handbuilt
from support.advice import consent, status
from support.breakages import units
from support.clusters import assert_voters, boot, by_hand, refusal

PASSWORD = "a-long-password"
JWT = "/etc/etcd/jwt"
# Runs on a host. It logs in at one member, and reads with that token from another.
_READ_ELSEWHERE = """
import json, sys, urllib.request
def call(address, path, body, headers):
    request = urllib.request.Request(f"http://{address}:2379/v3/{path}", json.dumps(body).encode(), headers)
    return json.load(urllib.request.urlopen(request))
token = call(sys.argv[1], "auth/authenticate", {"name": "root", "password": sys.argv[3]}, {})["token"]
print(json.dumps(call(sys.argv[2], "kv/range", {"key": "cHJlY2lvdXM="}, {"Authorization": token})))
"""


@pytest.mark.slow
@pytest.mark.supplied
def test_a_joiner_has_the_members_settings_files_and_urls(lab):
    *members, joiner = hosts = boot(lab, 3)
    key = members[0].run("openssl ecparam -name prime256v1 -genkey -noout").stdout
    for host in members:
        settings = {
            "ETCD_AUTH_TOKEN": f"jwt,priv-key={JWT}.key,sign-method=ES256",
            "ETCD_ADVERTISE_CLIENT_URLS": f"http://{host.address}:2379,http://[{host.address6}]:2379",
            "ETCD_LISTEN_CLIENT_URLS": "http://0.0.0.0:2379,unix://etcd.sock:0",
            "ETCD_LISTEN_METRICS_URLS": f"http://{host.address}:2381",
            "ETCD_WAL_DIR": "/var/lib/etcd-wal/log",
            "ETCD_LOG_OUTPUTS": f"stderr,/var/log/etcd/{host.name}.log",
            "ETCD_MAX_WALS": 7 if host is members[0] else 9,
            "GOMAXPROCS": 3,
        }
        handbuilt.lay_out(host, members=members, settings=settings)
        host.write(f"{JWT}.key", key, mode=0o600)
        host.run(f"chown etcd {JWT}.key && install -d -o etcd -m 700 /var/lib/etcd-wal /var/log/etcd")
        drop_in = "[Service]\nWorkingDirectory=/var/lib/etcd\nProtectHome=yes\n"
        host.write("/etc/systemd/system/etcd.service.d/hardening.conf", drop_in)
        host.run("systemctl daemon-reload")
    handbuilt.start(*members)
    etcd.put(members[0], "precious", "data")
    units.enable_authentication(members[0], PASSWORD)
    login = {"etcd_auth_user": "root", "etcd_auth_password": PASSWORD}

    run = lab.playbook("cluster", vars=login, args=["-vvv", "--diff"])
    assert key.splitlines()[1] not in run.output and key.encode().hex()[80:160] not in run.output
    assert joiner.run(f"stat -c '%U %a' {JWT}.key").stdout == "etcd 600\n"
    answer = members[0].run(["python3", "-c", _READ_ELSEWHERE, members[0].address, joiner.address, PASSWORD])
    assert json.loads(answer.stdout)["count"] == "1"
    assert joiner.environment().items() >= {
        ("ETCD_ADVERTISE_CLIENT_URLS", f"http://{joiner.address}:2379,http://[{joiner.address6}]:2379"),
        ("ETCD_LISTEN_METRICS_URLS", f"http://{joiner.address}:2381"),
        ("ETCD_LOG_OUTPUTS", "stderr,/var/log/etcd/etcd3.log"),
        ("ETCD_MAX_WALS", "7"),
        ("GOMAXPROCS", "3"),
    }
    assert joiner.run("ls /var/lib/etcd-wal/log/*.wal /var/log/etcd/etcd3.log").stdout
    for warning in (
        "disagree on ETCD_MAX_WALS: 7 on etcd1; 9 on etcd2. This host gets 7.",
        "a URL like unix://etcd.sock:0 in ETCD_LISTEN_CLIENT_URLS",
        "unit sets ProtectHome= and WorkingDirectory=",
    ):
        assert warning in run.output, run.output
    assert lab.playbook("cluster", {"etcd": hosts}, vars=login).changed == 0


@pytest.mark.slow
def test_status_names_settings_that_differ_and_its_command_makes_them_agree(lab):
    hosts = by_hand(lab, 3)
    lab.playbook("cluster")
    units.set_to(hosts[1], "ETCD_MAX_WALS", 9)
    units.restart(hosts[1])
    (finding,) = status(lab)["findings"]
    assert (finding["code"], finding["fix"]) == ("settings-differ", None)
    assert "ETCD_MAX_WALS: unset on etcd1 and etcd3; 9 on etcd2" in finding["cause"]
    consent(lab, finding)
    assert status(lab)["findings"] == []


@pytest.mark.slow
def test_a_file_that_each_member_has_its_own_of_is_asked_for(lab):
    *members, joiner = hosts = by_hand(lab, 2, 1)
    for host in members:
        host.write("/etc/etcd/bundle.pem", f"# {host.name}\n")
        units.set_to(host, "SSL_CERT_FILE", "/etc/etcd/bundle.pem")
    refusal(lab, "cluster", {"etcd": hosts}, "etcd3: SSL_CERT_FILE names /etc/etcd/bundle.pem, which this host lacks")
    joiner.write("/etc/etcd/bundle.pem", "# its own\n")
    lab.playbook("cluster")
    assert_voters(hosts)
    assert joiner.read("/etc/etcd/bundle.pem") == "# its own\n"
