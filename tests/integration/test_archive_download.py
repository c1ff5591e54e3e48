"""The sums beside an archive count only if they come over TLS. The mirrors are real servers on the loopback."""

import hashlib
import http.server
import io
import ssl
import tarfile
import threading
import urllib.error
import urllib.request
from types import SimpleNamespace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._member.install.archive import is_staged, stage
from support.scratch_certificates import Authority

NAME = "etcd-v3.5.33-linux-amd64.tar.gz"


def packed():
    program, content = b"#!/bin/sh\necho etcd Version: 3.5.33\n", io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        entry = tarfile.TarInfo("release/etcd")
        entry.size = len(program)
        tar.addfile(entry, io.BytesIO(program))
    return content.getvalue()


ARCHIVE = packed()
SHA256 = hashlib.sha256(ARCHIVE).hexdigest()


class Mirror(http.server.BaseHTTPRequestHandler):
    """/SCHEME/PORT/REST redirects to that scheme and port."""

    def do_GET(self):
        if self.path.startswith("/http"):
            _, scheme, port, rest = self.path.split("/", 3)
            self.send_response(302)
            self.send_header("Location", f"{scheme}://127.0.0.1:{port}/{rest}")
            self.end_headers()
            return
        body = f"{SHA256}  {NAME}\n".encode() if self.path == "/SHA256SUMS" else ARCHIVE
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def ports(tmp_path, monkeypatch):
    authority = Authority(tmp_path)
    monkeypatch.setenv("SSL_CERT_FILE", authority.cert)
    monkeypatch.setenv("no_proxy", "*")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*authority.issue("mirror", "serverAuth"))
    plain, secure = (http.server.HTTPServer(("127.0.0.1", 0), Mirror) for _ in range(2))
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    for server in (plain, secure):
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    yield SimpleNamespace(plain=plain.server_port, secure=secure.server_port)
    for server in (plain, secure):
        server.shutdown()
        server.server_close()


@pytest.mark.parametrize(
    "base",
    [
        "http://127.0.0.1:{plain}",
        "https://127.0.0.1:{secure}/http/{plain}",
        "https://127.0.0.1:{secure}/http/{plain}/https/{secure}",
        "http://127.0.0.1:{plain}/https/{secure}",
    ],
)
def test_one_plain_hop_needs_the_checksum(ports, tmp_path, base):
    url, folder = f"{base.format(**vars(ports))}/{NAME}", str(tmp_path / "bin")
    with pytest.raises(QuorateError, match=r"without TLS.*etcd_archive_checksum"):
        stage(url, "", "3.5", folder)
    assert not is_staged(folder)
    assert stage(url, SHA256, "3.5", folder) == "3.5.33"


def test_https_may_redirect_to_https_and_have_a_query(ports, tmp_path):
    url = f"https://127.0.0.1:{ports.secure}/https/{ports.secure}/{NAME}?signature=hunter2"
    assert stage(url, "", "3.5", str(tmp_path / "bin")) == "3.5.33"


@pytest.mark.parametrize("path", ["other.tar.gz?signature=hunter2", "a b.tar.gz?signature=hunter2"])
def test_no_error_quotes_the_query(ports, tmp_path, path):
    with pytest.raises(QuorateError) as error:
        stage(f"https://127.0.0.1:{ports.secure}/{path}", "", "3.5", str(tmp_path / "bin"))
    assert "hunter2" not in str(error.value)


def test_a_mirror_whose_ca_lacks_key_usage_serves_python_313_too(ports, tmp_path, monkeypatch):
    """That Python's default context has this flag, and the scratch CA has no keyUsage."""

    def strict():
        context = ssl.create_default_context()
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "_create_default_https_context", strict)
    url = f"https://127.0.0.1:{ports.secure}/{NAME}"
    with pytest.raises(urllib.error.URLError, match="key usage"):
        urllib.request.build_opener().open(url)
    assert stage(url, "", "3.5", str(tmp_path / "bin")) == "3.5.33"
