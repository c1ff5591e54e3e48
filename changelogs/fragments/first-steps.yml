bugfixes:
  - >-
    Members that advertise only ``127.0.0.1``, ``localhost`` or ``0.0.0.0`` to clients no longer take each other for
    dead, so rolling changes work. ``status`` prints the command that corrects their URLs.
  - A member's certificate gets a new address from ``ETCD_ADVERTISE_CLIENT_URLS`` before the member restarts with it.
  - >-
    For a member that was added with the client port as its peer URL, or to a founder that is registered as localhost,
    ``status`` advised a run that could not work. It now prints a removal or, without quorum, a restore that keeps the
    data.
  - >-
    Where a package has started a cluster on several hosts, ``status`` prints one command that keeps the cluster with
    data and joins the other hosts. If several have data, it prints one command for each choice.
