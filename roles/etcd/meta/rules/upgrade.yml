---
Where the etcd comes from:
  - >-
    An etcd from a package gets the new package, if apt or dnf offers that version. Its scripts are not allowed to
    restart etcd.
  - >-
    An etcd from a package gets an archive if no repository offers the version, or if you have set C(etcd_archive).
  - >-
    A binary that belongs to no package is replaced by the one from an archive.
  - >-
    For a container, or kubeadm's static pod, the playbook refuses, and tells you how to upgrade there.
  - >-
    The archive is your C(etcd_archive), or else etcd's official one. For a minor version, that is the newest release
    that the collection knows. The way back to the release that an archive has replaced needs no download.
From a package to the archive:
  - >-
    The binaries go into C(/usr/local/bin). If that folder already has one of etcd's binaries, or if the service is not
    named C(etcd), they go into C(/usr/local/lib/quorate-etcd/SERVICE/bin). They get their SELinux label from
    C(restorecon). fapolicyd needs a rule for them, which the message of the failed start gives.
  - >-
    The drop-in C(/etc/systemd/system/SERVICE.service.d/zz-quorate-archive.conf) repeats the unit's C(ExecStart=) with
    the new binary, so that no update of the package brings the package's etcd back.
  - >-
    After this move, make any change to etcd's command line in that drop-in.
  - >-
    Keep the package installed, because the unit belongs to it.
  - >-
    If your service starts the package's etcd from a script, first have the script start a copy in C(/usr/local/bin).
What is refused:
  - >-
    The playbook refuses the following:
  - >-
    - Skipping a minor version, up or down. You also need 3.5.32 or later before 3.6, and 3.6.11 or later before 3.7.
    The message lists every step.
  - >-
    - A downgrade to 3.4, unless a member still runs it. Restore a snapshot that 3.4 has taken.
  - >-
    - 3.7.0 to 3.7.3, while a member's log has entries of 3.5, on which they panic. Take 3.7.4, or force a raft snapshot
    as the message says.
  - >-
    - A version on which another service that runs the same binary could not start. That service gets the binary at its
    next start. Bring both clusters to one version before each step, or give one its own copy. A downgrade needs the
    copy.
  - >-
    - A cluster that is unhealthy, has an alarm, or has a learner. Run C(status), and fix what it reports.
  - >-
    - A setting that the version has in no form. Delete it from the file that the message names. The playbook asks the
    binary for its flags, so C(--check), which downloads nothing, does not find these settings.
  - >-
    - Keys in the v2 store, when you upgrade to 3.5 or older. Migrate them, or set C(etcd_allow_v2_loss=true).
  - >-
    - v2 keys, users or roles, when you upgrade to 3.6, even behind a disabled v2 API. etcd 3.6 would exit on them, so
    no variable overrides this. Follow the message. The check needs the running version's etcdutl on each member.
During a downgrade:
  - >-
    While etcd has a downgrade enabled, C(replace) and every join are refused.
