---
The new member:
  - >-
    The old member is removed as by C(remove). The host's old private keys are deleted if the join can give it new ones.
    After the join, the API servers get its endpoint back.
  - >-
    If the old member's peer or client URLs have DNS names that still lead to its host, the new member keeps those URLs
    and the old name. C(etcd_address) and C(etcd_name) override that. In a cluster that was formed by DNS SRV discovery,
    it gets C(ETCD_INITIAL_CLUSTER) in place of C(ETCD_DISCOVERY_SRV), and your DNS records stay valid.
  - >-
    Before version 3.5.30, etcd adds no member while another voting member is down. Start that member or remove it
    first.
Members whose data differs:
  - >-
    A member whose data differs from the majority's is not healthy, even if it is the leader. You must name all such
    members in one run, so that none of them passes its data on to a new member. Name a learner too, because it may have
    copied the wrong data. The playbook also disarms a CORRUPT alarm.
Replacing a healthy member:
  - >-
    This needs C(etcd_replace_force=true). If you name several hosts, they are replaced one at a time, and the leader
    goes last.
  - >-
    All members must be healthy, and there must be at least two. While one of three is being replaced, the cluster
    cannot survive another failure.
  - >-
    kubeadm decides the folder of a stacked member. Mount the new disk at that path with your own tasks and C(maintain),
    and copy the data there while etcd is stopped.
