"""A stand-in for the site from which etcd's official archives come. It runs on the controller, inside the lab."""

from __future__ import annotations

import ssl
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from . import network, programs
from .host import Host
from .shell import run

_NAME = "github.com"


@contextmanager
def serving(folder: Path, hosts: Iterable[Host], *versions: str) -> Iterator[None]:
    """These hosts find the site under its real name until they reboot, and trust its certificate."""
    for version in versions:
        archive, checksum = programs.etcd_archive(version)
        release = folder / f"etcd-io/etcd/releases/download/v{programs.etcd_version(version)}"
        release.mkdir(parents=True)
        (release / archive.name).symlink_to(archive)
        (release / "SHA256SUMS").write_text(f"{checksum}  {archive.name}\n")
    certificate, key = folder / "site.crt", folder / "site.key"
    subject = ["-subj", f"/CN={_NAME}", "-addext", f"subjectAltName=DNS:{_NAME}"]
    run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, "-keyout", key, "-out", certificate)
    for host in hosts:
        host.run("cat >>/etc/ssl/certs/ca-certificates.crt", input=certificate.read_text())
        host.write("/run/hosts", f"{host.read('/etc/hosts')}{network.CONTROLLER} {_NAME}\n")
        host.run("mount --bind /run/hosts /etc/hosts")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer((network.CONTROLLER, 443), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
        try:
            yield
        finally:
            server.shutdown()
