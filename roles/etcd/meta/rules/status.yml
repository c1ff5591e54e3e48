---
Looking ahead:
  - >-
    A running etcd holds its files open, and keeps the settings and addresses that it started with. So it can serve for
    months with a fault that shows at its next start. C(status) reports these as errors, and no playbook restarts such a
    member:
  - >-
    - Its disk has under 96 MiB or 32 inodes free, or is read-only.
  - >-
    - Its database or its C(.snap) files have been deleted, or its user can no longer use its data or its keys.
  - >-
    - Its data directory would be another one, after an edit or because the host has been renamed.
  - >-
    - A CA file, a key, a required env file or the folder of its log file is missing.
  - >-
    - Its certificate has expired or does not match its key, or its peers would no longer accept it.
  - >-
    - It could not listen again, because the host has lost that address or another program has the port.
  - >-
    - Its unit is masked, its user or its program is gone, or kubelet is stopped or probes the wrong port.
  - >-
    - Its program has been replaced by a version that cannot take over, or would exit on a flag or a value.
  - >-
    C(disk-space) is a warning when the disk lacks 357 MB for the log plus room for a second copy of the database.
  - >-
    The checks of files are left out if a script or a container starts etcd, or if the unit prepares its own start, for
    example with C(ExecStartPre=). C(status) does not see a disk that was mounted by hand, or a shortage of memory or
    file descriptors. It looks for damage inside the files only on a member that is in no quorum, as that reads all of
    them.
Health and quorum:
  - >-
    Each member has one of five states:
  - >-
    - C(healthy): at least one host got a linearizable read from it, and its data is not known to differ from the
    others'.
  - >-
    - C(unhealthy): it answers but has no leader, or its data differs, or a CORRUPT alarm names it.
  - >-
    - C(down): its ports refuse connections or do not answer, or its process is frozen or keeps exiting, or it has not
    found a quorum since it started.
  - >-
    - C(unstarted): it was added to the cluster, and has never run.
  - >-
    - C(unknown): it runs, but the playbook cannot check it. The reason can be a TLS error, a login that does not
    finish, no usable transport, or a client port that cannot be reached.
  - >-
    An C(unknown) member is treated as neither healthy nor down. No playbook replaces it, or restores the cluster
    because of it. If the member is only slow, raise C(etcd_timeout). If none of the host's CA files verifies the server
    certificates, name the right file in C(etcd_server_ca_file).
  - >-
    The cluster's C(quorum) has one of three values:
  - >-
    - C(yes): a voting member is healthy, or its C(/health) or C(/metrics) page shows a leader, or an API server sees a
    leader.
  - >-
    - C(unknown): the C(unknown) members may form a majority, alone or together with members that do not answer.
  - >-
    - C(no): neither is the case. If no reachable member or API server can reach a host, the playbook cannot tell
    whether that host is powered off or only cut off from the network.
Comparing the data:
  - >-
    C(status), C(backup), C(remove), C(replace) and every join ask each voting member for a hash of its keys at the same
    revision. A member is reported as C(data-differs) if its hash differs from the majority's, or if it lacks committed
    writes. If there is no majority, for example with two members, the playbook names no member as the wrong one, and
    you must decide.
  - >-
    Each member reads its whole database to compute the hash, so the time grows with the database. Set
    C(etcd_verify_data=false) to skip the comparison.
  - >-
    The hash covers keys and values. It does not cover leases or users.
  - >-
    Before etcd 3.5.10, the comparison needs etcdctl.
  - >-
    Members that advertise only a local address, such as C(127.0.0.1), are not compared.
  - >-
    Learners are not compared. Members that run different minor versions are not compared either.
API servers that are down:
  - >-
    C(status) asks each API server's C(/readyz). It reports the error C(apiserver-down), with the most telling line from
    the log of the server's last start, in these cases:
  - >-
    - The server keeps exiting, or systemd or kubelet does not get it started.
  - >-
    - It is stopped. That includes a masked unit, and a kubeadm node whose manifest has been moved away.
  - >-
    - It has run for longer than C(kube_apiserver_timeout) seconds, and is not ready.
  - >-
    - Its host is unreachable.
  - >-
    C(status) waits for up to 30 seconds for a server that is starting. One that needs longer draws the warning
    C(pending) until that timeout has passed. If an error in etcd keeps the server down, C(apiserver-down) is listed as
    its effect.
Speed:
  - >-
    C(status) reports C(slow-disk), C(slow-network) and C(unstable-leader), as C(inspect) does. It watches a member for
    up to 2.5 seconds, and only if its disk has ever been slow. C(unstable-leader) means three elections in the last
    hour, by the members' logs. A leader that hands over, as before a restart, does not count. Where the log is not
    readable or has no C(info) lines, the average since the member's start is used, and handovers count too.
