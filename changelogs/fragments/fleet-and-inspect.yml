---
major_changes:
  - inspect - the new playbook and entry point says what fills the database, why the cluster is slow and which backups
    exist. ``etcd_inspect_bundle`` writes a support bundle.
  - status, backup and inspect serve several clusters in one run, if ``etcd_group`` names their groups.
minor_changes:
  - An ``etcd_report_file`` whose name ends in ``.html`` gets a web page. It used to get JSON.
  - status has the new warnings ``slow-network`` and ``unstable-leader``. ``slow-disk`` judges the present, and no longer
    the time since etcd started.
  - etcd_node_info - the new detail ``speed`` measures how fast the member is at present.
security_fixes:
  - A line of etcd's log that a message quotes is cut where a key's value or a password would begin.
bugfixes:
  - status says how to rejoin a lost majority that comes back after two restores. It used to take it for a foreign cluster.
