"""A kubelet with containerd, and the images of the control plane's pods."""

from __future__ import annotations

import hashlib
import json
import tarfile
from pathlib import Path

from . import cache, programs
from .host import Host
from .kubeadm import IMAGE_REPOSITORY
from .templating import render

_PAUSE_IMAGE = f"{IMAGE_REPOSITORY}/pause:lab"
_LOADER = "lib64/ld-linux-x86-64.so.2"
_LIBC = "lib/x86_64-linux-gnu/libc.so.6"
_KERNEL_SETTINGS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/keys/root_maxbytes": 25000000,
}


def images() -> Path:
    def build(folder: Path) -> None:
        busybox = {"bin/busybox": programs.container_runtime() / "busybox"}
        _write_image(folder / "pause.tar", _PAUSE_IMAGE, busybox, ["/bin/busybox", "sleep", "2147483647"])
        # conda-forge's build names a loader, though it needs no library.
        server = {"bin/kube-apiserver": programs.kubernetes() / "kube-apiserver", _LOADER: Path("/", _LOADER)}
        tag = f"{IMAGE_REPOSITORY}/kube-apiserver:v{programs.KUBERNETES}"
        _write_image(folder / "kube-apiserver.tar", tag, server, ["/bin/kube-apiserver"])

    return cache.folder(f"programs/images-{programs.KUBERNETES}", build)


def etcd_image_tag(version: str) -> str:
    return f"{programs.etcd_version(version)}-0"


def control_plane_images(etcd: str) -> Path:
    """The other three pods of a control plane. As in Kubernetes' own images, there is no shell."""

    def build(folder: Path) -> None:
        libraries = {name: Path("/", name) for name in (_LOADER, _LIBC)}
        files = {f"usr/local/bin/{path.name}": path for path in programs.etcd(etcd).iterdir()}
        tag = f"{IMAGE_REPOSITORY}/etcd:{etcd_image_tag(etcd)}"
        _write_image(folder / "etcd.tar", tag, {**files, **libraries}, ["/usr/local/bin/etcd"])
        for path in programs.kubernetes_controllers().iterdir():
            tag = f"{IMAGE_REPOSITORY}/{path.name}:v{programs.KUBERNETES}"
            _write_image(folder / f"{path.name}.tar", tag, {f"bin/{path.name}": path, **libraries}, [path.name])

    return cache.folder(f"programs/images-{programs.KUBERNETES}-etcd-{etcd}", build)


def start(host: Host) -> None:
    """A kubelet that runs static pods, and knows no API server."""
    install(host, images())
    host.write("/var/lib/kubelet/config.yaml", render("kubelet.yaml"))
    host.run("systemctl start kubelet")


def install(host: Host, *image_folders: Path, for_kubeadm: bool = False) -> None:
    """Run containerd with these images, and enable the kubelet without starting it."""
    runtime = programs.on_host(programs.container_runtime())
    host.run(f"ln -sf {runtime}/containerd* {runtime}/ctr {runtime}/runc /usr/local/bin")
    host.write("/etc/containerd/config.toml", render("containerd.toml", pause_image=_PAUSE_IMAGE))
    host.write("/etc/systemd/system/containerd.service", render("containerd.service"))
    unit = render("kubelet.service", kernel_settings=_KERNEL_SETTINGS, for_kubeadm=for_kubeadm)
    host.write("/etc/systemd/system/kubelet.service", unit)
    host.run("systemctl enable --now containerd")
    for archive in (archive for folder in image_folders for archive in folder.glob("*.tar")):
        host.run(["ctr", "--namespace=k8s.io", "images", "import", "--snapshotter=native", programs.on_host(archive)])
    host.run("systemctl enable kubelet")


def _write_image(path: Path, tag: str, files: dict[str, Path], entrypoint: list[str]) -> None:
    """Write a one-layer image in the format of ``docker save``."""
    layer, config, manifest = (path.with_name(name) for name in ("layer", "config.json", "manifest.json"))
    with tarfile.open(layer, "w", dereference=True) as archive:
        for name, source in files.items():
            archive.add(source, name)
    description = {
        "architecture": "amd64",
        "os": "linux",
        "config": {"Entrypoint": entrypoint, "Env": ["PATH=/usr/local/bin:/bin"]},
        "rootfs": {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer.read_bytes()).hexdigest()}"]},
    }
    config.write_text(json.dumps(description))
    manifest.write_text(json.dumps([{"Config": config.name, "RepoTags": [tag], "Layers": [layer.name]}]))
    with tarfile.open(path, "w") as archive:
        for part in (layer, config, manifest):
            archive.add(part, part.name)
            part.unlink()
