"""Certificates in PEM files, for hosts, which have no library for them."""

from __future__ import annotations

import re

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[\sA-Za-z0-9+/=]+-----END CERTIFICATE-----")
_LARGEST_FILE = 1 << 20


def certificates_in(path: str) -> str:
    """A PEM file's certificates, without the key that some people keep in the same file."""
    with open(path, encoding="ascii", errors="replace") as file:
        return "".join(f"{block}\n" for block in certificate_blocks(file.read(_LARGEST_FILE)))


def certificate_blocks(text: str) -> list[str]:
    return _CERTIFICATE.findall(text)
