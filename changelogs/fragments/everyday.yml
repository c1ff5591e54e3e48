---
minor_changes:
  - The playbook maintain stops each member in turn, runs your tasks on its host, and reboots it if asked.
  - With etcd_replace_force, replace rebuilds a healthy member, which moves it to a new etcd_data_dir. Other jobs now
    warn of a data directory that differs from the variable, and no longer refuse.
  - The output is plain text, with no line from a host that had no work. A long step shows its progress, and cluster
    ends with the endpoints and an etcdctl command.
  - A run takes the lock without observing the hosts again, unless another run has held it meanwhile.
bugfixes:
  - On a host with Python 3.8 or 3.9, a module could fail with an ImportError when it asked several members at once.
