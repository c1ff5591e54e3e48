"""A TLS client that judges certificates as etcd and Kubernetes do."""

from __future__ import annotations

import ssl

# ssl.VERIFY_X509_PARTIAL_CHAIN, which has no name before Python 3.10.
_PARTIAL_CHAIN = 0x80000


def client_context() -> ssl.SSLContext:
    """Not create_default_context(): from Python 3.13 it refuses certificates that Go programs accept.

    As in Go, an intermediate CA in the trusted file is trusted without its root.
    """
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= _PARTIAL_CHAIN
    return context
