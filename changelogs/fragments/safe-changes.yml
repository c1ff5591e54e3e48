---
minor_changes:
  - A setting, a certificate, a CA or a version goes to one follower first, and is undone there if that member then
    shuts clients out.
  - A joiner gets every setting that the members share, and the files that these name.
  - status has the new findings ``apiserver-locked-out``, ``blocked-client-port``, ``change-unfinished``,
    ``other-certificate``, ``settings-differ`` and ``unknown-setting``.
  - Client certificates that the members' settings name are renewed, and an API server's is renewed in place with no
    restart. The CA may be an intermediate.
  - A misspelt variable, and one that should be the same on all hosts and is not, draw a warning.
  - A restore names the snapshot's cluster and age, and warns of a new CA or scheme.
bugfixes:
  - A playbook fails if etcd's group is empty or unknown. It used to succeed and do nothing.
  - Certificates are dated and judged by the hosts' clocks, and an address that is written as a DNS name covers nothing.
  - rotate_ca gives the new key only to the hosts that had the old one, under the old one's name. It refuses a CA that
    is not valid yet, and a second one while a rotation is under way.
  - Host names that sound like secrets no longer hide the member list from the planner.
  - No task result holds the key to a stored CA key.
  - Quotes in lines of ``etcd_settings``, wildcards in ``etcd_tls_names`` and IDs that YAML reads as numbers mean what
    they were meant to. A variable such as ``GOMAXPROCS`` in ``etcd_settings`` no longer restarts the members at each run.
  - kubeadm's ``httpEndpoints`` follows the members, rke2's old API server pod no longer counts as ready, and Mitogen's
    free strategies are refused.
  - Large files are read in linear time.
