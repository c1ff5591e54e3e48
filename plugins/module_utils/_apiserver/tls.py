"""The three files with which an API server proves itself to etcd."""

from __future__ import annotations

import re
import ssl
from dataclasses import dataclass

from .._tls import client_context

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[A-Za-z0-9+/=\s]+-----END CERTIFICATE-----")


@dataclass(frozen=True)
class Tls:
    ca_file: str = ""
    cert_file: str = ""
    key_file: str = ""

    def context(self) -> ssl.SSLContext:
        context = client_context()
        try:
            if self.ca_file:
                context.load_verify_locations(cadata=certificates(self.ca_file))
            else:
                context.load_default_certs()
        except (OSError, ValueError):
            raise OSError(f"{self.ca_file} is missing or holds no certificate") from None
        if (self.cert_file or self.key_file) and not self.load_pair(context):
            raise OSError(f"{self.cert_file} and {self.key_file} are not a readable certificate and its key")
        return context

    def load_pair(self, context: ssl.SSLContext) -> bool:
        try:
            # With no password given, OpenSSL would ask the terminal for an encrypted key's.
            context.load_cert_chain(self.cert_file, self.key_file, password="")
        except (OSError, ValueError):
            return False
        return True

    @property
    def key_matches(self) -> bool:
        return self.load_pair(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))


def certificates(path: str) -> str:
    """The certificates in a PEM file, which may hold a key as well. Empty when it cannot be read."""
    try:
        with open(path, encoding="ascii", errors="replace") as file:
            return "".join(block + "\n" for block in _CERTIFICATE.findall(file.read(1 << 20)))
    except (OSError, ValueError):
        return ""
