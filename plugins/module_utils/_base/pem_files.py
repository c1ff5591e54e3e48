"""Reading the certificates in a PEM file."""

from __future__ import annotations

from .pem import certificate_blocks

_LARGEST_FILE = 1 << 20


def certificates_in(path: str) -> str:
    """A PEM file's certificates, without the key that some people keep in the same file."""
    with open(path, encoding="ascii", errors="replace") as file:
        return "".join(f"{block}\n" for block in certificate_blocks(file.read(_LARGEST_FILE)))
