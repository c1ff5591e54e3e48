"""Finding the certificates in PEM text. Hosts have no library for that."""

from __future__ import annotations

import re

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[\sA-Za-z0-9+/=]+-----END CERTIFICATE-----")


def certificate_blocks(text: str) -> list[str]:
    return _CERTIFICATE.findall(text)
