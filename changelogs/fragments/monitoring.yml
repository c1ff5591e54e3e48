---
minor_changes:
  - status warns with ``slow-disk`` when a member's own histograms prove that its disk is too slow for etcd.
  - etcd_node_info returns those histograms as ``disk_times``, with the detail ``disk``.
  - Alert rules for Prometheus come in ``examples/prometheus``, and ``docs/how-to/monitoring.md`` sets them up.
