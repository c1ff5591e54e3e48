---
A new cluster:
  - >-
    A cluster is created only if every host is reachable and holds no etcd data. The one-member cluster that Debian's
    package starts counts as no data, as long as it runs and nobody has written to it.
  - >-
    C(ETCD_PEER_CERT_ALLOWED_HOSTNAME) admits only members to the peer port, unless you provide the certificates.
    C(ETCD_AUTO_COMPACTION_MODE) and C(ETCD_AUTO_COMPACTION_RETENTION) discard old revisions.
    C(ETCD_EXPERIMENTAL_INITIAL_CORRUPT_CHECK) compares a member's data at its start, and
    C(ETCD_EXPERIMENTAL_COMPACT_HASH_CHECK_ENABLED) after each compaction.
  - >-
    From etcd 3.6, the last two are in C(ETCD_FEATURE_GATES). If you set that yourself, include
    C(InitialCorruptCheck=true) and C(CompactHashCheck=true). Before 3.5.5, the leader compares every 12 hours instead.
    etcd 3.5 makes its check at the start only once the member has a raft snapshot.
  - >-
    Hosts need systemd 219 or later, and OpenSSL 1.0.2 or later. Scheduled backups need systemd 236 or later.
How etcd is installed:
  - >-
    With the default, C(etcd_install: auto), the first of these rules that fits a host decides:
  - >-
    1. If the host already has an etcd that is not too old, it keeps that etcd.
  - >-
    2. If the distribution's package is not too old, and has the minor version of a running cluster, the host gets the
    package. The installation is not allowed to start the service.
  - >-
    3. Otherwise the host gets etcd's official release archive in C(/usr/local/bin), with a user and a sandboxed unit.
    The version is that of the running cluster, or 3.5.36 for a new one.
  - >-
    An etcd is too old if it would get the finding C(old-version). For a cluster that already runs an old etcd, no
    version is too old. A restore keeps the etcd that a host has.
  - >-
    C(etcd_install=archive) skips the package. An archive on the controller is checked only if you give
    C(etcd_archive_checksum). The query of C(etcd_archive)'s URL, such as a signature, is never printed. If a joining
    host has another version than C(etcd_version), that is replaced.
A new member:
  - >-
    A new member copies every setting that the existing members share, with its own name and addresses filled in. That
    includes variables such as C(GOMAXPROCS), C(ETCDCTL_CERT) and C(ETCD_UNSUPPORTED_ARCH), which etcd 3.4 needs on
    arm64. If the members disagree on a setting, the new member gets the most common value, and the run tells you which
    that is.
  - >-
    If a setting names a file, such as the key in C(ETCD_AUTH_TOKEN), the new member gets a copy that only etcd can
    read. If that file differs between the members, the run asks you to put the right one on the new host.
  - >-
    If the members have more URLs, for IPv6, a second network or metrics, the new member gets them too, each with its
    own address in that network.
  - >-
    If the members have C(ETCD_WAL_DIR) or a log file, the folder is created on the new host.
  - >-
    Some things are not copied, and a warning names each: a socket, a URL in a network that the new host is not in, a
    setting that holds a password, and extra directives in the members' systemd unit.
  - >-
    If a new member fails to start, the playbook removes its learner from the cluster, and stops with the error from
    that host's journal. As long as a learner makes progress, the playbook waits for it, however large the database is.
  - >-
    A new member's certificates have the same paths as the existing members'. If it already has certificates there, the
    playbook checks their chain, key, dates, usages and names, and keeps them if they are valid. Otherwise it issues new
    ones. For that it uses your CA, or a CA key that a member has next to its CA file, named C(ca.key) (as kubeadm names
    it) or C(ca-key.pem). If there is no CA key, the run stops before it adds the member, and says what is wrong.
  - >-
    C(cluster) never upgrades an existing member. A new host that has no etcd gets the same minor version as the
    members. So does one whose etcd is too old, if the members' is not. A new host that has the next minor version joins
    with a warning. Any other minor version is refused.
  - >-
    etcd 3.5.1 to 3.5.19 do not record in the v3 store that a learner was promoted, and that can break the upgrade to
    3.6. You get a warning when a member joins on these versions. Upgrading to 3.5.32 or later repairs it.
