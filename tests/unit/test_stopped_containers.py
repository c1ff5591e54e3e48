"""Reading what `docker inspect` and `podman inspect` say of a container."""

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._member.config.stopped_containers import from_inspection


def inspected(*argv, image="quay.io/coreos/etcd:v3.5.30", running=False, labels=None):
    config = {"Image": image, "Env": ["PATH=/bin", "ETCD_DATA_DIR=/data/kv", "ETCD_ROOT_PASSWORD=hunter2hunter2"]}
    entry = {
        "Name": "/kv",
        "Path": argv[0],
        "Args": list(argv[1:]),
        "State": {"Running": running, "Restarting": False},
        "Config": {**config, "WorkingDir": "", "Labels": labels},
        "Mounts": [{"Type": "volume", "Source": "/var/lib/docker/volumes/kv/_data", "Destination": "/data"}],
    }
    return from_inspection("docker", entry)


@pytest.mark.parametrize(
    "argv", [("/usr/local/bin/etcd", "--name", "a"), ("/opt/scripts/entrypoint.sh", "/opt/scripts/run.sh")]
)
def test_a_stopped_member_has_its_data_on_the_host(argv):
    setup = inspected(*argv)
    assert (setup.unmanaged, setup.pid, setup.exists) == ("in docker's container kv", 0, False)
    assert setup.settings["ETCD_DATA_DIR"] == "/var/lib/docker/volumes/kv/_data/kv"
    assert "hunter2" not in repr(setup)


def test_other_containers_are_no_stopped_members():
    assert not inspected("etcd", running=True)
    assert not inspected("etcdctl", "snapshot", "save")
    assert not inspected("etcd", "--version")
    assert not inspected("etcd", "grpc-proxy", "start")
    assert not inspected("/entrypoint.sh", image="example/etcd-backup:1")
    assert not inspected("etcd", labels={"io.kubernetes.pod.name": "etcd-0"})
