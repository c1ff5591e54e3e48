"""Copies of a member's data, on real etcd of every version: what they hold, and whom their scratch etcd serves."""

import http.client
import ssl
import subprocess
from contextlib import closing
from pathlib import Path

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._backup.drill import run_drill
from ansible_collections.quorate.etcd.plugins.module_utils._etcd_api.snapshot_facts import snapshot_facts
from ansible_collections.quorate.etcd.plugins.module_utils._member import scratch_etcd
from ansible_collections.quorate.etcd.plugins.module_utils._member.datadir import read_data
from ansible_collections.quorate.etcd.plugins.module_utils._member.survivor_copy import snapshot_from_data
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups import Backup
from lab import programs
from support.scratch_certificates import Authority

pytestmark = pytest.mark.slow
every_version = pytest.mark.parametrize("version", ["3.3", "3.4", "3.5"])


def snapshot_of(node, folder):
    (folder / "work").mkdir(exist_ok=True)
    data = read_data(str(node.folder / node.name))
    return snapshot_from_data(data, str(programs.etcd(node.version) / "etcd"), str(folder / "work"), 30)


def keys_in(snapshot, node, folder):
    backup = Backup(name="survivor.db", path=snapshot, size=Path(snapshot).stat().st_size)
    outcome = run_drill(backup, None, str(programs.etcd(node.version) / "etcd"), str(folder / "drill"), 30)
    return outcome.values["keys"]


def answers(port, context):
    """Whether the port gives its version to a client with this TLS context, or with None over plain HTTP."""
    if context:
        web = http.client.HTTPSConnection("127.0.0.1", port, timeout=5, context=context)
    else:
        web = http.client.HTTPConnection("127.0.0.1", port, timeout=5)
    try:
        with closing(web):
            web.request("GET", "/version")
            return web.getresponse().status == 200
    except (OSError, http.client.HTTPException):
        return False


def client_with(*certificate_and_key):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    if certificate_and_key:
        context.load_cert_chain(*certificate_and_key)
    return context


@every_version
def test_a_scratch_etcd_serves_only_the_holder_of_its_key(scratch, tmp_path, monkeypatch, version):
    survivor, *lost = scratch.cluster(3, version)
    for number in range(5):
        assert survivor.put(f"secret/{number}", b"value")
    survivor.enable_auth("password")
    for node in (*lost, survivor):
        node.kill()
    strangers = [None, client_with(), client_with(*Authority(tmp_path).issue("root", "clientAuth"))]
    served = []

    class Watched(subprocess.Popen):
        """Tries both ports of a scratch etcd just before it is stopped, when it is certain to serve."""

        def terminate(self):
            flags = dict(word.split("=", 1) for word in self.args if "=" in word)
            ports = [int(flags[f"--listen-{side}-urls"].rpartition(":")[2]) for side in ("client", "peer")]
            try:
                assert not any(answers(port, stranger) for port in ports for stranger in strangers)
                key = Path(flags["--key-file"])
                assert (key.stat().st_mode | key.parent.stat().st_mode) & 0o077 == 0
                served.extend(answers(port, client_with(flags["--cert-file"], key)) for port in ports)
            finally:
                super().terminate()

    monkeypatch.setattr(scratch_etcd.subprocess, "Popen", Watched)
    snapshot = snapshot_of(survivor, tmp_path)
    assert snapshot_facts(snapshot).revision == 6
    assert keys_in(snapshot, survivor, tmp_path) == 5
    # Both ports of the copy, and both of the drill.
    assert served == [True] * 4
