---
Your tasks:
  - >-
    Every member must be healthy, because a host may not come back from its reboot. If you have edited a member's
    settings by hand, apply them with C(restart) first, which can roll them back.
  - >-
    If one of your tasks fails, the playbook does not reboot that host. It brings the member back, and stops.
  - >-
    After an interruption, the next run first starts the member that was stopped, and then begins again with the first
    host.
  - >-
    If your tasks install another minor version of etcd, the playbook stops after the first host. Go on with C(upgrade),
    or put the old version back and hold its package.
  - >-
    The playbook refuses a task file that would end the whole run, for example through C(meta: end_play), or a C(notify)
    with no handler. It does not look into files that your tasks include.
  - >-
    The playbook does not drain a Kubernetes node, and does not touch hosts that are not members.
The lock during your tasks:
  - >-
    While your tasks and the reboot last, the playbook cannot renew its lock. So it first extends the lock to 24 hours
    on one host, which is another member's host if there is one. An extended lock also outlasts a reboot. Afterwards the
    lock gets its usual life of C(etcd_lock_ttl) seconds back. Nothing runs in the background.
  - >-
    If the run is interrupted during that time, the extended lock stays. The next run on the same Linux controller sees
    that its process has ended, and releases it. Any other run, also after a reboot of the controller or in another AWX
    job, prints who holds the lock and the command that frees it. It waits, and goes on once the lock is free.
Other etcd clusters on the same hosts:
  - >-
    Your tasks or the reboot may stop any other etcd on a host, be it a second unit, a pod, a container or a process
    that was started by hand. Before anything stops, the playbook checks the cluster of each one. Each host checks again
    just before its turn, and the next host waits until these members are healthy again, for up to C(etcd_start_timeout)
    seconds.
  - >-
    The playbook refuses if the other cluster would lose quorum, unless all its members are healthy and
    C(etcd_allow_downtime) is true. It also refuses if the host cannot see that cluster well enough to tell, or if that
    etcd would start on another minor version because its binary was replaced. Each message names the way forward.
  - >-
    The check uses the other etcd's own certificates. It needs no login, and never sends yours.
  - >-
    No playbook stops a unit that would take another etcd down through C(Requires=), C(BindsTo=) or C(PartOf=). Use
    C(Wants=).
