---
breaking_changes:
  - >-
    maintain - refuses if another etcd cluster on the hosts would lose its quorum, or if its health cannot be seen.
    Repair that cluster first. If it has one or two members, set ``etcd_allow_downtime=true``.
  - >-
    maintain - refuses while the members run or have installed different minor versions of etcd, so that a package
    update no longer upgrades the cluster unchecked. Run ``upgrade`` first.
  - >-
    An etcd that runs without a systemd unit now counts as its host's member if the host has no configured unit, and the
    playbooks that change members refuse. To create another cluster beside it, give that its own ``etcd_service``.
bugfixes:
  - >-
    Members in containers or processes without a unit are no longer reported as no cluster, or as a cluster without
    quorum. ``status``, ``backup`` and ``defrag`` work on them, and no advice creates or restores a cluster over them.
  - maintain - waits until every other etcd on a host is healthy again, also one in a pod or a container.
  - >-
    upgrade - refuses to replace a binary or a package that another service also runs if that service could not start
    on the new version.
  - A unit is no longer stopped if systemd would stop another etcd along with it.
minor_changes:
  - etcd_node_info - the detail ``others`` lists the host's other etcds, and ``setup.unmanaged`` marks one without a unit.
