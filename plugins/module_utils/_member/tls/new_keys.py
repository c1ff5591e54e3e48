"""Keys that are made on the host, with any openssl from 1.0.2."""

from __future__ import annotations

from ..._base.command import run


def new_private_key() -> str:
    # Left to itself, OpenSSL 1.0.2 spells out the curve's parameters, and etcd rejects such a key.
    options = ["-pkeyopt", "ec_paramgen_curve:P-256", "-pkeyopt", "ec_param_enc:named_curve"]
    return run(["openssl", "genpkey", "-algorithm", "EC", *options]).stdout
