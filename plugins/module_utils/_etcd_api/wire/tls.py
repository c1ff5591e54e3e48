"""The TLS client for every connection that the collection makes. It judges certificates as Go programs do."""

from __future__ import annotations

import ssl

from ..._base.errors import QuorateError
from ..._base.pem_files import certificates_in
from ..._model.settings.tls_files import TlsFiles

# ssl.VERIFY_X509_PARTIAL_CHAIN, which has no name before Python 3.10.
_PARTIAL_CHAIN = 0x80000
# X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT
_SELF_SIGNED = 18
STRICTER_THAN_GO = (
    "OpenSSL also says so of one that has its CA's subject and no authority key ID, which etcd and etcdctl accept: "
    "issue it again with a subject of its own"
)


def tls_context(files: TlsFiles, *, ca_pem: str = "", check_name: bool = True, verify: bool = True) -> ssl.SSLContext:
    """It trusts `ca_pem`, else the CA file, else the system's CAs.

    Not create_default_context(): from Python 3.13 it refuses certificates that Go accepts. As in Go, an intermediate
    CA in the trusted file is trusted without its root.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= _PARTIAL_CHAIN
    context.check_hostname = check_name and verify
    if not verify:
        context.verify_mode = ssl.CERT_NONE
    elif ca_pem:
        context.load_verify_locations(cadata=ca_pem)
    elif files.ca_file:
        _trust(context, files.ca_file)
    else:
        context.load_default_certs()
    if files.cert_file or files.key_file:
        _identify(context, files)
    return context


def key_matches(files: TlsFiles) -> bool:
    """Whether the key file holds the key of the certificate."""
    try:
        tls_context(files, verify=False)
    except QuorateError:
        return False
    return bool(files.cert_file and files.key_file)


def rejection_cause(error: ssl.SSLCertVerificationError) -> str:
    if error.verify_code != _SELF_SIGNED:
        return error.verify_message
    return f"{error.verify_message}; {STRICTER_THAN_GO}"


def _trust(context: ssl.SSLContext, ca_file: str) -> None:
    try:
        context.load_verify_locations(cadata=certificates_in(ca_file))
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", "") or "it holds no certificate"
        raise QuorateError(f"The CA file {ca_file} cannot be used: {cause}. Give a readable PEM file.") from None


def _identify(context: ssl.SSLContext, files: TlsFiles) -> None:
    try:
        # With no password given, OpenSSL would ask the terminal for an encrypted key's.
        context.load_cert_chain(files.cert_file, files.key_file or None, password="")
    except (OSError, ValueError) as error:
        raise QuorateError(
            f"The certificate {files.cert_file} cannot be used with its key {files.key_file}: "
            f"{getattr(error, 'strerror', error)}. Give readable PEM files that belong together, without a passphrase."
        ) from None
