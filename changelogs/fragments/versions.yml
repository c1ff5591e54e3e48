---
minor_changes:
  - >-
    upgrade - with ``etcd_allow_downgrade``, go to an earlier patch release or, from etcd 3.6, one minor version down.
    ``status`` reports ``downgrade-unfinished`` meanwhile, and ``etcd_abandon`` cancels it.
  - upgrade - rewrite every setting that has another form in the coming version, in both directions.
  - upgrade - a later member that does not start gets its old package back, if a repository still offers that.
  - >-
    The table of releases has 3.5.36, 3.6.17 and 3.7.4, the minimums of late kubeadm patches, and dates of support,
    which ``old-version`` follows. A new cluster gets 3.5.36.
bugfixes:
  - upgrade - refuse etcd 3.7.0 to 3.7.3 while a member's log has entries of 3.5, on which they panic.
  - upgrade - the advice for v2 data also covers users and roles.
  - An ``ETCD_EXPERIMENTAL_`` setting on which etcd would exit after ``kubeadm upgrade`` stays out of kubeadm's ConfigMap.
  - Programs from an archive get their SELinux label, and a start that fapolicyd may have denied names it.
  - A temporary etcd is also stopped on a host whose ``timeout`` is that of uutils.
  - Python 3.13 downloads the archive from a mirror whose CA has no ``keyUsage``.
