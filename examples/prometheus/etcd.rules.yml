---
# Alerts for etcd 3.3 to 3.6. docs/how-to/monitoring.md has the scrape configuration that they expect:
# one job for each cluster, whose name begins with etcd, and one target for each voter.
groups:
  - name: etcd
    rules:
      - alert: EtcdMemberDown
        expr: up{job=~"etcd.*"} == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The etcd member {{ $labels.instance }} does not answer Prometheus.
          description: Run quorate.etcd.status. If it finds the member healthy, check the way to its metrics listener.

      - alert: EtcdNoLeader
        expr: etcd_server_has_leader{job=~"etcd.*"} == 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: The etcd member {{ $labels.instance }} has no leader, and takes no writes.
          description: It is cut off from the others, or the cluster has lost quorum. Run quorate.etcd.status.

      # The members that are down or have no leader, against the failures that a cluster of this size can take.
      # With none of those the left side is empty, so a healthy cluster of one or two draws no alert.
      - alert: EtcdQuorumAtRisk
        expr: |
          count by (job) (up{job=~"etcd.*"} unless etcd_server_has_leader == 1)
            >= floor((count by (job) (up{job=~"etcd.*"}) - 1) / 2)
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: The cluster {{ $labels.job }} lacks {{ $value }} of its members, and can take no further failure.
          description: Quorum is lost, or goes with the next member. Stop no other, and run quorate.etcd.status.

      # A rolling restart changes the leader once, and a member counts one more when it starts.
      - alert: EtcdFrequentLeaderChanges
        expr: max by (job) (increase(etcd_server_leader_changes_seen_total{job=~"etcd.*"}[15m])) >= 4
        labels:
          severity: warning
        annotations:
          summary: The cluster {{ $labels.job }} has changed its leader {{ $value | printf "%.0f" }} times in 15 minutes.
          description: Writes pause at each election. Look for a slow disk, a lack of CPU, or a network that loses packets.

      - alert: EtcdDatabaseNearQuota
        expr: etcd_mvcc_db_total_size_in_bytes{job=~"etcd.*"} / etcd_server_quota_backend_bytes >= 0.8
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The database of {{ $labels.instance }} fills {{ $value | humanizePercentage }} of its quota.
          description: At 100% the cluster refuses writes. Run quorate.etcd.defrag, or raise ETCD_QUOTA_BACKEND_BYTES.

      # The limits for the 99th percentile are 10 and 25 ms, and the next buckets end at 16 and 32 ms. These two rules
      # count the samples beyond those, as histogram_quantile would guess at what lies within a bucket. Ten slow
      # samples are needed, since on a quiet cluster a single one is more than 1%.
      - alert: EtcdSlowWalSync
        expr: |
          (
            increase(etcd_disk_wal_fsync_duration_seconds_count{job=~"etcd.*"}[10m])
              - ignoring (le) increase(etcd_disk_wal_fsync_duration_seconds_bucket{le="0.016"}[10m])
              >= 10
          ) / increase(etcd_disk_wal_fsync_duration_seconds_count[10m]) > 0.01
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: On {{ $labels.instance }}, {{ $value | humanizePercentage }} of the log's syncs take over 16 ms.
          description: 99% should take under 10 ms. Give etcd a faster disk, or one of its own.

      - alert: EtcdSlowCommit
        expr: |
          (
            increase(etcd_disk_backend_commit_duration_seconds_count{job=~"etcd.*"}[10m])
              - ignoring (le) increase(etcd_disk_backend_commit_duration_seconds_bucket{le="0.032"}[10m])
              >= 10
          ) / increase(etcd_disk_backend_commit_duration_seconds_count[10m]) > 0.01
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: On {{ $labels.instance }}, {{ $value | humanizePercentage }} of the commits take over 32 ms.
          description: 99% should take under 25 ms. Give etcd a faster disk, or one of its own.
