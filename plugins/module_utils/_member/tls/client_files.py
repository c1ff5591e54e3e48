"""Choosing, among this host's PEM files, those with which it can talk to its cluster."""

from __future__ import annotations

import contextlib
import glob
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

from ..._base.errors import QuorateError
from ..._base.pem_files import certificates_in
from ..._base.urls import Url
from ..._model.settings.tls_files import CA_KEYS, TlsFiles, trusted_ca_file

# Client certificates that people keep beside the CA, for clusters whose own certificates are for serving only.
_CLIENT_FILES = ("healthcheck-client", "client", "etcd-client", "../apiserver-etcd-client")
_PROBE_SECONDS = 1
# An attempt is "untrusted" if the server's certificate is not accepted, "rejected" if the client's certificate is not
# accepted, and "silent" if nothing answers.
_Verdict = Literal["works", "untrusted", "rejected", "silent"]


def choose_tls_files(settings: Mapping[str, str], given: TlsFiles, urls: Sequence[Url]) -> TlsFiles:
    """What the user has not given is found by trying it at `urls`. Where nothing answers, the usual files count."""
    trusted = trusted_ca_file(settings)
    ca_file = given.ca_file or trusted
    pairs = [(given.cert_file, given.key_file)] if given.cert_file else _client_pairs(settings, ca_file)
    choices = [TlsFiles(ca_file, *pair) for pair in pairs] or [TlsFiles(ca_file)]
    if _attempt(choices[0], urls, verify=True) in ("works", "silent"):
        return choices[0]
    files = next((files for files in choices if _attempt(files, urls, verify=False) != "rejected"), choices[0])
    if given.ca_file:
        return files
    # ETCD_TRUSTED_CA_FILE verifies clients, and need not hold the CA of the server's certificate.
    others = (replace(files, ca_file=path) for path in _ca_files(settings, trusted))
    return next((other for other in others if _attempt(other, urls, verify=True) != "untrusted"), files)


def _client_pairs(settings: Mapping[str, str], ca_file: str) -> list[tuple[str, str]]:
    pairs = [
        (settings.get(f"ETCD_{side}CERT_FILE", ""), settings.get(f"ETCD_{side}KEY_FILE", ""))
        for side in ("", "PEER_", "CLIENT_")
    ]
    for stem in (os.path.normpath(f"{os.path.dirname(ca_file)}/{name}") for name in _CLIENT_FILES):
        pairs += [(f"{stem}.crt", f"{stem}.key"), (f"{stem}.pem", f"{stem}-key.pem")]
    return [pair for pair in dict.fromkeys(pairs) if all(map(os.path.isfile, pair))]


def _ca_files(settings: Mapping[str, str], trusted: str) -> list[str]:
    """List the CA files to try: those in the settings, those beside them, the system's, and the server's chain."""
    named = [settings[key] for key in CA_KEYS if settings.get(key)]
    own = settings.get("ETCD_CERT_FILE", "")
    folders = dict.fromkeys(os.path.dirname(path) for path in (own, *named) if path)
    beside = [path for folder in folders for path in sorted(glob.glob(f"{glob.escape(folder)}/*"))]
    likely = [path for path in beside if re.search(r"(?i)(ca|root|chain|bundle)[^/]*\.(crt|pem)$", path)]
    # A certificate alone vouches for no other member, so it must not displace a CA that etcdctl could use.
    may_use_own = os.path.isfile(own) and (not trusted or certificates_in(own).count("BEGIN") > 1)
    # The empty path stands for the system's CAs.
    paths = [trusted, *named, *likely, ""]
    if may_use_own:
        paths.append(own)
    return list(dict.fromkeys(paths))


def _attempt(files: TlsFiles, urls: Sequence[Url], *, verify: bool) -> _Verdict:
    """Try the files on a request that sends no login. If nothing answers, other files would not help either."""
    import http.client
    import ssl

    from ..._etcd_api.wire.tls import tls_context

    for url in urls[:2]:
        try:
            context = tls_context(files, check_name=False, verify=verify)
            probe = http.client.HTTPSConnection(url.host, url.port, timeout=_PROBE_SECONDS, context=context)
            with contextlib.closing(probe):
                probe.request("GET", "/version")
                probe.getresponse().read()
            return "works"
        except ssl.SSLCertVerificationError:
            return "untrusted"
        except QuorateError:
            return "untrusted" if verify else "rejected"
        except (ssl.SSLError, ConnectionResetError, BrokenPipeError):
            return "rejected"
        except (OSError, http.client.HTTPException):
            continue
    return "silent"
