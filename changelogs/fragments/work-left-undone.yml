---
breaking_changes:
  - >-
    A run that has skipped work now fails, after it has done the rest. That covers a host that ``cluster``,
    ``restart`` or ``defrag`` could not reach, an API server that was not updated, and a backup schedule that missed a
    member. Bring such a host back, remove it with ``remove``, or take it out of the inventory. Run ``cluster`` on the
    whole group, without ``serial``.
  - >-
    The playbooks fail if ``--limit`` leaves out the whole etcd group, if ``--tags`` or ``--skip-tags`` selects none of
    their tasks, and with ``--start-at-task``. Leave these options out. A playbook of your own that has other plays too
    is not affected.
  - >-
    ``remove`` refuses an entry of ``etcd_remove`` that matches no member and no earlier removal. Take such entries out.
  - >-
    A run is refused if ``kube_apiserver_group`` names a group that the inventory lacks. Correct it, or set it to
    ``none``. For the playbook ``cluster``, give it as an extra variable.
  - >-
    A run is refused if ``etcd_group`` differs between the hosts of a play, or if another variable that counts for the
    whole run differs between the hosts of the group. So is an ``upgrade`` with different values of ``etcd_version``.
    Give each cluster its own play, and set such variables once for the group.
  - >-
    A join is refused if the members' data differs or cannot be compared. Before etcd 3.5.10 the comparison needs
    etcdctl on the members. Install it, or set ``etcd_verify_data=false``.
security_fixes:
  - >-
    ``remove`` and ``replace`` delete the private keys that the collection has made on the host, including the CA's
    key. If the host is unreachable, ``remove`` and ``status`` say that ``rotate_ca`` is due. For a host that an earlier
    release has removed, run ``remove`` again, or rotate the CA.
bugfixes:
  - The members' data is compared before every join and removal, so corrupt data cannot become the majority's.
  - A host of the play that belongs to another cluster no longer gets this cluster's ``etcd_result``.
minor_changes:
  - Shortened variable names, such as ``etcd_backup_repo``, draw a warning that names the real variable.
  - "``etcd_result`` has the key ``undone``, which lists the work that the run has left undone."
