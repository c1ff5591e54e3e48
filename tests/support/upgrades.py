"""What the tests of versions share."""

import re

from ansible_collections.quorate.etcd.plugins.module_utils._model.releases import DEFAULT_RELEASE
from lab import etcd, programs
from support.advice import Command

# The lab's name for what the collection takes from the official site.
CURRENT = programs.release(DEFAULT_RELEASE)
DROP_IN = "/etc/systemd/system/etcd.service.d/zz-quorate-archive.conf"
V2_PASSWORD = "old-secret"
V2_KEY = ("set /flannel/network 10.1.0.0/16",)
V2_ACCOUNTS = (f"user add root:{V2_PASSWORD}", "user add app:other", "role add reader", "auth enable")


def versions(hosts):
    return [etcd.status(host).version for host in hosts]


def archive_of(version):
    return {"etcd_archive": str(programs.etcd_archive(version)[0])}


def stopped_early(lab, hosts, variables, *texts):
    """An upgrade that must fail with these words, before any member is restarted or has another program."""

    def state():
        return [(host.main_pid(), host.run("etcd --version").stdout, host.exists(DROP_IN)) for host in hosts]

    before = state()
    run = lab.playbook("upgrade", {"etcd": hosts}, vars=variables, check=False)
    assert run.rc, run.output
    assert all(text in run.output for text in texts), run.output
    assert "Take a snapshot on" not in "".join(re.findall(r"TASK \[.*", run.output))
    assert state() == before
    return run


def printed_commands(output):
    return [Command.parse(line) for line in dict.fromkeys(re.findall(r"`(ansible-playbook [^`]*)`", output))]


def leave_v2_data_behind(hosts, *commands):
    """On members with the v2 API: what these commands store reaches a raft snapshot, and then the API is turned off."""
    first = hosts[0]
    options = [f"--{name}-file={path}" for name, path in zip(("ca", "cert", "key"), first.tls or (), strict=False)]
    options.append(f"--endpoints=http{'s' * bool(first.tls)}://{first.address}:2379")
    for command in commands:
        first.run(["env", "ETCDCTL_API=2", "etcdctl", *options, *command.split()])
    for change in ("s/^ETCD_ENABLE_V2=.*/ETCD_SNAPSHOT_COUNT=1/", "/^ETCD_SNAPSHOT_COUNT=/d"):
        for host in hosts:
            host.run(f"sed -i '{change}' /etc/default/etcd && systemctl restart etcd")
            etcd.wait_healthy(host)


def follow_the_v2_cure(lab, host, output):
    output = next(line for line in output.splitlines() if f"{host.name}: " in line and "check v2store" in line)
    turn_on, *others = dict.fromkeys(re.findall(r"`(ansible-playbook [^`]*)`", output))
    Command.parse(turn_on).run(lab)
    listing, deleting = dict.fromkeys(re.findall(r"`(ETCDCTL_API=2 [^`]*)`", output))
    etcdctl = listing.removesuffix(" ls /")
    turn_off, list_users, list_roles, remove_user, remove_role = (
        f"{etcdctl} {re.search(f'`({words})`', output).group(1)}"
        for words in ("--username=root auth disable", "user list", "role list", "user remove NAME", "role remove NAME")
    )
    if "Insufficient credentials" in host.run(list_users, check=False).stderr:
        host.run(turn_off.replace("=root", f"=root:{V2_PASSWORD}"))
    for key in host.run(listing).stdout.split():
        host.run(deleting.replace("KEY", key))
    for user in host.run(list_users).stdout.split():
        host.run(remove_user.replace("NAME", user))
    for role in set(host.run(list_roles).stdout.split()) - {"root"}:
        host.run(remove_role.replace("NAME", role))
    assert len(others) == 2
    for line in others:
        Command.parse(line).run(lab)
