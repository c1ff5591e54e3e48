---
Naming the members:
  - >-
    C(etcd_remove) takes host names, member names, member IDs or peer addresses, as a list or separated by commas. The
    member may be dead, and its host does not have to be in the inventory. Each entry must match exactly, and must not
    match more than one member. If an entry matches no member and no earlier removal, the playbook refuses, and removes
    nothing. In YAML, put IDs in quotes, because some look like numbers. The members are removed one at a time.
A host that has just died:
  - >-
    The leader keeps writing to a host that has vanished without closing its connections, until it is blocked for 5 to 10
    seconds. A removal in that time would stop all writes, so the playbook waits until it is over. It cannot see that if
    the leader's host is not in the play, or if etcd runs in a container with a network of its own.
What is refused:
  - >-
    The playbook refuses to remove the last member, and any removal that would cost quorum. It compares the members'
    data first, and a member whose data differs from the majority's does not count as healthy. If the data differs and
    there is no majority, the removal would decide which data stays. It then needs C(etcd_verify_data=false).
Private keys that stay:
  - >-
    The playbook deletes the keys that the collection has made on the removed host. A key stays in these cases:
  - >-
    - You have provided it. The run names it, and you delete it yourself.
  - >-
    - It is kubeadm's, on a control plane. C(kubeadm reset) deletes it.
  - >-
    - Another etcd or an API server on that host uses it. Give that program a key of its own, and run C(remove) again.
  - >-
    - It is the last copy of a CA's key that is not copied to every member. Copy it to a member, and run C(remove)
    again.
  - >-
    - The host is unreachable, or is not in the inventory. Run C(rotate_ca), or run C(remove) again once the host is
    back.
  - >-
    In the last three cases the run says that a new CA is due. C(status) repeats that as the finding C(removed-host),
    until a rotation is finished or the keys are deleted. An unreachable host also keeps the backup schedule's
    passwords, so change those if it does not come back.
