"""A second cluster for Kubernetes' events, on the hosts of the main one.

kube-apiserver has one CA file and one client certificate for all its clusters, so the two share a CA.
"""

from __future__ import annotations

import re

# An observation has the main cluster's CA file under this name instead of its path, which differs between set-ups.
# The text is empty if that cluster has no TLS.
MAIN_CLUSTERS_CA = "the main cluster's CA"


def is_for_events(service: str) -> bool:
    """kops and kubespray call it etcd-events. No other cluster shares a CA unasked, as that admits more clients."""
    return bool(re.search(r"(?i)(?<![a-z])events?(?![a-z])", service))
