---
breaking_changes:
  - A new cluster no longer gets an etcd that is out of support or can damage data, such as the packages of Debian 12
    and 13. It gets etcd's release archive, also if such an etcd is installed already, and so does a joiner of a current
    cluster. On hosts with no internet, set ``etcd_archive``, or keep the old etcd with ``etcd_install=package``.
  - A new cluster, and one that is restored onto empty hosts, compacts its history after one hour. If your clients read
    older revisions, set ``ETCD_AUTO_COMPACTION_RETENTION`` in ``etcd_settings``. A cluster that exists is not changed.
  - An etcd that serves plain HTTP on localhost alone is no longer opened to the network by cluster, replace, restart or
    restore. Run enable_tls first, or set ``etcd_tls=disabled``.
  - status now fails for a member that would not survive its next start, for a nearly full disk, for a database that
    uses 90% of its quota, for a certificate on its last day, for a CA in its last week, and for a member's host that
    it cannot reach. Follow the finding. No job restarts a member that would not come back.
major_changes:
  - A new cluster has etcd's corruption checks, a peer port that admits only the members' peer certificates and, where
    the collection writes the unit, a sandbox. Joiners, restores, upgrades and both TLS jobs keep them.
  - status reports what an older cluster lacks as ``no-compaction``, ``plain-http``, ``peer-port-open`` and
    ``file-permissions``. Each has a fix that works while the cluster serves.
minor_changes:
  - status - ``etcd_fail_on`` and ``etcd_ignore_findings`` decide which findings fail the run.
  - status - the new findings ``disk-space``, ``data-in-memory`` and ``data-left-behind``.
  - The result and the report have their ``time``, each member's ``quota`` and ``db_size_in_use``, and each finding's
    ``ignored``.
  - upgrade - etcd's corruption checks become feature gates on the way to 3.6 and later.
bugfixes:
  - With several names in ``ETCD_PEER_CERT_ALLOWED_CN``, a certificate that has any of them is valid. All but the first
    used to be reissued.