What it does with a cluster that was built by hand:
  - >-
    The playbook starts a member that is stopped, on its present files. If etcd exits on those, the member gets
    C(etcd_settings) untested, because they may be the fix.
  - >-
    No job starts a member while C(ETCD_FORCE_NEW_CLUSTER) is on, and no rollback brings that setting back. With the
    value C(null) in C(etcd_settings), this playbook takes it out first.
  - >-
    It finishes a join, even if that has cost the cluster its quorum.
  - >-
    If a member was added in a way that lets it never start, it refuses, and prints the way out.
  - >-
    If the first member is registered as localhost, it registers the member's real address.
  - >-
    If that member also listens only on localhost, it restarts the member, which needs C(etcd_allow_downtime=true), and
    TLS or C(etcd_tls=disabled).
  - >-
    It refuses a new host that holds other etcd data. With C(etcd_reset_stale_data=true), it moves the data aside.
  - >-
    It refuses if a member has lost its data. Run C(replace).
  - >-
    It refuses if a member has a new address. Run C(readdress).
  - >-
    It reports a member whose host is not in the inventory, and never removes it.
  - >-
    While the members' data differs, it joins no host. Run C(replace).
  - >-
    If a host is down, it does the rest of the work, and then fails.
Members that advertise localhost:
  - >-
    A client URL with C(127.0.0.1), C(localhost) or C(0.0.0.0) leads every host to itself. The playbooks then judge each
    member from its own host, and before a restart they ask the other members' peer ports. So restarts, upgrades and
    defragmentation work as usual. But the members' data cannot be compared, and if all members are like this, no host
    can join.
  - >-
    C(status) warns with C(blocked-client-port), and prints a command with each host's corrected settings. That command
    restarts those members in turn, and keeps their local listeners. With TLS and the CA's key, it first adds the
    address to their certificates.
Settings:
  - >-
    The playbook refuses a setting that would change a member's identity or its data. It also refuses a value that etcd
    would refuse or misread, as M(quorate.etcd.etcd_config) does.
  - >-
    If the host's etcd does not know a setting, you get a warning, and the setting is not written. The playbook cannot
    check this if a script or a container starts etcd.
  - >-
    If the same run also adds members, they join with the old settings, and then get the new ones like the other
    members.
Your own CA:
  - >-
    Your own CA can be an intermediate below the CA that the members trust. Put it first in C(etcd_ca_cert), followed by
    any other intermediates between the two. Each issued certificate then includes that chain.
Renewing certificates:
  - >-
    When a member's certificate is renewed, nothing restarts, because the private key stays the same and etcd reads the
    new file at the next TLS handshake. The old file is kept as C(NAME.replaced-TIME). The new certificates are tested
    on one member first. Their dates come from the host whose clock is furthest behind. If a member's certificate is
    from another CA, such as a public one, you must renew it yourself.
  - >-
    A certificate that a member's settings name, such as kubespray's C(admin-HOST.pem) in C(ETCDCTL_CERT), is renewed
    and reissued together with the member's own. It keeps its common name. A new member gets one too.
  - >-
    An API server's certificate from the cluster's CA is renewed in place, after etcd has accepted the new one. The
    server reads it at the next handshake, and does not restart.
  - >-
    An API server's certificate that is missing, is from another CA, or is also used for something else is not
    overwritten. The server gets a new one in C(/etc/kubernetes/pki/quorate-etcd), and restarts with new C(--etcd-*file)
    flags.
  - >-
    Any other certificate in a member's certificate folders is not renewed. C(status) and C(rotate_ca) report it as
    C(other-certificate) when you need to replace it.
  - >-
    An API server's CA file is not overwritten, because Kubernetes may use it for other things. A new CA file goes into
    C(/etc/kubernetes/pki/quorate-etcd). The exception is a CA file that the etcd member on the same host also uses. A
    CA rotation changes that file.
