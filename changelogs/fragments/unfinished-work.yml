breaking_changes:
  - >-
    The members' record has format 2 once it holds anything that an earlier release would misread, such as a move to TLS
    or a restore. Earlier releases then refuse to run on that cluster. Upgrade the collection on every controller and in
    every execution environment that manages it. Records of format 1 are read as before.
minor_changes:
  - >-
    status - an interrupted ``maintain`` is the finding ``maintenance-unfinished``, and an interrupted ``access`` is
    ``authentication-unfinished``. An unfinished CA rotation or move to TLS also prints how to cancel it.
bugfixes:
  - >-
    An API server keeps the old CA for as long as a member serves it, also when ``cluster`` runs in the middle of a CA
    rotation. Its CA file is rolled back if it does not get ready with the new one.
  - >-
    ``remove``, ``replace``, ``defrag``, ``access`` and ``enable_tls`` first finish or roll back a change that an
    interrupted run was testing on one member.
  - enable_tls - a host that joins in the middle of the move gets its address in its peer certificate.
  - rotate_ca - ``etcd_rotate_ca_finish`` is refused while a cancellation is unfinished.
  - upgrade - it is refused during a move from kubeadm's stacked etcd, with the same advice as ``status`` gives.
  - A certificate or key file that is replaced twice within one second keeps both of its old versions.
  - restore - it ends also where a control plane had been removed, whose API server cannot get ready.
