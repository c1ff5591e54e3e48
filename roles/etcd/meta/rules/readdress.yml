---
Which address a member gets:
  - >-
    A member gets its C(etcd_address). Without one it gets its host's address in the old /24 or /64 network, else the
    address that a new member would get. A DNS name stays: correct the DNS, and C(readdress) corrects the listeners. A
    move between a private and a public address needs C(etcd_address). Behind NAT, set it to the address at which the
    others reach the host.
How it works without quorum:
  - >-
    The members can change a peer URL only with quorum, and find each other only at the old URLs. So each member runs
    for a few seconds behind a proxy on its own host, which leads the old URLs to the hosts that hold those members'
    data. The members elect a leader as always, so no acknowledged write is lost. The job registers the new URLs,
    corrects the files, and starts the members' own services.
  - >-
    Meanwhile etcd serves no client. A lease with a time to live of a few seconds can expire.
  - >-
    The proxy and etcd run as the transient units C(quorate-relay-etcd) and C(quorate-relayed-etcd). They end at the
    next run, at a reboot, or after an hour.
  - >-
    A unit that starts etcd through a script or a container is refused.
  - >-
    A host that has lost its address asks no other host while its member has no quorum, and the proxy sends nothing to
    an old address. A host that has kept its address cannot know that others have moved. It looks for them at the old
    ones, as its etcd does, and as an API server does.
The password and the old addresses:
  - >-
    Another cluster may answer at an old address. So before the playbooks or the backup timer log in, they read the
    member ID from that etcd's C(/metrics). The password goes to the host's own member, and to the members of the
    cluster that the plan is about. While a host is observed, and for the timer, that is the cluster whose data the host
    holds.
  - >-
    Another cluster can still get the password in these cases:
  - >-
    - Its C(/metrics) cannot be read at the client URL, as with C(ETCD_LISTEN_CLIENT_HTTP_URLS).
  - >-
    - It has the same member ID. etcd derives the ID of a founding member from its peer URL and the cluster token, so
    give each cluster its own token.
  - >-
    - A host without etcd data is observed, and its own etcd or its C(ETCD_INITIAL_CLUSTER) leads to that cluster.
  - >-
    - You give its URL to a module in C(endpoints).
Certificates:
  - >-
    A certificate that lacks the new address is issued again from its CA, with its key and all its old names. If no
    member has the CA's key, give it in C(etcd_ca_cert) and C(etcd_ca_key), or first put certificates there that cover
    both addresses.
Repeating the commands for a kubeadm control plane:
  - >-
    For a kubeadm control plane, the run prints three commands that correct Kubernetes' own files. You can run them
    again, also if the control planes have each other's old addresses. The kubeconfigs and the manifest get a comment
    such as C(# quorate-readdress=move-1a2b3c4d) together with the change, and the ConfigMaps get it as an annotation.
    The commands skip whatever has this move's mark. A later move, also a move back, has another mark.
  - >-
    What you correct by hand has no mark, and kubeadm drops the mark when it writes a file or ConfigMap anew. If one
    control plane has another's old address, the commands would then change that address a second time.
Limits:
  - >-
    A clone of a member's host has not moved, and its data is outdated. The playbook refuses if two hosts hold one
    member's data, or if the member still runs on another machine. If that machine is not in the play, the playbook
    tells a clone from a moved host only while etcd runs on that machine and not on the clone.
  - >-
    A learner cannot move, because most releases of etcd make it a voter. C(replace) joins it again.
  - >-
    An unfinished restore must be finished or cancelled first, and an expired CA replaced. If all hosts have moved as
    well, use C(restore).
