---
# Written by tools/argument_specs.py from role_variables.py, entry_points.py and meta/rules. Change those, and run
# `make docs`.
# Booleans, numbers, lists and dictionaries are `raw`, because Ansible's own types refuse what a survey gives, such as
# a blank. The roles convert and check them.
# The secrets lack `no_log`, with which ansible-core 2.15 refuses a Vault-encrypted value. Validation quotes only a
# value that fails, and a `raw` or a `str` with no choices cannot.
argument_specs:
  main: &cluster
    short_description: Create, adopt or grow the cluster
    description:
      - Creates a cluster where that is allowed, joins the hosts that are no members, applies settings
        and renews certificates. It never removes a member.
      - B(A new cluster)
      - A cluster is created only if every host is reachable and holds no etcd data. The one-member cluster
        that Debian's package starts counts as no data, as long as it runs and nobody has written to it.
      - C(ETCD_PEER_CERT_ALLOWED_HOSTNAME) admits only members to the peer port, unless you provide the
        certificates. C(ETCD_AUTO_COMPACTION_MODE) and C(ETCD_AUTO_COMPACTION_RETENTION) discard old revisions.
        C(ETCD_EXPERIMENTAL_INITIAL_CORRUPT_CHECK) compares a member's data at its start, and C(ETCD_EXPERIMENTAL_COMPACT_HASH_CHECK_ENABLED)
        after each compaction.
      - From etcd 3.6, the last two are in C(ETCD_FEATURE_GATES). If you set that yourself, include C(InitialCorruptCheck=true)
        and C(CompactHashCheck=true). Before 3.5.5, the leader compares every 12 hours instead. etcd 3.5
        makes its check at the start only once the member has a raft snapshot.
      - Hosts need systemd 219 or later, and OpenSSL 1.0.2 or later. Scheduled backups need systemd 236
        or later.
      - B(How etcd is installed)
      - 'With the default, C(etcd_install: auto), the first of these rules that fits a host decides:'
      - 1. If the host already has an etcd that is not too old, it keeps that etcd.
      - 2. If the distribution's package is not too old, and has the minor version of a running cluster,
        the host gets the package. The installation is not allowed to start the service.
      - 3. Otherwise the host gets etcd's official release archive in C(/usr/local/bin), with a user and
        a sandboxed unit. The version is that of the running cluster, or 3.5.36 for a new one.
      - An etcd is too old if it would get the finding C(old-version). For a cluster that already runs
        an old etcd, no version is too old. A restore keeps the etcd that a host has.
      - C(etcd_install=archive) skips the package. An archive on the controller is checked only if you
        give C(etcd_archive_checksum). The query of C(etcd_archive)'s URL, such as a signature, is never
        printed. If a joining host has another version than C(etcd_version), that is replaced.
      - B(A new member)
      - A new member copies every setting that the existing members share, with its own name and addresses
        filled in. That includes variables such as C(GOMAXPROCS), C(ETCDCTL_CERT) and C(ETCD_UNSUPPORTED_ARCH),
        which etcd 3.4 needs on arm64. If the members disagree on a setting, the new member gets the most
        common value, and the run tells you which that is.
      - If a setting names a file, such as the key in C(ETCD_AUTH_TOKEN), the new member gets a copy that
        only etcd can read. If that file differs between the members, the run asks you to put the right
        one on the new host.
      - If the members have more URLs, for IPv6, a second network or metrics, the new member gets them
        too, each with its own address in that network.
      - If the members have C(ETCD_WAL_DIR) or a log file, the folder is created on the new host.
      - 'Some things are not copied, and a warning names each: a socket, a URL in a network that the new
        host is not in, a setting that holds a password, and extra directives in the members'' systemd
        unit.'
      - If a new member fails to start, the playbook removes its learner from the cluster, and stops with
        the error from that host's journal. As long as a learner makes progress, the playbook waits for
        it, however large the database is.
      - A new member's certificates have the same paths as the existing members'. If it already has certificates
        there, the playbook checks their chain, key, dates, usages and names, and keeps them if they are
        valid. Otherwise it issues new ones. For that it uses your CA, or a CA key that a member has next
        to its CA file, named C(ca.key) (as kubeadm names it) or C(ca-key.pem). If there is no CA key,
        the run stops before it adds the member, and says what is wrong.
      - C(cluster) never upgrades an existing member. A new host that has no etcd gets the same minor
        version as the members. So does one whose etcd is too old, if the members' is not. A new host
        that has the next minor version joins with a warning. Any other minor version is refused.
      - etcd 3.5.1 to 3.5.19 do not record in the v3 store that a learner was promoted, and that can break
        the upgrade to 3.6. You get a warning when a member joins on these versions. Upgrading to 3.5.32
        or later repairs it.
      - B(What it does with a cluster that was built by hand)
      - The playbook starts a member that is stopped, on its present files. If etcd exits on those, the
        member gets C(etcd_settings) untested, because they may be the fix.
      - No job starts a member while C(ETCD_FORCE_NEW_CLUSTER) is on, and no rollback brings that setting
        back. With the value C(null) in C(etcd_settings), this playbook takes it out first.
      - It finishes a join, even if that has cost the cluster its quorum.
      - If a member was added in a way that lets it never start, it refuses, and prints the way out.
      - If the first member is registered as localhost, it registers the member's real address.
      - If that member also listens only on localhost, it restarts the member, which needs C(etcd_allow_downtime=true),
        and TLS or C(etcd_tls=disabled).
      - It refuses a new host that holds other etcd data. With C(etcd_reset_stale_data=true), it moves
        the data aside.
      - It refuses if a member has lost its data. Run C(replace).
      - It refuses if a member has a new address. Run C(readdress).
      - It reports a member whose host is not in the inventory, and never removes it.
      - While the members' data differs, it joins no host. Run C(replace).
      - If a host is down, it does the rest of the work, and then fails.
      - B(Members that advertise localhost)
      - A client URL with C(127.0.0.1), C(localhost) or C(0.0.0.0) leads every host to itself. The playbooks
        then judge each member from its own host, and before a restart they ask the other members' peer
        ports. So restarts, upgrades and defragmentation work as usual. But the members' data cannot be
        compared, and if all members are like this, no host can join.
      - C(status) warns with C(blocked-client-port), and prints a command with each host's corrected settings.
        That command restarts those members in turn, and keeps their local listeners. With TLS and the
        CA's key, it first adds the address to their certificates.
      - B(Settings)
      - The playbook refuses a setting that would change a member's identity or its data. It also refuses
        a value that etcd would refuse or misread, as M(quorate.etcd.etcd_config) does.
      - If the host's etcd does not know a setting, you get a warning, and the setting is not written.
        The playbook cannot check this if a script or a container starts etcd.
      - If the same run also adds members, they join with the old settings, and then get the new ones
        like the other members.
      - B(Your own CA)
      - Your own CA can be an intermediate below the CA that the members trust. Put it first in C(etcd_ca_cert),
        followed by any other intermediates between the two. Each issued certificate then includes that
        chain.
      - B(Renewing certificates)
      - When a member's certificate is renewed, nothing restarts, because the private key stays the same
        and etcd reads the new file at the next TLS handshake. The old file is kept as C(NAME.replaced-TIME).
        The new certificates are tested on one member first. Their dates come from the host whose clock
        is furthest behind. If a member's certificate is from another CA, such as a public one, you must
        renew it yourself.
      - A certificate that a member's settings name, such as kubespray's C(admin-HOST.pem) in C(ETCDCTL_CERT),
        is renewed and reissued together with the member's own. It keeps its common name. A new member
        gets one too.
      - An API server's certificate from the cluster's CA is renewed in place, after etcd has accepted
        the new one. The server reads it at the next handshake, and does not restart.
      - An API server's certificate that is missing, is from another CA, or is also used for something
        else is not overwritten. The server gets a new one in C(/etc/kubernetes/pki/quorate-etcd), and
        restarts with new C(--etcd-*file) flags.
      - Any other certificate in a member's certificate folders is not renewed. C(status) and C(rotate_ca)
        report it as C(other-certificate) when you need to replace it.
      - An API server's CA file is not overwritten, because Kubernetes may use it for other things. A
        new CA file goes into C(/etc/kubernetes/pki/quorate-etcd). The exception is a CA file that the
        etcd member on the same host also uses. A CA rotation changes that file.
      - B(Settings of kubeadm's stacked members)
      - The ConfigMap C(kubeadm-config) has one value for all members. If a value differs between members,
        or contains the only member's name or address, it is not added to the ConfigMap, and you get a
        warning.
      - If you set a flag that kubeadm adds by itself to C(null), it is deleted, but the next C(kubeadm
        upgrade) adds it again.
      - kubelet's probes follow a change of C(ETCD_LISTEN_METRICS_URLS), also when the change is rolled
        back. The list must begin with an HTTP URL, because kubeadm points the probes at the first one,
        and kubelet has no client certificate. C(status) reports C(cannot-start) if the probes ask a port
        at which etcd does not listen.
      - C(ETCD_LISTEN_CLIENT_URLS) must keep the loopback address that the node's API server uses. No
        listener may take a port of the API server, kubelet, the scheduler or the controller manager.
      - The playbook refuses a variable that is not an etcd flag, such as C(GOMAXPROCS), and a variable
        that the manifest sets under C(env). Use C(etcd.local.extraEnvs) for these.
      - It refuses an C(ETCD_EXPERIMENTAL_) setting on which etcd would exit after a C(kubeadm upgrade),
        and prints its new form.
      - C(status) warns with C(kubeadm-config-differs) if the manifests and the ConfigMap disagree, because
        the next C(kubeadm upgrade) would then change etcd. It prints a command that gives the ConfigMap
        the members' values, and restarts nothing. A flag that kubeadm writes by itself, or that differs
        between members, draws no warning. A flag from kubeadm's C(--patches) does, because an upgrade
        without that option drops it.
      - B(What a run does on a kubeadm control plane)
      - A run moves a manifest to C(/etc/kubernetes/manifests.held/) to stop the pod. kubelet loads every
        file in its own folder, so the manifest must leave it. If the run is interrupted at that point,
        C(cluster) moves the manifest back.
      - It adds C(--initial-cluster-state=existing) before it moves a member's data. The member then cannot
        create a new cluster.
      - It needs more than a minute for each member to apply a new setting. kubelet first reports the
        changed pod to its API server. It makes two calls, and each takes 34 s to fail while the member
        is down. Restarting kubelet saves one of them. The playbook C(restart) keeps the pod, so it does
        not have this delay.
      - It restarts kubelet if kubelet is too slow. The limits are 10 s to delete a pod, 20 s to restart
        a container, and 5 s to start a new pod. After a reboot without an API server, kubelet deletes
        no pods, and it waits for minutes before it retries a failed container. Restarting kubelet does
        not stop any container.
      - It copies etcd, etcdctl and etcdutl from the image to C(/var/lib/quorate-etcd/image-programs/),
        because the node does not have them. You may delete the copies. If an image of etcd 3.6 or later
        has no etcdutl, a restore asks you to install it on the node.
      - "It may run a pod named C(quorate-etcd-programs-\u2026) for a few seconds. If etcd is not running,\
        \ the programs are copied from this pod."
      - B(Mistakes in the input)
      - 'Every playbook fails in these cases, before it changes anything:'
      - '- The etcd group is empty or does not exist. The message lists the groups that do have hosts.'
      - '- C(--limit) or C(--tags) would skip all of its work.'
      - '- C(kube_apiserver_group) names a group that is not in the inventory.'
      - '- A variable that applies to the whole run, such as C(etcd_allow_downtime), differs between hosts.'
      - A variable that looks like a misspelling or an abbreviation of one of the collection's draws a
        warning.
    options:
      etcd_group: &etcd_group
        description:
          - The inventory group of etcd's hosts. For the playbooks give it as an extra variable, because
            a play's C(hosts) sees no inventory variable.
          - For C(status), C(backup) and C(inspect) it may name the groups of several clusters, as a list
            or with commas.
        type: raw
        default: etcd
      etcd_bootstrap_size:
        description:
          - Permission to create a cluster where none exists. It must equal the number of hosts in the
            group, which also stops a sliced AWX job. It has no effect once there is a cluster.
        type: raw
        default: 0
      etcd_name: &etcd_name
        description:
          - This host's member name. By default, the live member's name, else the one in a prepared configuration,
            else that of a replaced member whose DNS names stay, else the inventory name. A live member
            is never renamed.
        type: str
      etcd_address: &etcd_address
        description:
          - The IPv4 address, IPv6 address or DNS name at which others reach this host. By default, the
            live member's, else the DNS name of the member that is replaced if it still leads to this
            host, else C(ansible_host) if the host owns that address, else that of its default route.
            The entry point C(readdress) moves a member to it.
        type: str
      etcd_client_port: &etcd_client_port
        description:
          - The port for clients. By default, what the host or the live members use, else 2379.
        type: raw
      etcd_peer_port: &etcd_peer_port
        description:
          - The port for peers. By default, what the host or the live members use, else 2380.
        type: raw
      etcd_service: &etcd_service
        description:
          - The systemd unit. By default, the one that runs etcd on the host, else C(etcd). Set it, the
            ports and O(etcd_data_dir) for a second cluster on the same hosts.
        type: str
      etcd_config_file: &etcd_config_file
        description:
          - The absolute path of the file that gets etcd's settings. By default, the one that the unit
            reads, else the one that the live members use, else C(/etc/default/SERVICE).
        type: str
      etcd_data_dir: &etcd_data_dir
        description:
          - The absolute path of the data directory. By default, what the host has, else what the live
            members use, else the platform's usual. A live member moves there only through C(etcd_replace_force).
        type: str
      etcd_settings: &etcd_settings
        description:
          - More C(ETCD_*) settings, as a dictionary, as its JSON or YAML text, or as one C(KEY=value)
            a line. A null value removes the key. Live members get a change one at a time, and it is undone
            on the first if that member then shuts clients out. A key that etcd does not know draws a
            warning, and is left out.
          - A joiner also gets every setting that the live members share. kubeadm's stacked members get
            the settings as flags, and so does its ConfigMap.
          - Keys that decide the membership, force a new cluster, or would change a live member's identity
            or data are refused.
        type: raw
      etcd_install: &etcd_install
        description:
          - How a joiner gets etcd if it has none, or not O(etcd_version). V(auto) takes the distribution's
            package if its version fits and O(etcd_archive) is not set, else an archive. V(none) installs
            nothing.
          - With V(auto) and V(archive), an etcd that would get the finding C(old-version) does not fit,
            and is replaced, unless the cluster runs such a version already. V(package) and V(none) accept
            it.
        type: str
        default: auto
        choices:
          - auto
          - package
          - archive
          - none
          - ''
      etcd_version: &etcd_version
        description:
          - The version to install, such as V(3.5) or V(3.5.33). By default, one of the live cluster's
            minor. Only the job C(upgrade) applies it to live members.
        type: str
      etcd_archive: &etcd_archive
        description:
          - An archive laid out as etcd's official release, to install in place of a package or the official
            download. Give an C(http) or C(https) URL that the hosts reach, or a file on the controller.
          - The job C(upgrade) moves a packaged etcd to it.
          - A name such as C(etcd-v3.5.33-linux-amd64.tar.gz) sets O(etcd_version), unless that is given.
        type: str
      etcd_archive_checksum: &etcd_archive_checksum
        description:
          - The archive's SHA-256 in hexadecimal, with or without C(sha256:). An C(http) URL needs it.
          - Without it, an C(https) URL is checked against the C(SHA256SUMS) beside it, which must not
            be redirected to C(http). A file on the controller needs none.
        type: str
      etcd_tls: &etcd_tls
        description:
          - V(auto) follows the live cluster, and is V(generate) for a new one. V(generate) issues certificates
            for mutual TLS. V(provided) checks the files that you put on the hosts, and issues none. V(disabled)
            is plain HTTP. Only the job C(enable_tls) turns TLS on in a live cluster.
        type: str
        default: auto
        choices:
          - auto
          - generate
          - provided
          - disabled
          - ''
      etcd_tls_dir: &etcd_tls_dir
        description:
          - The absolute path of the folder for a cluster's first certificates. By default, C(/etc/SERVICE/pki).
            Later joiners use the paths of the live members.
        type: str
      etcd_tls_names: &etcd_tls_names
        description:
          - A list of more DNS names and addresses that the server certificate must cover, such as a load
            balancer's. A name may be a wildcard, such as V(*.example.com).
        type: raw
      etcd_ca_cert: &etcd_ca_cert
        description:
          - The certificate of your own CA as PEM text, not a path. It needs O(etcd_ca_key). Without it,
            a new cluster gets a CA whose key every member keeps. For the job C(rotate_ca) it is the new
            CA.
          - An intermediate CA comes first, followed by any others between it and the CA that the members
            trust.
        type: str
      etcd_cert_days: &etcd_cert_days
        description:
          - Days for which a new certificate is valid, but never past its CA's end.
        type: raw
        default: 730
      etcd_cert_renew_days: &etcd_cert_renew_days
        description:
          - A certificate is due this many days before its end. It must be below O(etcd_cert_days).
        type: raw
        default: 60
      etcd_client_cert_file: &etcd_client_cert_file
        description:
          - The client certificate on the host with which it talks to etcd. It needs O(etcd_client_key_file).
            By default, the first that etcd accepts of the member's own and those beside the CA file.
        type: str
      etcd_client_key_file: &etcd_client_key_file
        description:
          - The file on the host with the private key of O(etcd_client_cert_file).
        type: str
      etcd_server_ca_file: &etcd_server_ca_file
        description:
          - The file on the host with the CA that verifies the members' server certificates. By default,
            whichever of the host's CA files does.
        type: str
      etcd_auth_user: &etcd_auth_user
        description:
          - A user with the C(root) role, for a cluster with etcd's own authentication on. It needs O(etcd_auth_password).
        type: str
      etcd_transport: &etcd_transport
        description:
          - How hosts talk to etcd. V(auto) takes the first that works of etcd's JSON C(gateway), the
            program C(etcdctl) and the Python library C(etcd3).
        type: str
        default: auto
        choices:
          - auto
          - gateway
          - etcdctl
          - etcd3
          - ''
      etcd_timeout: &etcd_timeout
        description:
          - Seconds for one request to etcd. By default, 2 for a health check and 5 for any other request.
            A login gets at least 60.
        type: raw
      etcd_verify_data: &etcd_verify_data
        description:
          - Whether to compare the members' data by hash, also before a join or a removal. Each voter
            reads its whole database for that.
        type: raw
        default: true
      etcd_reset_stale_data: &etcd_reset_stale_data
        description:
          - Permission to set aside data on a joiner that may be somebody's. Nothing is deleted.
        type: raw
        default: false
      etcd_allow_downtime: &etcd_allow_downtime
        description:
          - Permission for a step that must pause writes, such as restarting one of one or two members,
            or a join that costs quorum on etcd 3.3.
        type: raw
        default: false
      etcd_allow_v2_loss: &etcd_allow_v2_loss
        description:
          - Permission to go on although the cluster holds keys of the v2 API, which no snapshot includes.
        type: raw
        default: false
      etcd_leave_kubeadm: &etcd_leave_kubeadm
        description:
          - Permission to mix members under systemd with kubeadm's stacked ones, on the way to an external
            etcd. With it, the job C(remove) moves a stacked member's API server to the other members.
        type: raw
        default: false
      etcd_start_timeout: &etcd_start_timeout
        description:
          - Seconds that a member gets to start, or to show progress while it catches up.
        type: raw
        default: 60
      etcd_lock_wait: &etcd_lock_wait
        description:
          - Seconds to wait for another run's lock on the hosts. With V(0) a locked host stops the run.
        type: raw
        default: 300
      etcd_lock_ttl: &etcd_lock_ttl
        description:
          - Seconds, from 2 to 60, after which the lock of a run that has died frees itself.
        type: raw
        default: 45
      etcd_ignore_findings: &etcd_ignore_findings
        description:
          - A list of the codes of warnings that you have accepted, such as V(even-size). They stay in
            the result, marked as C(ignored), and do not fail C(status). An error is never ignored.
        type: raw
      etcd_fix_permissions:
        description:
          - Permission to fix the finding C(file-permissions). Other users of a host then lose their access
            to etcd's keys, data and snapshots. Nothing is restarted.
        type: raw
        default: false
      etcd_backup_dir: &etcd_backup_dir
        description:
          - The absolute path of the folder for snapshots, on the host that takes one. Where the cluster
            has a backup schedule, the schedule's folder is the default.
        type: str
        default: /var/backups/etcd
      etcd_backup_keep: &etcd_backup_keep
        description:
          - How many backups of this cluster's present history to keep in that folder and in the repository,
            counting the new one. Where the cluster has a backup schedule, the schedule's number is the
            default. A new schedule keeps 7. Otherwise no backup is deleted.
          - The snapshot that a job takes before a change deletes none.
        type: raw
      etcd_backup_schedule: &etcd_backup_schedule
        description:
          - A systemd calendar expression, such as V(daily) or V(*-*-* 00/6:00), for a timer on every
            member. One of them takes each backup. V(none) removes the schedule, and unset leaves it as
            it is.
          - The schedule keeps this run's backup variables, O(etcd_verify_data), O(etcd_allow_v2_loss)
            and its way to reach etcd.
        type: str
      etcd_backup_repository: &etcd_backup_repository
        description:
          - A restic repository for backups, such as V(s3:https://s3.example.com/etcd) or V(sftp:backup@store.example.com:/etcd).
            It needs O(etcd_backup_password), and is created if it is new.
          - A backup goes to the schedule's repository unless this is set. V(none) keeps it on the host.
        type: str
      etcd_backup_fetch: &etcd_backup_fetch
        description:
          - A folder on the controller that gets a verified copy of the snapshot. It is never pruned.
        type: str
      etcd_accept_history_reset:
        description:
          - The backup that the finding C(history-reset) names, or a list of several. It accepts that
            today's data has not grown out of that backup. No backup is deleted.
        type: raw
      kube_apiserver_group: &kube_apiserver_group
        description:
          - The inventory group of the API servers that use this cluster. It need not exist. For the playbooks
            give it as an extra variable. One beside a stacked member is found without it.
        type: str
        default: kube_apiserver
      kube_apiserver_config_file: &kube_apiserver_config_file
        description:
          - The absolute path of the manifest, unit or other file that holds an API server's etcd endpoints.
            By default it is discovered.
        type: str
      kube_apiserver_switch_cluster: &kube_apiserver_switch_cluster
        description:
          - Permission to point an API server at another etcd cluster than the one it uses now.
        type: raw
        default: false
      kube_apiserver_timeout: &kube_apiserver_timeout
        description:
          - Seconds that an API server gets to become ready after a change, before that is rolled back,
            or to answer.
        type: raw
        default: 180
      etcd_ca_key: &etcd_ca_key
        description:
          - The private key of O(etcd_ca_cert) as PEM text, with no passphrase. It stays on the controller.
        type: str
      etcd_auth_password: &etcd_auth_password
        description:
          - The password of O(etcd_auth_user). Encrypt it with Vault or mark it C(!unsafe) if it has braces,
            because Ansible quotes a value that fails as a template.
        type: str
      etcd_backup_password: &etcd_backup_password
        description:
          - The repository's password. No backup can be read without it, so keep it apart from the cluster.
            Encrypt it with Vault or mark it C(!unsafe) if it has braces.
        type: str
      etcd_backup_environment: &etcd_backup_environment
        description:
          - The variables that restic needs for the store, such as C(AWS_ACCESS_KEY_ID), as a dictionary
            or as one C(KEY=value) a line.
        type: raw
  cluster: *cluster
  status:
    short_description: Report health and drift
    description:
      - Changes nothing on the hosts, and fails when it finds an error. O(etcd_fail_on) makes warnings
        count too.
      - B(Looking ahead)
      - 'A running etcd holds its files open, and keeps the settings and addresses that it started with.
        So it can serve for months with a fault that shows at its next start. C(status) reports these
        as errors, and no playbook restarts such a member:'
      - '- Its disk has under 96 MiB or 32 inodes free, or is read-only.'
      - '- Its database or its C(.snap) files have been deleted, or its user can no longer use its data
        or its keys.'
      - '- Its data directory would be another one, after an edit or because the host has been renamed.'
      - '- A CA file, a key, a required env file or the folder of its log file is missing.'
      - '- Its certificate has expired or does not match its key, or its peers would no longer accept
        it.'
      - '- It could not listen again, because the host has lost that address or another program has the
        port.'
      - '- Its unit is masked, its user or its program is gone, or kubelet is stopped or probes the wrong
        port.'
      - '- Its program has been replaced by a version that cannot take over, or would exit on a flag or
        a value.'
      - C(disk-space) is a warning when the disk lacks 357 MB for the log plus room for a second copy
        of the database.
      - The checks of files are left out if a script or a container starts etcd, or if the unit prepares
        its own start, for example with C(ExecStartPre=). C(status) does not see a disk that was mounted
        by hand, or a shortage of memory or file descriptors. It looks for damage inside the files only
        on a member that is in no quorum, as that reads all of them.
      - B(Health and quorum)
      - 'Each member has one of five states:'
      - '- C(healthy): at least one host got a linearizable read from it, and its data is not known to
        differ from the others''.'
      - '- C(unhealthy): it answers but has no leader, or its data differs, or a CORRUPT alarm names it.'
      - '- C(down): its ports refuse connections or do not answer, or its process is frozen or keeps exiting,
        or it has not found a quorum since it started.'
      - '- C(unstarted): it was added to the cluster, and has never run.'
      - '- C(unknown): it runs, but the playbook cannot check it. The reason can be a TLS error, a login
        that does not finish, no usable transport, or a client port that cannot be reached.'
      - An C(unknown) member is treated as neither healthy nor down. No playbook replaces it, or restores
        the cluster because of it. If the member is only slow, raise C(etcd_timeout). If none of the host's
        CA files verifies the server certificates, name the right file in C(etcd_server_ca_file).
      - 'The cluster''s C(quorum) has one of three values:'
      - '- C(yes): a voting member is healthy, or its C(/health) or C(/metrics) page shows a leader, or
        an API server sees a leader.'
      - '- C(unknown): the C(unknown) members may form a majority, alone or together with members that
        do not answer.'
      - '- C(no): neither is the case. If no reachable member or API server can reach a host, the playbook
        cannot tell whether that host is powered off or only cut off from the network.'
      - B(Comparing the data)
      - C(status), C(backup), C(remove), C(replace) and every join ask each voting member for a hash of
        its keys at the same revision. A member is reported as C(data-differs) if its hash differs from
        the majority's, or if it lacks committed writes. If there is no majority, for example with two
        members, the playbook names no member as the wrong one, and you must decide.
      - Each member reads its whole database to compute the hash, so the time grows with the database.
        Set C(etcd_verify_data=false) to skip the comparison.
      - The hash covers keys and values. It does not cover leases or users.
      - Before etcd 3.5.10, the comparison needs etcdctl.
      - Members that advertise only a local address, such as C(127.0.0.1), are not compared.
      - Learners are not compared. Members that run different minor versions are not compared either.
      - B(API servers that are down)
      - 'C(status) asks each API server''s C(/readyz). It reports the error C(apiserver-down), with the
        most telling line from the log of the server''s last start, in these cases:'
      - '- The server keeps exiting, or systemd or kubelet does not get it started.'
      - '- It is stopped. That includes a masked unit, and a kubeadm node whose manifest has been moved
        away.'
      - '- It has run for longer than C(kube_apiserver_timeout) seconds, and is not ready.'
      - '- Its host is unreachable.'
      - C(status) waits for up to 30 seconds for a server that is starting. One that needs longer draws
        the warning C(pending) until that timeout has passed. If an error in etcd keeps the server down,
        C(apiserver-down) is listed as its effect.
      - B(Speed)
      - C(status) reports C(slow-disk), C(slow-network) and C(unstable-leader), as C(inspect) does. It
        watches a member for up to 2.5 seconds, and only if its disk has ever been slow. C(unstable-leader)
        means three elections in the last hour, by the members' logs. A leader that hands over, as before
        a restart, does not count. Where the log is not readable or has no C(info) lines, the average
        since the member's start is used, and handovers count too.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_tls: *etcd_tls
      etcd_tls_names: *etcd_tls_names
      etcd_ca_cert: *etcd_ca_cert
      etcd_cert_days: *etcd_cert_days
      etcd_cert_renew_days: *etcd_cert_renew_days
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_verify_data: *etcd_verify_data
      etcd_report_file: &etcd_report_file
        description:
          - A file on the controller that gets the report as JSON, or as a web page if its name ends in
            C(.html). Check mode does not write it.
        type: str
      etcd_fail_on:
        description:
          - The least severity of a finding that fails the run.
        type: str
        default: error
        choices:
          - error
          - warning
          - ''
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_backup_dir: *etcd_backup_dir
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      etcd_ca_key: *etcd_ca_key
      etcd_auth_password: *etcd_auth_password
  inspect:
    short_description: Say what fills the database, why the cluster is slow, and which backups exist
    description:
      - Reports all that C(status) does. It also watches the members' metrics for a few seconds, and reads
        one member's database file. It changes nothing, and it works under an alarm and while etcd is
        down.
      - B(Space)
      - Sizes include the unused rest of each page. A prefix includes the longer ones below it.
      - Kubernetes' keys under C(/registry) are also listed by resource and namespace. Delete those only
        with kubectl.
      - With over 40,000 prefixes or 50,000 rewritten keys, the figures of the smaller ones can be too
        low.
      - B(When a cause of slowness is named)
      - The disk is named if ten syncs, and over 1%, took more than 16 ms in the log or 32 ms in the database.
        Three are enough if they are half of all. The finding is C(slow-disk).
      - The network is named if some round trips take a twentieth of the election timeout, which by default
        gives 50 ms. The finding is C(slow-network).
      - The network is also named, with no finding, if some round trips take 10 ms, and ten times as long
        as the fastest.
      - The load is named if a member with a fast disk had five requests over 100 ms, or has 1,000 entries
        to apply.
      - The timers are named if all round trips take a twentieth of the election timeout. The finding
        is C(slow-network).
      - The timers are also named, with no finding, if one member's election timeout is under five of
        another's heartbeats, or is under 1 s while heartbeats are late or the leader is unstable.
      - etcd's advice is that 99% of the log's syncs take under 10 ms, and of the commits under 25 ms.
        Its buckets double from 1 ms, so 16 and 32 ms are the first bounds that prove more. The times
        include waiting for a CPU. A round trip is a TCP handshake with the peer port, as the kernel has
        timed it. Longer timers hide a slow disk and delay each failover, so they are advised, and never
        set by a C(fix).
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_tls: *etcd_tls
      etcd_tls_names: *etcd_tls_names
      etcd_ca_cert: *etcd_ca_cert
      etcd_cert_days: *etcd_cert_days
      etcd_cert_renew_days: *etcd_cert_renew_days
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_verify_data: *etcd_verify_data
      etcd_report_file: *etcd_report_file
      etcd_inspect_bundle:
        description:
          - A file on the controller that gets a support bundle, with the report and each member's settings,
            metrics and log. It is a zip file if its name ends in C(.zip), and otherwise a C(.tar.gz).
            Check mode does not write it.
        type: str
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_backup_dir: *etcd_backup_dir
      etcd_backup_repository: *etcd_backup_repository
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      etcd_ca_key: *etcd_ca_key
      etcd_auth_password: *etcd_auth_password
      etcd_backup_password: *etcd_backup_password
      etcd_backup_environment: *etcd_backup_environment
  remove:
    short_description: Take members out
    description:
      - Takes the named members' endpoints from the API servers, removes the members, and sets their data
        aside.
      - B(Naming the members)
      - C(etcd_remove) takes host names, member names, member IDs or peer addresses, as a list or separated
        by commas. The member may be dead, and its host does not have to be in the inventory. Each entry
        must match exactly, and must not match more than one member. If an entry matches no member and
        no earlier removal, the playbook refuses, and removes nothing. In YAML, put IDs in quotes, because
        some look like numbers. The members are removed one at a time.
      - B(A host that has just died)
      - The leader keeps writing to a host that has vanished without closing its connections, until it
        is blocked for 5 to 10 seconds. A removal in that time would stop all writes, so the playbook
        waits until it is over. It cannot see that if the leader's host is not in the play, or if etcd
        runs in a container with a network of its own.
      - B(What is refused)
      - The playbook refuses to remove the last member, and any removal that would cost quorum. It compares
        the members' data first, and a member whose data differs from the majority's does not count as
        healthy. If the data differs and there is no majority, the removal would decide which data stays.
        It then needs C(etcd_verify_data=false).
      - B(Private keys that stay)
      - 'The playbook deletes the keys that the collection has made on the removed host. A key stays in
        these cases:'
      - '- You have provided it. The run names it, and you delete it yourself.'
      - '- It is kubeadm''s, on a control plane. C(kubeadm reset) deletes it.'
      - '- Another etcd or an API server on that host uses it. Give that program a key of its own, and
        run C(remove) again.'
      - '- It is the last copy of a CA''s key that is not copied to every member. Copy it to a member,
        and run C(remove) again.'
      - '- The host is unreachable, or is not in the inventory. Run C(rotate_ca), or run C(remove) again
        once the host is back.'
      - In the last three cases the run says that a new CA is due. C(status) repeats that as the finding
        C(removed-host), until a rotation is finished or the keys are deleted. An unreachable host also
        keeps the backup schedule's passwords, so change those if it does not come back.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_verify_data: *etcd_verify_data
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_leave_kubeadm: *etcd_leave_kubeadm
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_remove:
        description:
          - A list of the hosts, member names or hexadecimal member IDs to remove. The job needs it.
          - Quote IDs. YAML reads some, such as C(0123456701234567), as numbers, which then match nothing.
        type: raw
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      kube_apiserver_switch_cluster: *kube_apiserver_switch_cluster
      kube_apiserver_timeout: *kube_apiserver_timeout
      etcd_auth_password: *etcd_auth_password
  replace:
    short_description: Give hosts a fresh membership
    description:
      - Removes a broken member, sets its data aside and joins its host again. A healthy member is left
        alone, unless O(etcd_replace_force) is true.
      - B(The new member)
      - The old member is removed as by C(remove). The host's old private keys are deleted if the join
        can give it new ones. After the join, the API servers get its endpoint back.
      - If the old member's peer or client URLs have DNS names that still lead to its host, the new member
        keeps those URLs and the old name. C(etcd_address) and C(etcd_name) override that. In a cluster
        that was formed by DNS SRV discovery, it gets C(ETCD_INITIAL_CLUSTER) in place of C(ETCD_DISCOVERY_SRV),
        and your DNS records stay valid.
      - Before version 3.5.30, etcd adds no member while another voting member is down. Start that member
        or remove it first.
      - B(Members whose data differs)
      - A member whose data differs from the majority's is not healthy, even if it is the leader. You
        must name all such members in one run, so that none of them passes its data on to a new member.
        Name a learner too, because it may have copied the wrong data. The playbook also disarms a CORRUPT
        alarm.
      - B(Replacing a healthy member)
      - This needs C(etcd_replace_force=true). If you name several hosts, they are replaced one at a time,
        and the leader goes last.
      - All members must be healthy, and there must be at least two. While one of three is being replaced,
        the cluster cannot survive another failure.
      - kubeadm decides the folder of a stacked member. Mount the new disk at that path with your own
        tasks and C(maintain), and copy the data there while etcd is stopped.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_settings: *etcd_settings
      etcd_install: *etcd_install
      etcd_version: *etcd_version
      etcd_archive: *etcd_archive
      etcd_archive_checksum: *etcd_archive_checksum
      etcd_tls: *etcd_tls
      etcd_tls_dir: *etcd_tls_dir
      etcd_tls_names: *etcd_tls_names
      etcd_ca_cert: *etcd_ca_cert
      etcd_cert_days: *etcd_cert_days
      etcd_cert_renew_days: *etcd_cert_renew_days
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_verify_data: *etcd_verify_data
      etcd_reset_stale_data: *etcd_reset_stale_data
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_leave_kubeadm: *etcd_leave_kubeadm
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_replace:
        description:
          - A list of the hosts that are to join afresh. The job needs it, except to disarm the alarm
            C(CORRUPT).
        type: raw
      etcd_replace_force:
        description:
          - Whether to replace the named members although they are healthy, one at a time. That moves
            each to O(etcd_data_dir), if you set one. Unlike a plain replacement, it acts again at each
            launch.
        type: raw
        default: false
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      kube_apiserver_switch_cluster: *kube_apiserver_switch_cluster
      kube_apiserver_timeout: *kube_apiserver_timeout
      etcd_ca_key: *etcd_ca_key
      etcd_auth_password: *etcd_auth_password
  readdress:
    short_description: Give members new addresses
    description:
      - Moves each member to the address that its host now has, or that O(etcd_address) names. The cluster
        keeps its ID, its members' IDs and its data. Certificates, files and the API servers follow.
      - With quorum it takes one member at a time, and writes go on. Without quorum it needs the data
        of a majority.
      - B(Which address a member gets)
      - 'A member gets its C(etcd_address). Without one it gets its host''s address in the old /24 or
        /64 network, else the address that a new member would get. A DNS name stays: correct the DNS,
        and C(readdress) corrects the listeners. A move between a private and a public address needs C(etcd_address).
        Behind NAT, set it to the address at which the others reach the host.'
      - B(How it works without quorum)
      - The members can change a peer URL only with quorum, and find each other only at the old URLs.
        So each member runs for a few seconds behind a proxy on its own host, which leads the old URLs
        to the hosts that hold those members' data. The members elect a leader as always, so no acknowledged
        write is lost. The job registers the new URLs, corrects the files, and starts the members' own
        services.
      - Meanwhile etcd serves no client. A lease with a time to live of a few seconds can expire.
      - The proxy and etcd run as the transient units C(quorate-relay-etcd) and C(quorate-relayed-etcd).
        They end at the next run, at a reboot, or after an hour.
      - A unit that starts etcd through a script or a container is refused.
      - A host that has lost its address asks no other host while its member has no quorum, and the proxy
        sends nothing to an old address. A host that has kept its address cannot know that others have
        moved. It looks for them at the old ones, as its etcd does, and as an API server does.
      - B(The password and the old addresses)
      - Another cluster may answer at an old address. So before the playbooks or the backup timer log
        in, they read the member ID from that etcd's C(/metrics). The password goes to the host's own
        member, and to the members of the cluster that the plan is about. While a host is observed, and
        for the timer, that is the cluster whose data the host holds.
      - 'Another cluster can still get the password in these cases:'
      - '- Its C(/metrics) cannot be read at the client URL, as with C(ETCD_LISTEN_CLIENT_HTTP_URLS).'
      - '- It has the same member ID. etcd derives the ID of a founding member from its peer URL and the
        cluster token, so give each cluster its own token.'
      - '- A host without etcd data is observed, and its own etcd or its C(ETCD_INITIAL_CLUSTER) leads
        to that cluster.'
      - '- You give its URL to a module in C(endpoints).'
      - B(Certificates)
      - A certificate that lacks the new address is issued again from its CA, with its key and all its
        old names. If no member has the CA's key, give it in C(etcd_ca_cert) and C(etcd_ca_key), or first
        put certificates there that cover both addresses.
      - B(Repeating the commands for a kubeadm control plane)
      - For a kubeadm control plane, the run prints three commands that correct Kubernetes' own files.
        You can run them again, also if the control planes have each other's old addresses. The kubeconfigs
        and the manifest get a comment such as C(# quorate-readdress=move-1a2b3c4d) together with the
        change, and the ConfigMaps get it as an annotation. The commands skip whatever has this move's
        mark. A later move, also a move back, has another mark.
      - What you correct by hand has no mark, and kubeadm drops the mark when it writes a file or ConfigMap
        anew. If one control plane has another's old address, the commands would then change that address
        a second time.
      - B(Limits)
      - A clone of a member's host has not moved, and its data is outdated. The playbook refuses if two
        hosts hold one member's data, or if the member still runs on another machine. If that machine
        is not in the play, the playbook tells a clone from a moved host only while etcd runs on that
        machine and not on the clone.
      - A learner cannot move, because most releases of etcd make it a voter. C(replace) joins it again.
      - An unfinished restore must be finished or cancelled first, and an expired CA replaced. If all
        hosts have moved as well, use C(restore).
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_tls: *etcd_tls
      etcd_tls_names: *etcd_tls_names
      etcd_ca_cert: *etcd_ca_cert
      etcd_cert_days: *etcd_cert_days
      etcd_cert_renew_days: *etcd_cert_renew_days
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      kube_apiserver_switch_cluster: *kube_apiserver_switch_cluster
      kube_apiserver_timeout: *kube_apiserver_timeout
      etcd_ca_key: *etcd_ca_key
      etcd_auth_password: *etcd_auth_password
  restart:
    short_description: Restart the members one at a time
    description:
      - Each member is healthy again before the next one stops. O(etcd_restart) chooses the members.
      - B(One member first)
      - 'With a wrong setting, certificate, CA or version, etcd may start normally and still reject its
        clients. The playbooks therefore apply such a change to one follower first. That member must then
        serve a read and a write in two tests:'
      - 1. From another member's host, at a URL that the member advertises. If no other host has reached
        the member, the test runs on its own host. If even that host could not reach the advertised URL
        before the change, for example behind NAT, the test uses a URL at which the member listens.
      - 2. From each API server's host, over gRPC and with that API server's certificates. Your other
        clients are not tested.
      - If a test fails, the change is rolled back on that member, and the run fails with the reason.
        No other member has been changed. If hosts get different values for a setting, each value is tested
        on one member.
      - The test write is a transaction whose condition is never true, so it goes through raft but stores
        no key. While an alarm is raised, only the read is tested.
      - 'Two mistakes are refused before any restart: a quota that is smaller than the database, and a
        certificate or CA that is not valid according to a host''s own clock.'
      - If a run is interrupted during the test, C(status) reports C(change-unfinished). The next playbook
        that changes the members first finishes the test, or rolls the change back. Only C(maintain) refuses
        instead, and C(restore) ends the test.
      - 'Three changes cannot be rolled back:'
      - '- a CA file that you replaced by hand;'
      - '- a package upgrade, if no package repository still offers the old version;'
      - '- an upgrade to a new minor version in a cluster of one member.'
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_settings: *etcd_settings
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_restart:
        description:
          - A list of the hosts, member names or hexadecimal member IDs to restart. By default, all members.
          - Quote IDs. YAML reads some, such as C(0123456701234567), as numbers, which then match nothing.
        type: raw
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      etcd_auth_password: *etcd_auth_password
  maintain:
    short_description: Patch and reboot the members' hosts one at a time
    description:
      - For each member in turn, the leader last, it stops etcd, runs your tasks on that host, reboots
        it if asked, and waits until the member has caught up and serves clients. It needs every member
        healthy.
      - If one of your tasks fails, it brings that member back and stops.
      - B(Your tasks)
      - Every member must be healthy, because a host may not come back from its reboot. If you have edited
        a member's settings by hand, apply them with C(restart) first, which can roll them back.
      - If one of your tasks fails, the playbook does not reboot that host. It brings the member back,
        and stops.
      - After an interruption, the next run first starts the member that was stopped, and then begins
        again with the first host.
      - If your tasks install another minor version of etcd, the playbook stops after the first host.
        Go on with C(upgrade), or put the old version back and hold its package.
      - 'The playbook refuses a task file that would end the whole run, for example through C(meta: end_play),
        or a C(notify) with no handler. It does not look into files that your tasks include.'
      - The playbook does not drain a Kubernetes node, and does not touch hosts that are not members.
      - B(The lock during your tasks)
      - While your tasks and the reboot last, the playbook cannot renew its lock. So it first extends
        the lock to 24 hours on one host, which is another member's host if there is one. An extended
        lock also outlasts a reboot. Afterwards the lock gets its usual life of C(etcd_lock_ttl) seconds
        back. Nothing runs in the background.
      - If the run is interrupted during that time, the extended lock stays. The next run on the same
        Linux controller sees that its process has ended, and releases it. Any other run, also after a
        reboot of the controller or in another AWX job, prints who holds the lock and the command that
        frees it. It waits, and goes on once the lock is free.
      - B(Other etcd clusters on the same hosts)
      - Your tasks or the reboot may stop any other etcd on a host, be it a second unit, a pod, a container
        or a process that was started by hand. Before anything stops, the playbook checks the cluster
        of each one. Each host checks again just before its turn, and the next host waits until these
        members are healthy again, for up to C(etcd_start_timeout) seconds.
      - The playbook refuses if the other cluster would lose quorum, unless all its members are healthy
        and C(etcd_allow_downtime) is true. It also refuses if the host cannot see that cluster well enough
        to tell, or if that etcd would start on another minor version because its binary was replaced.
        Each message names the way forward.
      - The check uses the other etcd's own certificates. It needs no login, and never sends yours.
      - No playbook stops a unit that would take another etcd down through C(Requires=), C(BindsTo=) or
        C(PartOf=). Use C(Wants=).
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_maintain_tasks:
        description:
          - A file of tasks on the controller. They run as root, on one host at a time. A relative path
            counts from the folder in which Ansible was started, or else from your playbook and its C(tasks)
            folder.
        type: str
      etcd_maintain_reboot:
        description:
          - Whether to reboot each host after those tasks.
        type: raw
        default: false
      etcd_maintain_reboot_timeout:
        description:
          - Seconds that a host gets to come back from its reboot.
        type: raw
        default: 1200
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      etcd_auth_password: *etcd_auth_password
  backup:
    short_description: Take a verified backup, and set the schedule
    description:
      - Takes a snapshot on one member's host, verifies it, stores it in the repository if there is one,
        and prunes older ones. Then it sets, repairs or removes the schedule.
      - B(Snapshots)
      - If the cluster has no quorum, the snapshot comes from the member with the newest data. Its name
        ends in C(-no-quorum.db), and it never causes a normal snapshot to be deleted.
      - A snapshot file contains neither the CA nor the keys in etcd's v2 store. If the cluster has v2
        keys, C(backup) and C(restore) refuse, unless you set C(etcd_allow_v2_loss=true).
      - B(Histories)
      - A history is the data that a cluster has had since it was last wiped, reverted or restored by
        hand. Retention does not delete the backups of an earlier history, in the folder or in the repository.
        If another member takes over the backups, it also keeps the first member's newest one, which shows
        that the histories differ.
      - C(status) reports C(history-reset) even before the next backup. To accept today's data, run C(cluster)
        with C(etcd_accept_history_reset). That names one backup, so it does not accept a later reset.
      - C(etcd_restore_backup=latest) is refused while there are two histories, unless you have accepted
        the reset. The refusal prints the command for that. This includes an earlier history of an empty
        cluster, which C(status) does not report.
      - 'If it is in doubt whether two backups are of one history, the backups are kept. So you can get
        C(history-reset) although nothing was lost: after you have copied a data directory without the
        file C(member/quorate-backups.json), for example. Accept it then.'
      - 'After a revert, the new data can look like a later state of the old once it has passed the old
        revision and has been compacted. Only that file then shows the reset, and it knows only its own
        member''s backups. So retention can delete backups of the earlier history in these cases:'
      - '- All of them, if release 1.1.0 or the module C(etcd_snapshot) took them.'
      - '- All of them in the repository, if the member that took them takes none after the revert.'
      - '- All but the newest in the repository, if that member takes its last one before the old revision
        is passed.'
      - C(status) may then no longer report the reset either. So copy the backups that you need to another
        folder, or to a repository that no schedule uses.
      - B(A new schedule)
      - Without C(etcd_backup_keep) a new schedule keeps 7 backups, and is refused if a member's folder
        or the repository has more than that already, or if the repository cannot be read. A repository
        that does not exist yet counts as empty. Check mode installs no restic, so it warns if it cannot
        count.
      - B(How scheduled backups work)
      - One member takes each backup, and the next takes over if that fails. The timer fires on every
        member. The healthy voting members try in the order of the schedule's list, each 10 s after the
        one before it, until one has succeeded. They agree through two leases in etcd, and write no key.
        etcd grants no lease without quorum or under an alarm, and then only the first member tries.
      - The timer needs any Python from 3.8 on. If the one that Ansible used is gone, it finds another.
      - Each backup is checked. As in a manual backup, the members' data is compared and the snapshot
        is verified. If the upload fails, the snapshot stays in the member's backup folder.
      - Old backups are deleted only after a new one is stored. C(etcd_backup_keep) counts only the backups
        of this cluster's present history, so several clusters can share a repository. Backups that were
        taken without quorum are counted separately. A restored cluster has a new ID, so delete the old
        cluster's backups yourself, with C(restic forget). That also goes for a backup of release 1.1.0
        whose file is no longer in the folder.
      - If restic cannot read a snapshot, C(etcd_restore_backup=latest) is refused, because that snapshot
        may be the newest backup. The error names its file. Put a good copy back, or move the file out
        of the repository. Until then, new backups are stored and you can restore a backup by its name,
        but no space is freed. If the schedule's repository cannot be reached at all and you give no C(etcd_backup_repository),
        C(latest) may use the members' folders, and says so.
      - A host that dies while it deletes old backups leaves the repository locked. restic keeps such
        a lock for 30 minutes, because it cannot know that the host is dead. Until then, new backups stay
        on the member and their upload fails. You can still restore. If nothing else uses the repository,
        C(restic unlock --remove-all) removes the lock.
      - Changes to the cluster need no extra step. A new member gets the schedule and its passwords from
        another member, and they are deleted from a removed member. Each backup looks up the current certificates,
        so it keeps working after a renewal or a CA rotation.
      - The passwords are in one file that only root can read, below C(/var/lib/quorate-etcd/backup/).
        They never appear in a unit, a command line or any output.
      - You can restore without this collection. Each backup is a restic snapshot that contains a normal
        etcd snapshot and the CA's PEM files. Read it with C(restic restore) and C(etcdutl snapshot restore).
      - B(The control plane's files)
      - Below C(/control-plane/shared), a backup in a repository has the file of C(--encryption-provider-config),
        the service account keys, the client CAs with their keys, and the rest of kubeadm's C(pki) folder.
        Below C(/control-plane/node), it has the certificates that kubeadm issues anew for each node,
        such as C(apiserver.crt).
      - Below these folders, each file has the path that it had on its host. The files may take 192 KiB
        in all. If other files in C(pki) exceed that, the largest are left out, and a warning names them.
      - If the API server is on the member's host, every backup reads the files. Otherwise a run of C(backup)
        reads them from one API server, and a scheduled backup copies them from the cluster's newest backup
        that has them.
      - Files that C(backup) reads from another host pass through the controller, and appear in no output.
        On the etcd host they lie in a private folder during the upload, and are then deleted. If no API
        server can be read, the run warns, and copies them from an earlier backup.
      - An encrypted value begins with the name of its key. If a backup finds a name that its copy of
        the configuration lacks, it warns that the copy is out of date, and so do the drill and a restore.
        A new CA, or a new secret under an old name, cannot be noticed in this way. The drill and a restore
        therefore also say when the files were read.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_verify_data: *etcd_verify_data
      etcd_allow_v2_loss: *etcd_allow_v2_loss
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_backup_dir: *etcd_backup_dir
      etcd_backup_keep: *etcd_backup_keep
      etcd_backup_schedule: *etcd_backup_schedule
      etcd_backup_repository: *etcd_backup_repository
      etcd_backup_fetch: *etcd_backup_fetch
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      etcd_auth_password: *etcd_auth_password
      etcd_backup_password: *etcd_backup_password
      etcd_backup_environment: *etcd_backup_environment
  verify_backup:
    short_description: Prove that a backup restores
    description:
      - Restores a backup into a scratch folder, starts etcd on it on loopback, and compares what that
        serves with what the backup says of itself. It touches no member, and the hosts need hold no cluster.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_install: *etcd_install
      etcd_version: *etcd_version
      etcd_archive: *etcd_archive
      etcd_archive_checksum: *etcd_archive_checksum
      etcd_tls_dir: *etcd_tls_dir
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_reset_stale_data: *etcd_reset_stale_data
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_backup_dir: *etcd_backup_dir
      etcd_backup_repository: *etcd_backup_repository
      etcd_restore_from: &etcd_restore_from
        description:
          - A snapshot file on the controller, or a copy of a member's C(member/snap/db). Either may be
            in a C(.gz), C(.zip) or C(.tar) file that unpacks to at most 16 GiB.
        type: str
      etcd_restore_backup: &etcd_restore_backup
        description:
          - V(latest), a backup's name, or a cluster's ID for that cluster's latest. It is taken from
            O(etcd_backup_repository) if that is given, else from the hosts' folders.
        type: str
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      etcd_auth_password: *etcd_auth_password
      etcd_backup_password: *etcd_backup_password
      etcd_backup_environment: *etcd_backup_environment
  restore:
    short_description: Rebuild the cluster from a backup, a snapshot file or a survivor
    description:
      - Stops the API servers, sets the old data aside, starts a new cluster on one host and joins the
        others. Launching a finished restore again changes nothing.
      - It needs one of O(etcd_restore_backup), O(etcd_restore_from) and O(etcd_restore_survivor). With
        none, it lists the backups that it can see.
      - B(Where it looks for a backup)
      - C(etcd_restore_backup) looks in C(etcd_backup_repository) if you set that, and then in the hosts'
        backup folders for a name that the repository lacks. C(latest) then means the repository alone.
        Without that variable, it looks in the folders and, if those may not be enough, in the schedule's
        repository. If there are backups of several clusters, C(latest) means those of the cluster that
        the hosts hold now. If that leaves a choice, the run stops and lists the backups.
      - B(Files that you can give)
      - C(etcd_restore_from) takes a snapshot, or a copy of a member's C(member/snap/db). Either may be
        in a C(.gz), C(.zip), C(.tar) or C(.tar.gz) file that holds one database. The content decides,
        whatever the name. A file is unpacked in Ansible's temporary folder on the controller, and is
        refused if it would take more than 16 GiB.
      - The confirmation reads the snapshot's cluster ID and time from the file name that C(backup) gave
        it.
      - A copy of a database has no checksum, and may lack its member's newest writes. The run checks
        that its pages fit together, and counts its keys. To restore it, add C(etcd_restore_allow_loss=true).
        C(verify_backup) needs no permission.
      - B(The steps)
      - 1. The playbook checks the snapshot, the free disk space, the ports and the certificates. It unpacks
        the snapshot on one host, next to the current data. Nothing has been stopped so far.
      - 2. It stops the API servers, and they stay stopped even if their host reboots. It stops etcd,
        and moves the old data aside. An API server that uses another working cluster is not touched.
      - 3. The first host starts a new cluster with a new cluster token, so that an old member that comes
        back cannot join it. Alarms in the snapshot are disarmed. For NOSPACE, the database is compacted
        and defragmented first. Then the other hosts join.
      - 4. The API servers start with the new endpoints, and with a new client certificate if they need
        one.
      - B(What a restore keeps)
      - A restore changes the data and nothing else. The confirmation lists each exception.
      - HTTP or TLS stays as it was. New hosts get the snapshot's schemes. Another C(etcd_tls) changes
        that.
      - Addresses and names stay, unless a host has a new address. A lone member on localhost stays there.
      - The CA stays. New hosts get it from the repository, or else a new one. If the cluster had a separate
        CA for peers, that is in the backup as C(peer-ca.crt), but it is not restored.
      - The version and the settings stay, unless C(etcd_version) or C(etcd_settings) differ.
      - With kubeadm, a restore brings back the ConfigMap C(kubeadm-config) as it was in the snapshot.
        So the playbook writes the members' settings into it again, and takes out those that they no longer
        have. If the snapshot is from before a move to external hosts, it replaces C(etcd.local) with
        C(etcd.external) again.
      - A removed host stays out, also if it is still in the inventory.
      - A CA rotation or a move to TLS is as unfinished as it was. Go on with it.
      - The backup schedule goes on. New hosts have none until you set C(etcd_backup_schedule).
      - Users, roles and passwords are those of the snapshot, because they are part of the data.
      - The cluster gets a new ID.
      - B(Authentication)
      - If the cluster has authentication on and the snapshot has it off, the restore is refused. To go
        on, set C(etcd_restore_allow_no_auth=true), and run C(access) afterwards. If the snapshot has
        it on, give the password from the time of the snapshot in C(etcd_auth_password). It is tried before
        anything is stopped.
      - B(The revision)
      - 'A watcher that is ahead of the cluster would miss writes without any error. So the restored cluster
        begins one billion above the highest revision that the run can see: in the members, their files,
        their record of an earlier restore, and the backups. Every earlier revision counts as compacted,
        so watchers get an error and list their keys again. As the backup''s own cluster may be gone,
        the margin grows by 10,000 for each second of the backup''s age.'
      - etcd 3.4 before 3.4.27, 3.5 before 3.5.10, and older versions cannot raise the revision. The confirmation
        says so, and you must restart every client that watches, such as Kubernetes' controllers and kubelets.
      - B(From a survivor)
      - Before it stops anything, the playbook starts a copy of the survivor's data, to see that it works.
        That copy listens on the loopback address and serves only this run, for which the host needs openssl.
        Then the playbook stops the survivors and, if their files have changed, copies the data again.
        It keeps every write that the database or the log has, also log entries past the commit index,
        which may have been acknowledged. With C(auto), it adds newer entries from the other survivors'
        logs. The remaining steps are those of any restore.
      - 'The playbook refuses in these cases:'
      - '- A reachable member or API server shows that the cluster has quorum.'
      - '- A member''s health is unknown, so it may be part of a quorum.'
      - '- Another member has newer data. If that data cannot be used, the run prints the command with
        C(etcd_restore_allow_loss=true), which accepts the loss of the writes that only it has.'
      - B(What the confirmation of a salvage says)
      - 'C(Nothing is lost): The data reaches the end of logs that show no damage there, and every majority
        includes one of them. A checksum, or another member''s equal database, covers every value.'
      - 'C(No write is missing): The data reaches as far, but some values come from a database alone.
        etcd keeps no checksum for those, so a flipped bit in a key or a value may not show.'
      - 'C(It lacks the last N log entries): The data is the cluster''s as it was at the revision that
        is given. Later writes are lost.'
      - 'C(Writes after the revision N may be lost): No file shows a later write, but a lost member or
        a damaged end of a log could have had one.'
      - 'C(It keeps N log entries past the commit index): A client may have been told that these were
        written. One that got an error may now find its write applied.'
      - 'C(The data is NOT whole): Pages of the database are lost, with the writes of the revisions that
        are listed. Those keys are missing or older, and a key that was deleted then may be back.'
      - 'C(came from free pages or a backup): These keys may have been deleted since. They are the keys
        whose mod revision lies in the lost ranges.'
      - 'C(The backup corrects N writes): The database and the backup differ in these, and the backup''s
        bytes were taken.'
      - 'C(has probably changed the name or the value): The log has the writes around these, but not these.
        The keys are kept as the database has them, so check them.'
      - 'C(end in a blank page): These values are kept, but their zeros may be damage.'
      - 'C(Leases are lost): The leases that keys still have are made again, for an hour.'
      - 'C(The users and roles are lost): Authentication is off afterwards. This also needs C(etcd_restore_allow_no_auth=true).'
      - An older log shows only beside a later database or another member's files. A reverted virtual
        machine has neither, and looks like a member that stopped earlier. A salvage that would give no
        key at all is refused, unless the logs prove that the cluster was empty.
      - B(How a salvage chooses)
      - 'A salvage begins with a base, which holds the data as it was at some log entry. A temporary etcd
        then applies the later entries. The entries come from all members'' logs, so one log fills the
        holes in another. The base that leads furthest is taken. Of equals, the one that comes first here
        is taken:'
      - 1. The newest backup, if it is in a host's folder or in the repository, and the logs reach back
        to it.
      - 2. No data, if the logs reach back to the cluster's first write, and it did not begin with a restore.
      - 3. A database that is sound or too old, or of which only the last transaction is damaged.
      - 4. A database, cut back to before its damage, if that is in writes since the last compaction,
        and the logs have those.
      - 5. What can be read of a database, if nothing else is left. Its holes are filled from its free
        pages and from the backup.
      - A log is applied only if it does not contradict the base's newest writes, because a cluster's
        ID can have several histories. With a host's name in place of C(auto), the base comes from that
        host. If that host is sound, so does the log.
      - A database has no checksums, so its keys and values are compared with the log and the backup,
        as far as those reach. A changed write is corrected from the backup, or from the log if it is
        newer than the last compaction. An older one that the log covers is named. Leases and records
        of deletions are not compared.
      - Another host's log travels through the controller, encrypted with a key that only the run has.
      - B(After an interruption)
      - To finish, run the same command again. Once the new cluster has started, it needs no source and
        no confirmation.
      - If the host that was to start the new cluster is lost, the same command uses another host. If
        you are restoring from a survivor, add C(etcd_restore_allow_loss=true). If the backup is lost
        with the host, choose another, or cancel.
      - If so many members of the new cluster lose their data that it cannot get its quorum back, give
        the source again and add C(etcd_restore_allow_loss=true). The restore sets that cluster aside,
        with any writes that it has taken, and begins again.
      - To cancel, run C(restore) with C(etcd_abandon=true). It brings back the data that the restore
        has set aside, and the old settings. Then it starts the members and the API servers. A host that
        was away is an error in C(status) when it is back, and you run the same command again. An etcd
        that the restore has installed stays. A host that has lost etcd's configuration meanwhile keeps
        its old data aside, and C(status) says how to replace its member.
      - To cancel once the new cluster has started, add C(etcd_restore_allow_loss=true). The new cluster's
        data is set aside, with any writes that it has taken. The revision goes back, so restart the clients
        that have watched it. The same holds if the host that was to start it cannot be reached. Make
        sure first that etcd is stopped there.
      - B(Starting an API server by hand)
      - 'A restore keeps each API server stopped, even across a reboot, and starts it again at the end.
        To start one by hand:'
      - '- For a static pod, move its manifest from C(/etc/kubernetes/manifests.held/) back to C(/etc/kubernetes/manifests/).'
      - '- For a service, delete the drop-in C(/etc/systemd/system/UNIT.d/zz-quorate-held.conf), run C(systemctl
        daemon-reload), and start the service.'
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_settings: *etcd_settings
      etcd_install: *etcd_install
      etcd_version: *etcd_version
      etcd_archive: *etcd_archive
      etcd_archive_checksum: *etcd_archive_checksum
      etcd_tls: *etcd_tls
      etcd_tls_dir: *etcd_tls_dir
      etcd_tls_names: *etcd_tls_names
      etcd_ca_cert: *etcd_ca_cert
      etcd_cert_days: *etcd_cert_days
      etcd_cert_renew_days: *etcd_cert_renew_days
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_verify_data: *etcd_verify_data
      etcd_abandon: &etcd_abandon
        description:
          - Cancel the unfinished restore, CA rotation, move to TLS or downgrade. The job refuses if it
            is too late for that.
        type: raw
        default: false
      etcd_reset_stale_data: *etcd_reset_stale_data
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_allow_v2_loss: *etcd_allow_v2_loss
      etcd_leave_kubeadm: *etcd_leave_kubeadm
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_backup_dir: *etcd_backup_dir
      etcd_backup_keep: *etcd_backup_keep
      etcd_backup_schedule: *etcd_backup_schedule
      etcd_backup_repository: *etcd_backup_repository
      etcd_restore_from: *etcd_restore_from
      etcd_restore_backup: *etcd_restore_backup
      etcd_restore_revision:
        description:
          - The revision to which the backup or snapshot is rolled forward through the members' logs,
            or V(latest) for their last write. With it, V(latest) in O(etcd_restore_backup) means the
            newest backup that is not past it.
        type: str
      etcd_restore_survivor:
        description:
          - The host or member whose data to rebuild from when quorum is lost, or V(auto) for the one
            that loses least. Where no survivor is sound, the damaged files are salvaged. That, or a survivor
            that is behind another, needs O(etcd_restore_allow_loss).
        type: str
      etcd_restore_confirm:
        description:
          - The ID of the cluster that is replaced, a list if the hosts hold several, or V(empty) if they
            hold none. Without it the job stops and prints the value.
          - Quote IDs. YAML reads some, such as C(0123456701234567), as numbers, which then match nothing.
        type: raw
      etcd_restore_allow_loss:
        description:
          - Permission to lose writes. It is needed to salvage damaged files, to restore a copy of a member's
            database or from a survivor that is behind another, and to cancel a restore whose new cluster
            has started.
        type: raw
        default: false
      etcd_restore_allow_no_auth:
        description:
          - Permission to restore a snapshot that has authentication off over a cluster that has it on.
        type: raw
        default: false
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      kube_apiserver_switch_cluster: *kube_apiserver_switch_cluster
      kube_apiserver_timeout: *kube_apiserver_timeout
      etcd_ca_key: *etcd_ca_key
      etcd_auth_password: *etcd_auth_password
      etcd_backup_password: *etcd_backup_password
      etcd_backup_environment: *etcd_backup_environment
  undelete:
    short_description: Put deleted keys back into the live cluster
    description:
      - Finds the keys under O(etcd_undelete_prefix), or the objects of O(etcd_undelete_namespace), as
        they were before their deletion. It writes only keys that are absent, and stops nothing.
      - Without O(etcd_undelete_confirm) it changes no key, and lists what would come back.
      - B(Which deletion is meant)
      - 'The listing is of the newest deletion. It also names the four before that and the largest, each
        with its own value for C(etcd_undelete_confirm). etcd keeps no time with a write, so deletions
        are told apart by their revisions:'
      - '- Keys that were deleted one by one, with at most 50 revisions between two, are one deletion.'
      - '- The deletion of a range is apart from those of single keys, and from an earlier range if a
        write lies between them.'
      - '- A namespace''s deletion begins with the write that marks it as terminating.'
      - B(Where the keys come from)
      - The live history has every deletion since the last compaction.
      - A backup that is rolled forward through the members' logs has every deletion since that backup,
        also of keys that were made after it. A young cluster's log needs no backup.
      - Backups alone give the keys that a backup has and a later state lacks, with the backup's values.
        The listing says so, as some may have been deleted on purpose.
      - The backups are those in one member's folder or, if it has none, in the repository. A temporary
        etcd rolls one forward beside the live member, and needs space for three copies of the database.
      - The run saves the live history as a snapshot in the subfolder C(undelete) of the backup folder.
        It is no backup, and no retention counts it. Each run deletes those that are older than a week,
        and keeps four at most. Delete the subfolder when you are done. A selection with more than 300,000
        writes is refused.
      - B(A namespace)
      - 'The objects come back with their UIDs, also if they are encrypted at rest. The namespace must
        be gone or active, and not still terminating. Its keys must lie under C(/registry/). These are
        skipped:'
      - '- Events, pods, and keys with a lease, because they describe a moment that has passed.'
      - '- Objects that have an owner, because the garbage collector could delete them again. The owner''s
        controller makes new ones. To get one back all the same, such as a Secret that an operator generated,
        give its key in C(etcd_undelete_prefix).'
      - '- Objects that were being deleted already, because somebody meant that.'
      - Then each object is read through an API server, because one value that it cannot decrypt would
        make every list of that resource fail. An object that it cannot read is taken out again, and the
        run fails with its name. Give the server the old encryption key or the resource's definition,
        and repeat the command. Repeat it after an interrupted run too, so that every object is checked.
        The API server's host must be in the inventory, with a login such as C(/etc/kubernetes/admin.conf).
      - A write to etcd passes no admission. A Service gets its old address and ports, even if another
        has taken them since. A volume's claim comes back, and the data of a deleted volume does not.
        Objects of the whole cluster, such as a PersistentVolume, need C(etcd_undelete_prefix), which
        reads nothing back.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_backup_dir: *etcd_backup_dir
      etcd_backup_repository: *etcd_backup_repository
      etcd_undelete_prefix:
        description:
          - The prefix of the keys to put back, or a list of several. A comma or a blank separates two
            prefixes.
        type: raw
      etcd_undelete_namespace:
        description:
          - The Kubernetes namespace whose objects are put back. It needs a running API server in the
            inventory.
        type: str
      etcd_undelete_confirm:
        description:
          - The deletion to undo. Without it the job changes no key, lists the deletions, and prints a
            value for each.
        type: str
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      kube_apiserver_timeout: *kube_apiserver_timeout
      etcd_auth_password: *etcd_auth_password
      etcd_backup_password: *etcd_backup_password
      etcd_backup_environment: *etcd_backup_environment
  upgrade:
    short_description: Upgrade etcd one member at a time
    description:
      - Fetches the version in O(etcd_version), or in the file name of O(etcd_archive), onto every host.
        Then it takes a snapshot and upgrades each member in the way it was installed, by package or by
        archive. With O(etcd_allow_downgrade), it also goes to an older release.
      - B(Where the etcd comes from)
      - An etcd from a package gets the new package, if apt or dnf offers that version. Its scripts are
        not allowed to restart etcd.
      - An etcd from a package gets an archive if no repository offers the version, or if you have set
        C(etcd_archive).
      - A binary that belongs to no package is replaced by the one from an archive.
      - For a container, or kubeadm's static pod, the playbook refuses, and tells you how to upgrade there.
      - The archive is your C(etcd_archive), or else etcd's official one. For a minor version, that is
        the newest release that the collection knows. The way back to the release that an archive has
        replaced needs no download.
      - B(From a package to the archive)
      - The binaries go into C(/usr/local/bin). If that folder already has one of etcd's binaries, or
        if the service is not named C(etcd), they go into C(/usr/local/lib/quorate-etcd/SERVICE/bin).
        They get their SELinux label from C(restorecon). fapolicyd needs a rule for them, which the message
        of the failed start gives.
      - The drop-in C(/etc/systemd/system/SERVICE.service.d/zz-quorate-archive.conf) repeats the unit's
        C(ExecStart=) with the new binary, so that no update of the package brings the package's etcd
        back.
      - After this move, make any change to etcd's command line in that drop-in.
      - Keep the package installed, because the unit belongs to it.
      - If your service starts the package's etcd from a script, first have the script start a copy in
        C(/usr/local/bin).
      - B(What is refused)
      - 'The playbook refuses the following:'
      - '- Skipping a minor version, up or down. You also need 3.5.32 or later before 3.6, and 3.6.11
        or later before 3.7. The message lists every step.'
      - '- A downgrade to 3.4, unless a member still runs it. Restore a snapshot that 3.4 has taken.'
      - '- 3.7.0 to 3.7.3, while a member''s log has entries of 3.5, on which they panic. Take 3.7.4,
        or force a raft snapshot as the message says.'
      - '- A version on which another service that runs the same binary could not start. That service
        gets the binary at its next start. Bring both clusters to one version before each step, or give
        one its own copy. A downgrade needs the copy.'
      - '- A cluster that is unhealthy, has an alarm, or has a learner. Run C(status), and fix what it
        reports.'
      - '- A setting that the version has in no form. Delete it from the file that the message names.
        The playbook asks the binary for its flags, so C(--check), which downloads nothing, does not find
        these settings.'
      - '- Keys in the v2 store, when you upgrade to 3.5 or older. Migrate them, or set C(etcd_allow_v2_loss=true).'
      - '- v2 keys, users or roles, when you upgrade to 3.6, even behind a disabled v2 API. etcd 3.6 would
        exit on them, so no variable overrides this. Follow the message. The check needs the running version''s
        etcdutl on each member.'
      - B(During a downgrade)
      - While etcd has a downgrade enabled, C(replace) and every join are refused.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_version: *etcd_version
      etcd_archive: *etcd_archive
      etcd_archive_checksum: *etcd_archive_checksum
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_abandon: *etcd_abandon
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_allow_downgrade:
        description:
          - 'Permission to go to an older release: an earlier patch or, from etcd 3.6 on, the minor before.'
        type: raw
        default: false
      etcd_allow_v2_loss: *etcd_allow_v2_loss
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_backup_dir: *etcd_backup_dir
      etcd_backup_keep: *etcd_backup_keep
      etcd_backup_fetch: *etcd_backup_fetch
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      etcd_auth_password: *etcd_auth_password
  defrag:
    short_description: Defragment the members one at a time
    description:
      - Defragments each member whose wasted space reaches both limits. With the alarm C(NOSPACE) it takes
        them all.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_defrag_compact:
        description:
          - Whether to compact first, which discards the history of every key.
        type: raw
        default: false
      etcd_defrag_min_percent:
        description:
          - The least share of a database, in percent, that must be waste.
        type: raw
        default: 30
      etcd_defrag_min_mib:
        description:
          - The least waste in MiB.
        type: raw
        default: 16
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      etcd_auth_password: *etcd_auth_password
  rotate_ca:
    short_description: Move the cluster to a new CA
    description:
      - Makes the members trust a new CA and gives them certificates from it. The old CA stays trusted
        until a run with O(etcd_rotate_ca_finish).
      - B(The new CA's key)
      - The new CA's key goes to the hosts that had the old key, and in the end it has the old key's file
        name. The key is on every member only if the collection created the CA for a new cluster, or with
        C(etcd_tls=generate).
      - If you give your own CA in C(etcd_ca_cert) and C(etcd_ca_key), it must already be valid. The old
        key is then renamed to C(NAME.replaced-TIME). You cannot switch to yet another CA while a rotation
        is in progress.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_settings: *etcd_settings
      etcd_tls: *etcd_tls
      etcd_tls_names: *etcd_tls_names
      etcd_ca_cert: *etcd_ca_cert
      etcd_cert_days: *etcd_cert_days
      etcd_cert_renew_days: *etcd_cert_renew_days
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_abandon: *etcd_abandon
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_rotate_ca_finish:
        description:
          - Permission to stop trusting the old CA. Give it once every client has a certificate from the
            new.
        type: raw
        default: false
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      kube_apiserver_switch_cluster: *kube_apiserver_switch_cluster
      kube_apiserver_timeout: *kube_apiserver_timeout
      etcd_ca_key: *etcd_ca_key
      etcd_auth_password: *etcd_auth_password
  enable_tls:
    short_description: Move a live cluster from HTTP to mutual TLS
    description:
      - Gives the members certificates, moves the peers and the API servers to TLS, and serves clients
        over both schemes. HTTP stays on until a run with O(etcd_enable_tls_finish).
      - B(The first run)
      - 1. After a snapshot, the playbook gives every member certificates. The CA is created, or is your
        own, as for a new cluster.
      - 2. It restarts each member, so that its client port serves both HTTP and HTTPS.
      - 3. It restarts each member again, so that the members use TLS between each other. Before each
        restart, it checks that the member can connect to those that use TLS already.
      - 4. It gives each API server a client certificate, and changes its endpoints to C(https).
      - B(Limits)
      - A port that has TLS already keeps its certificates and its rules. The playbook adds only what
        is missing. If clients could use TLS before the first run, C(etcd_abandon) leaves all client listeners
        in place.
      - Before 3.4.25 and 3.5.8, etcd sometimes starts without serving plain gRPC on a port that serves
        both schemes. With one CPU this happens every time. The playbooks notice it and restart the member
        again. If four starts do not help, they roll the change back, and you must upgrade first. Nothing
        checks this after a reboot, so finish soon.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_tls: *etcd_tls
      etcd_tls_dir: *etcd_tls_dir
      etcd_tls_names: *etcd_tls_names
      etcd_ca_cert: *etcd_ca_cert
      etcd_cert_days: *etcd_cert_days
      etcd_cert_renew_days: *etcd_cert_renew_days
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_abandon: *etcd_abandon
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_backup_dir: *etcd_backup_dir
      etcd_backup_keep: *etcd_backup_keep
      etcd_backup_fetch: *etcd_backup_fetch
      etcd_enable_tls_finish:
        description:
          - Permission to turn HTTP off. Give it once every client uses https.
        type: raw
        default: false
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      kube_apiserver_switch_cluster: *kube_apiserver_switch_cluster
      kube_apiserver_timeout: *kube_apiserver_timeout
      etcd_ca_key: *etcd_ca_key
      etcd_auth_password: *etcd_auth_password
  access:
    short_description: Apply users, roles and authentication
    description:
      - Creates, changes or removes the named users and roles, and leaves all others alone.
      - Before it turns authentication on, it gives the role C(root) to O(etcd_auth_user) and to the certificates
        of the API servers, of kubeadm and of etcdctl. It turns it off again if one of them is then shut
        out.
      - B(Turning authentication on)
      - 'First the playbook creates C(root), and gives the role C(root) to the clients that it can see:'
      - '- C(etcd_auth_user), for the playbooks and scheduled backups. Snapshots and changes of the member
        list need the role.'
      - '- The common name of each API server''s certificate. Current versions of etcd demand the role
        for compaction.'
      - '- C(kube-etcd-healthcheck-client), because kubeadm changes the member list with this certificate.'
      - '- The common name of a certificate that a member''s settings name for etcdctl. That is the administrator''s.'
      - Then it turns authentication on, which needs no restart, and logs in as each of them. If one is
        shut out, the playbook turns authentication off again and fails. If the run is interrupted in
        between, run it again. Until then the cluster has the role C(quorate-etcd-unproved), which marks
        the unfinished test, and C(status) reports C(authentication-unfinished).
      - The playbook refuses any change that would lock out an API server or the playbooks themselves.
        An API server can log in only with a certificate that has a common name, so it needs TLS. After
        you add an API server whose certificate has a new common name, run C(access) again.
      - The module C(etcd_auth) cannot see your API servers. It warns if the cluster holds Kubernetes'
        keys and no user could be an API server's.
      - B(Passwords)
      - A password is changed only if it differs. While authentication is off, etcd takes no login, so
        the host compares the password with its hash in a temporary snapshot. If the database is over
        256 MiB, or the host's libcrypt lacks bcrypt, each run sets the password and reports a change
        until authentication is on.
      - To change the password of C(etcd_auth_user) itself, list a second user with the role C(root).
        Log in as that user for the run that sets the new password. Then run C(access) once more with
        the new password, which gives it to the scheduled backups.
      - B(Resetting a lost password)
      - etcd takes a certificate with the common name C(root) for that user. The playbook makes one that
        lasts for minutes, and stores its key nowhere.
      - The first way is for a cluster that has C(ETCD_CLIENT_CERT_AUTH), if the CA's key is on a member
        or in C(etcd_ca_key). That CA signs the certificate, and nothing restarts.
      - The second way is for any other cluster, including plain HTTP. One member stops, runs for a moment
        with a loopback listener that trusts only a throwaway CA, and starts as usual. Its files do not
        change.
      - If the other members have no quorum without that one, the second way needs C(etcd_allow_downtime=true).
      - The second way needs a member under a systemd unit, outside a container, with no edit that waits
        for a restart.
      - The second way does not stop a member whose disk is full, or whose initial corruption check would
        find that the members' data differs. It then says how to turn that check off for the reset.
      - If the run is killed, run it again. Otherwise the listener ends after twice C(etcd_start_timeout),
        and systemd starts the usual member. Until then C(status) shows that member as not healthy.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_ca_cert: *etcd_ca_cert
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_auth_reset_password:
        description:
          - Permission to give O(etcd_auth_user) the password in O(etcd_auth_password) although the old
            one is lost. Unless the key of the members' CA is at hand, that restarts one member.
          - Give it for one run only. In an inventory it would turn a mistyped password into the real
            one.
        type: raw
        default: false
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      etcd_ca_key: *etcd_ca_key
      etcd_auth_password: *etcd_auth_password
      etcd_users:
        description:
          - A list of users, each with C(name) and optionally C(password), C(roles), C(update_password)
            (V(always) or V(on_create)) and C(state) (V(present) or V(absent)).
          - A user with no password is for a certificate with that common name. C(roles) is the whole
            list. Without it, the user keeps the roles that it has.
        type: raw
      etcd_roles:
        description:
          - A list of roles, each with C(name) and optionally C(permissions) and C(state) (V(present)
            or V(absent)).
          - Each permission has C(access) (V(read), V(write) or V(readwrite)), and C(prefix), or C(key),
            or C(key) and C(range_end). C(permissions) is the whole list. Without it, the role keeps those
            that it has.
        type: raw
      etcd_auth_enabled:
        description:
          - Whether etcd's authentication is on. Unset leaves it as it is. Turning it on needs O(etcd_auth_user),
            which is created with the password O(etcd_auth_password).
        type: raw
  export:
    short_description: Export what a new Kubernetes cluster or another client needs
    description:
      - Writes a client certificate, the endpoints and Secrets on the controller, after proving the certificate
        against every endpoint.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_tls: *etcd_tls
      etcd_tls_names: *etcd_tls_names
      etcd_ca_cert: *etcd_ca_cert
      etcd_cert_days: *etcd_cert_days
      etcd_cert_renew_days: *etcd_cert_renew_days
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_export_dir:
        description:
          - The folder on the controller. The job needs it.
        type: str
      etcd_export_for:
        description:
          - V(kubernetes) also writes files for kubeadm and for Cluster API, and checks that no other
            Kubernetes cluster uses this etcd. V(application) writes the CA, a certificate, its key and
            the endpoints alone.
        type: str
        default: kubernetes
        choices:
          - kubernetes
          - application
          - ''
      etcd_export_common_name:
        description:
          - The certificate's common name (CN), which etcd's authentication takes for the user. For V(kubernetes)
            it is C(kube-apiserver-etcd-client) by default.
          - For V(application) there is none by default. With authentication on, etcd's JSON gateway refuses
            every certificate that has one, and Patroni uses that gateway.
        type: str
      etcd_export_cluster:
        description:
          - The Kubernetes cluster's name, which goes into the certificate and the Secrets' names.
        type: str
        default: kubernetes
      etcd_export_namespace:
        description:
          - The Secrets' namespace.
        type: str
        default: default
      etcd_export_allow_used:
        description:
          - Permission to export although etcd holds a Kubernetes cluster's keys under C(/registry/).
        type: raw
        default: false
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      etcd_ca_key: *etcd_ca_key
      etcd_auth_password: *etcd_auth_password
