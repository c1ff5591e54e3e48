---
minor_changes:
  - status - the new error ``apiserver-down`` reports a kube-apiserver that keeps exiting, is stopped or does not get
    ready, with the cause from its log.
  - status, cluster - name Kubernetes' own certificates on an API server's host when they expire soon or have expired,
    and print the commands for ``kubeadm certs renew``.
breaking_changes:
  - status - these now fail the run. An API server is down, is kept stopped, or its host is unreachable. It cannot
    connect to one of its clusters, even if it still lives on old connections. One of its certificates expires within a
    day. Follow the printed advice, and take hosts that are out of service out of the group ``kube_apiserver``.
  - cluster, rotate_ca - a second cluster whose ``etcd_service`` has the word ``events`` in it gets the CA of the main
    cluster on the same hosts, because an API server could not use it otherwise. An existing one moves to that CA with
    its next rotation. To give it a CA of its own as before, set ``etcd_tls=generate``.
bugfixes:
  - cluster - on kubeadm's stacked etcd, kubelet's probes follow a change of ``ETCD_LISTEN_METRICS_URLS``. They stayed
    behind, so kubelet killed each member every few minutes. ``status`` reports a manifest in that state as
    ``cannot-start``. Settings that leave kubelet or the node's API server with no usable listener are refused.
  - cluster - on stacked etcd with the API server down, no longer advise to edit ``etcd.external.endpoints``.
  - rotate_ca, cluster - never give an API server certificates with which it would lose a cluster in
    ``--etcd-servers-overrides``.