Settings of kubeadm's stacked members:
  - >-
    The ConfigMap C(kubeadm-config) has one value for all members. If a value differs between members, or contains the
    only member's name or address, it is not added to the ConfigMap, and you get a warning.
  - >-
    If you set a flag that kubeadm adds by itself to C(null), it is deleted, but the next C(kubeadm upgrade) adds it
    again.
  - >-
    kubelet's probes follow a change of C(ETCD_LISTEN_METRICS_URLS), also when the change is rolled back. The list must
    begin with an HTTP URL, because kubeadm points the probes at the first one, and kubelet has no client certificate.
    C(status) reports C(cannot-start) if the probes ask a port at which etcd does not listen.
  - >-
    C(ETCD_LISTEN_CLIENT_URLS) must keep the loopback address that the node's API server uses. No listener may take a
    port of the API server, kubelet, the scheduler or the controller manager.
  - >-
    The playbook refuses a variable that is not an etcd flag, such as C(GOMAXPROCS), and a variable that the manifest
    sets under C(env). Use C(etcd.local.extraEnvs) for these.
  - >-
    It refuses an C(ETCD_EXPERIMENTAL_) setting on which etcd would exit after a C(kubeadm upgrade), and prints its new
    form.
  - >-
    C(status) warns with C(kubeadm-config-differs) if the manifests and the ConfigMap disagree, because the next
    C(kubeadm upgrade) would then change etcd. It prints a command that gives the ConfigMap the members' values, and
    restarts nothing. A flag that kubeadm writes by itself, or that differs between members, draws no warning. A flag
    from kubeadm's C(--patches) does, because an upgrade without that option drops it.
What a run does on a kubeadm control plane:
  - >-
    A run moves a manifest to C(/etc/kubernetes/manifests.held/) to stop the pod. kubelet loads every file in its own
    folder, so the manifest must leave it. If the run is interrupted at that point, C(cluster) moves the manifest back.
  - >-
    It adds C(--initial-cluster-state=existing) before it moves a member's data. The member then cannot create a new
    cluster.
  - >-
    It needs more than a minute for each member to apply a new setting. kubelet first reports the changed pod to its API
    server. It makes two calls, and each takes 34 s to fail while the member is down. Restarting kubelet saves one of
    them. The playbook C(restart) keeps the pod, so it does not have this delay.
  - >-
    It restarts kubelet if kubelet is too slow. The limits are 10 s to delete a pod, 20 s to restart a container, and
    5 s to start a new pod. After a reboot without an API server, kubelet deletes no pods, and it waits for minutes
    before it retries a failed container. Restarting kubelet does not stop any container.
  - >-
    It copies etcd, etcdctl and etcdutl from the image to C(/var/lib/quorate-etcd/image-programs/), because the node
    does not have them. You may delete the copies. If an image of etcd 3.6 or later has no etcdutl, a restore asks you
    to install it on the node.
  - >-
    It may run a pod named C(quorate-etcd-programs-…) for a few seconds. If etcd is not running, the programs are copied
    from this pod.
Mistakes in the input:
  - >-
    Every playbook fails in these cases, before it changes anything:
  - >-
    - The etcd group is empty or does not exist. The message lists the groups that do have hosts.
  - >-
    - C(--limit) or C(--tags) would skip all of its work.
  - >-
    - C(kube_apiserver_group) names a group that is not in the inventory.
  - >-
    - A variable that applies to the whole run, such as C(etcd_allow_downtime), differs between hosts.
  - >-
    A variable that looks like a misspelling or an abbreviation of one of the collection's draws a warning.
