minor_changes:
  - access - ``etcd_auth_reset_password`` sets a new password for ``etcd_auth_user`` when the old one is lost. The
    finding ``access-denied`` prints the command.
  - restart - ``etcd_restart`` names the members to restart. The refusal of ``--limit`` prints that command.
  - remove - the refusal to remove every member prints how to retire the cluster and stop its backup timer.
bugfixes:
  - replace - a member whose URLs have DNS names that still lead to its host keeps its name and those URLs. Before,
    it was renamed and got URLs with addresses, as in a cluster that was formed by DNS SRV discovery.
