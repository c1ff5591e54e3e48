"""Keeps the simulation fast."""

import functools

import pytest


@pytest.fixture(scope="module", autouse=True)
def _remember_pure_results():
    """Thousands of plans would spend half of their time on the same few URLs and signatures."""
    # The collection can be imported only once pytest has been configured.
    from ansible_collections.quorate.etcd.plugins.module_utils._base import urls
    from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki

    with pytest.MonkeyPatch.context() as patch:
        for module, name in ((urls, "parse_url"), (urls, "is_ip"), (urls, "is_loopback"), (pki, "issuer_of")):
            patch.setattr(module, name, functools.cache(getattr(module, name)))
        yield
