"""What breaks an API server, and what a person does to mend it."""

from datetime import timedelta

from lab import control_plane, etcd, kube, wait_until
from support.breakages import tls
from support.stacked import pid_of

_HELD = "/etc/systemd/system/kube-apiserver.service.d/zz-quorate-held.conf"


def stop_the_api_server(scene):
    scene.first.run("systemctl disable kube-apiserver && systemctl kill --signal=KILL kube-apiserver")
    scene.first.run("systemctl stop kube-apiserver")


def start_api_server(scene, port):
    scene.servers = [scene.first]
    scene.lab.kube.unit(scene.first, [f"http://{host.address}:{port}" for host in scene.hosts], wait=port == 2379)


def strand_the_api_server(scene):
    scene.servers = [scene.first]
    scene.lab.kube.unit(scene.first, [f"http://{scene.last.address}:2379"])
    scene.lab.playbook("remove", {"etcd": scene.hosts}, vars={"etcd_remove": scene.last.name})
    scene.hosts.pop()


def expire_the_api_servers_certificate(scene):
    scene.servers = [scene.first]
    tls.add_api_server(scene.lab, scene.hosts, scene.authority, lasts=timedelta(days=-1), wait=False)


def shadow_the_manifest(scene):
    scene.servers = [scene.first]
    pod = scene.lab.kube.static_pod(scene.first, [f"http://{host.address}:2379" for host in scene.hosts], wait=False)
    scene.first.run(["cp", pod.path, f"{pod.path}.bak"])


def kill_the_api_server(scene):
    start_api_server(scene, 2379)
    scene.first.run("systemctl kill --signal=KILL kube-apiserver && systemctl stop kube-apiserver")


def start_the_api_server_again(scene):
    scene.first.run("systemctl reset-failed kube-apiserver.service; systemctl start kube-apiserver.service")


def hold_the_api_server(scene):
    kill_the_api_server(scene)
    scene.first.write(_HELD, f"[Unit]\nConditionPathExists=!{_HELD}\n")
    scene.first.run("systemctl daemon-reload")


def release_the_api_server(scene):
    scene.first.run(f"rm {_HELD} && systemctl daemon-reload && systemctl start kube-apiserver.service")


def give_the_api_server_an_hour(scene):
    scene.servers = [scene.first]
    tls.add_api_server(scene.lab, scene.hosts, scene.authority, lasts=timedelta(hours=1))


def move_the_probes(old, new):
    def move(scene):
        before = pid_of(scene.first, "etcd")
        scene.first.run(["sed", "-i", f"s/ort: {old}$/ort: {new}/", control_plane.ETCD_MANIFEST])
        wait_until(lambda: pid_of(scene.first, "etcd") not in (0, before), "kubelet to replace the pod", 240)
        etcd.wait_healthy(scene.first)
        kube.ApiServer(scene.first, kube.MANIFEST).wait_ready()

    return move


def name_a_wrong_api_server_file(scene):
    start_api_server(scene, 2379)
    scene.variables["kube_apiserver_config_file"] = "/etc/hostname"
