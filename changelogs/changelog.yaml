---
ancestor: null
releases:
  1.0.0:
    changes:
      release_summary: The first release, with the roles ``etcd`` and ``kube_apiserver``,
        a playbook for each job, and the modules below.
    fragments:
      - 1.0.0.yml
    modules:
      - description: Keep a certificate for an etcd member or client valid
        name: etcd_certificate
        namespace: ''
      - description: Set and remove etcd's settings in place
        name: etcd_config
        namespace: ''
      - description: Give back the disk space that etcd no longer uses
        name: etcd_defrag
        namespace: ''
      - description: Report the members and the health of an etcd cluster
        name: etcd_info
        namespace: ''
      - description: Add, promote or remove a member of an etcd cluster
        name: etcd_member
        namespace: ''
      - description: Read how etcd is set up on one host
        name: etcd_node_info
        namespace: ''
      - description: Build a data directory from an etcd snapshot
        name: etcd_restore
        namespace: ''
      - description: Take a verified snapshot of an etcd cluster
        name: etcd_snapshot
        namespace: ''
      - description: Point a kube\-apiserver at an etcd cluster's endpoints
        name: kube_apiserver_etcd
        namespace: ''
    release_date: '2026-12-25'
  1.1.0:
    changes:
      bugfixes:
        - A TLS error, a slow login or a missing transport is no longer reported as
          a member that is down, or as lost quorum.
        - A playbook fails if etcd's group is empty or unknown. It used to succeed
          and do nothing.
        - A restore from a survivor is refused while an API server sees a quorum,
          and tries its copy before it stops anything.
        - A restore goes on from another host when its first host is lost, and clears
          the alarms of its snapshot.
        - A stacked member's data is found where the manifest mounts it from another
          folder of the host.
        - A stacked member's pod is stopped before its data is set aside.
        - A static pod is stopped and started also under a kubelet that has reached
          no API server since its own start.
        - An upgrade that is undone also puts the old etcdctl and etcdutl back.
        - Certificates are dated and judged by the hosts' clocks, and an address that
          is written as a DNS name covers nothing.
        - Host names that sound like secrets no longer hide the member list from the
          planner.
        - Hosts with systemd 219 or OpenSSL 1.0.2 can join, and ``ETCD_UNSUPPORTED_ARCH``
          is kept.
        - Large files are read in linear time.
        - No task result holds the key to a stored CA key.
        - On a host with Python 3.8 or 3.9, a module could fail with an ImportError
          when it asked several members at once.
        - One cause gives one error. Its effects are still listed, as warnings.
        - Quotes in lines of ``etcd_settings``, wildcards in ``etcd_tls_names`` and
          IDs that YAML reads as numbers mean what they were meant to. A variable
          such as ``GOMAXPROCS`` in ``etcd_settings`` no longer restarts the members
          at each run.
        - With authentication on, a new member that got its data as a snapshot was
          never promoted on etcd 3.5.28 and later.
        - defrag skips a learner under a NOSPACE alarm.
        - kubeadm's ``httpEndpoints`` follows the members, rke2's old API server pod
          no longer counts as ready, and Mitogen's free strategies are refused.
        - rotate_ca gives the new key only to the hosts that had the old one, under
          the old one's name. It refuses a CA that is not valid yet, and a second
          one while a rotation is under way.
        - upgrade asks the new etcd which flags it has, and runs ``etcdutl check v2store``
          on every member before 3.6.
      major_changes:
        - The new playbook verify_backup proves that a backup restores.
        - With ``etcd_backup_schedule`` the members take backups on a systemd timer.
          With ``etcd_backup_repository`` a backup is stored off-site through restic,
          with the cluster's CA.
        - With ``etcd_leave_kubeadm``, cluster and remove move a stacked etcd to external
          hosts while it serves.
        - kubeadm's stacked etcd is now defragmented, restarted, given settings, removed,
          replaced and restored in place, and its certificates are renewed. Settings
          also go into the ConfigMap ``kubeadm-config``.
        - restore takes ``etcd_restore_backup``, which is ``latest`` or a backup's
          name. On new hosts the old CA comes back.
        - upgrade moves a packaged etcd to the archive when the distribution lacks
          the version, or ``etcd_archive`` is given.
      minor_changes:
        - A joiner gets every setting that the members share, and the files that these
          name.
        - A large snapshot is taken with etcdctl where the host has it, which is several
          times faster.
        - A member's health may be ``unknown``, with the finding ``health-unknown``.
          The report, ``etcd_result`` and ``etcd_info`` gain ``quorum``.
        - A misspelt variable, and one that should be the same on all hosts and is
          not, draw a warning.
        - A new cluster from the archive gets 3.5.33, and a minor in ``etcd_version``
          means its newest known release.
        - A refused upgrade lists every step that is needed.
        - A restore names the snapshot's cluster and age, and warns of a new CA or
          scheme.
        - A run takes the lock without observing the hosts again, unless another run
          has held it meanwhile.
        - A setting, a certificate, a CA or a version goes to one follower first,
          and is undone there if that member then shuts clients out.
        - Alert rules for Prometheus come in ``examples/prometheus``, and ``docs/how-to/monitoring.md``
          sets them up.
        - Client certificates that the members' settings name are renewed, and an
          API server's is renewed in place with no restart. The CA may be an intermediate.
        - Each finding has ``fix``, and printed commands carry the inventory and the
          variables that select the cluster.
        - Every run warns with ``old-version`` when etcd is out of support, has a
          known data fault, or is too old for kubeadm.
        - The findings ``leaving-kubeadm`` and ``apiserver-stopped`` are new. ``shadowed-manifest``
          also covers etcd's manifest.
        - The modules etcd_user, etcd_role and etcd_auth keep etcd's users, its roles
          and its authentication.
        - The output is plain text, with no line from a host that had no work. A long
          step shows its progress, and cluster ends with the endpoints and an etcdctl
          command.
        - The playbook access applies etcd_users, etcd_roles and etcd_auth_enabled,
          and keeps the API servers working.
        - The playbook enable_tls moves a live cluster from HTTP to mutual TLS, in
          two runs.
        - The playbook maintain stops each member in turn, runs your tasks on its
          host, and reboots it if asked.
        - The variables ``etcd_abandon``, ``etcd_restore_allow_loss``, ``etcd_timeout``
          and ``etcd_server_ca_file`` are new.
        - With etcd_export_for=application, export writes a CA, a certificate, a key
          and the endpoints for any client.
        - With etcd_replace_force, replace rebuilds a healthy member, which moves
          it to a new etcd_data_dir. Other jobs now warn of a data directory that
          differs from the variable, and no longer refuse.
        - backup prints the path, the size and the revision. status shows the newest
          backup, and warns with ``backup-stale``.
        - etcd_node_info returns the disk histograms as ``disk_times``, with the detail
          ``disk``.
        - rotate_ca replaces an expired CA, with ``etcd_allow_downtime``.
        - status has the new findings ``apiserver-locked-out``, ``blocked-client-port``,
          ``change-unfinished``, ``other-certificate``, ``settings-differ`` and ``unknown-setting``.
        - status warns with ``slow-disk`` when a member's own histograms prove that
          its disk is too slow for etcd.
        - status, backup and replace compare the members' data (``etcd_verify_data``,
          ``data-differs``, ``data_agrees``). replace disarms a CORRUPT alarm once
          the data agree.
      release_summary: Scheduled off-site backups, users and roles, the move from
        HTTP to TLS, host maintenance, and work on kubeadm's stacked etcd. This release
        gives its version as 1.0.0 in ``ansible-galaxy collection list``. You have
        it if ``ansible-doc quorate.etcd.etcd_user`` finds that module.
    fragments:
      - 1.1.0.yml
      - accounts.yml
      - backups.yml
      - everyday.yml
      - kubeadm.yml
      - monitoring.yml
      - safe-changes.yml
      - sick-clusters.yml
      - versions.yml
    modules:
      - description: Turn etcd's authentication on or off
        name: etcd_auth
        namespace: ''
      - description: Keep a role of etcd and its permissions
        name: etcd_role
        namespace: ''
      - description: Keep a user of etcd, its password and its roles
        name: etcd_user
        namespace: ''
    release_date: '2026-12-30'
  2.0.0:
    changes:
      breaking_changes:
        - A backup in a repository now holds the API server's encryption configuration,
          its service account key and kubeadm's ``pki`` folder, so the repository's
          password also gives access to Kubernetes. Check who has that password. With
          an external etcd, run ``backup`` once with the API servers in the group
          ``kube_apiserver``, so that scheduled backups can carry the files forward.
        - A backup that 1.1.0 has put into a repository is deleted only while its
          file is still in the member's folder. Delete any other with ``restic forget``
          when you no longer need it.
        - A join is refused if the members' data differs or cannot be compared. Before
          etcd 3.5.10 the comparison needs etcdctl on the members. Install it, or
          set ``etcd_verify_data=false``.
        - A new cluster no longer gets an etcd that is out of support or can damage
          data, such as the packages of Debian 12 and 13. It gets etcd's release archive,
          also if such an etcd is installed already, and so does a joiner of a current
          cluster. On hosts with no internet, set ``etcd_archive``, or keep the old
          etcd with ``etcd_install=package``.
        - A new cluster, and one that is restored onto empty hosts, compacts its history
          after one hour. If your clients read older revisions, set ``ETCD_AUTO_COMPACTION_RETENTION``
          in ``etcd_settings``. A cluster that exists is not changed.
        - A restore leaves out a host that was removed and is still in the inventory.
          Join it with replace afterwards.
        - A restore onto new hosts keeps the snapshot's HTTP, where it used to turn
          TLS on. Set ``etcd_tls=generate`` for TLS.
        - A restore that would turn authentication off is refused. Set ``etcd_restore_allow_no_auth=true``
          to allow it.
        - A run is refused if ``etcd_group`` differs between the hosts of a play,
          or if another variable that counts for the whole run differs between the
          hosts of the group. So is an ``upgrade`` with different values of ``etcd_version``.
          Give each cluster its own play, and set such variables once for the group.
        - A run is refused if ``kube_apiserver_group`` names a group that the inventory
          lacks. Correct it, or set it to ``none``. For the playbook ``cluster``,
          give it as an extra variable.
        - A run that has skipped work now fails, after it has done the rest. That
          covers a host that ``cluster``, ``restart`` or ``defrag`` could not reach,
          an API server that was not updated, and a backup schedule that missed a
          member. Bring such a host back, remove it with ``remove``, or take it out
          of the inventory. Run ``cluster`` on the whole group, without ``serial``.
        - An ``etcd_archive`` with a plain ``http`` URL needs ``etcd_archive_checksum``,
          and so does an ``https`` URL whose ``SHA256SUMS`` is redirected to ``http``.
          Set the checksum beside the URL, or use ``https``.
        - An etcd that runs without a systemd unit now counts as its host's member
          if the host has no configured unit, and the playbooks that change members
          refuse. To create another cluster beside it, give that its own ``etcd_service``.
        - An etcd that serves plain HTTP on localhost alone is no longer opened to
          the network by cluster, replace, restart or restore. Run enable_tls first,
          or set ``etcd_tls=disabled``.
        - Run backup or cluster once after this upgrade if the cluster has a backup
          schedule. Until then the timer runs the old program, which deletes good
          backups after a wipe, and status warns with ``backup-stale``.
        - The finding ``backup-stale`` is an error, so status fails, when a scheduled
          backup was missed or no member can take the next. Run its fix, which repairs
          the schedule and runs it once.
        - The members' record has format 2 once it holds anything that an earlier
          release would misread, such as a move to TLS or a restore. Earlier releases
          then refuse to run on that cluster. Upgrade the collection on every controller
          and in every execution environment that manages it. Records of format 1
          are read as before.
        - The module etcd_snapshot deletes nothing without ``keep``. The default was
          7, so give ``keep`` that value to keep it.
        - The playbooks fail if ``--limit`` leaves out the whole etcd group, if ``--tags``
          or ``--skip-tags`` selects none of their tasks, and with ``--start-at-task``.
          Leave these options out. A playbook of your own that has other plays too
          is not affected.
        - Without ``etcd_backup_keep`` or a schedule, backup deletes nothing. The
          default was 7, so set ``etcd_backup_keep=7`` to keep that. The snapshot
          before an upgrade or another change never deletes a backup. A new schedule
          still keeps 7, and is refused without the variable if there are more backups
          than that.
        - '``remove`` refuses an entry of ``etcd_remove`` that matches no member and
          no earlier removal. Take such entries out.'
        - cluster, rotate_ca - a second cluster whose ``etcd_service`` has the word
          ``events`` in it gets the CA of the main cluster on the same hosts, because
          an API server could not use it otherwise. An existing one moves to that
          CA with its next rotation. To give it a CA of its own as before, set ``etcd_tls=generate``.
        - etcd_config - a password in an ``ETCD_`` variable of a service is refused,
          because etcd logs its value. Keep it in another file, or in etcd's YAML
          file.
        - etcd_config and ``etcd_settings`` - a value that etcd would refuse or misread
          is an error, such as ``8GB`` for a number of bytes. The message gives the
          right form. Two settings that depend on each other, such as the heartbeat
          and the election timeout, belong in one task.
        - etcd_member - with ``state=absent``, the task fails if no member fits and
          one may still be meant, such as a member that has not started, or if the
          cluster has no quorum. Give ``peer_urls`` beside ``name``, or the member's
          ``id``.
        - etcd_snapshot - it compares the members' data, takes the snapshot from the
          majority, and fails if the data differs and there is no majority. Set ``verify_data=false``
          to skip that.
        - maintain - refuses if another etcd cluster on the hosts would lose its quorum,
          or if its health cannot be seen. Repair that cluster first. If it has one
          or two members, set ``etcd_allow_downtime=true``.
        - maintain - refuses while the members run or have installed different minor
          versions of etcd, so that a package update no longer upgrades the cluster
          unchecked. Run ``upgrade`` first.
        - status - these now fail the run. An API server is down, is kept stopped,
          or its host is unreachable. It cannot connect to one of its clusters, even
          if it still lives on old connections. One of its certificates expires within
          a day. Follow the printed advice, and take hosts that are out of service
          out of the group ``kube_apiserver``.
        - status now fails for a member that would not survive its next start, for
          a nearly full disk, for a database that uses 90% of its quota, for a certificate
          on its last day, for a CA in its last week, and for a member's host that
          it cannot reach. Follow the finding. No job restarts a member that would
          not come back.
      bugfixes:
        - A CA file or etcd's YAML file that is dated in the future no longer asks
          for a restart at every run.
        - A certificate or key file that is replaced twice within one second keeps
          both of its old versions.
        - A change of a stacked member's client URLs now also changes kubeadm's annotation
          in its manifest.
        - A copy of a log segment under another name, such as ``old.wal``, is passed
          over as etcd does.
        - A host of the play that belongs to another cluster no longer gets this cluster's
          ``etcd_result``.
        - A host on which Ansible cannot become root is reported as one that cannot
          be observed, and stays in the play.
        - A host that loses its data while a change is on trial there joins again
          without that change.
        - A member is no longer reported as unhealthy because an election has dropped
          the read that checks it.
        - A member that is down gets ``etcd_settings`` untested only if etcd exits
          on its present files. That now also mends flags which etcd refuses.
        - A member that systemd restarts while it is checked is no longer reported
          as ``unknown``, nor its own ports as in use. That could stop a restore from
          a survivor, since systemd restarts a member without quorum at every start
          timeout.
        - A member's certificate gets a new address from ``ETCD_ADVERTISE_CLIENT_URLS``
          before the member restarts with it.
        - A new member gets no setting that has so far reached only a member which
          had failed to start.
        - A password that also occurs in other text, such as ``etcd``, no longer blanks
          that text in a module's error.
        - A quota or a timer that is written as ``0x200000000`` or ``5_000`` is read
          as etcd reads it.
        - A repository in a local folder is read by the host that has it.
        - A restore and the reset of a password find a CA that is named in etcd 3.3's
          ``ETCD_CA_FILE``.
        - A restore begins above the revision of the cluster that it replaces. A second
          restore used to move it back, so that watchers missed writes.
        - A restore keeps plain HTTP on hosts with new addresses, a lone member on
          localhost, the members' names, removals and an unfinished CA rotation.
        - A restore that was cancelled while a host was away is no longer resumed
          from that host's record.
        - A restore tries the run's password on the snapshot before it stops anything.
        - A restore whose new cluster loses its majority before the end can be begun
          again with ``etcd_restore_allow_loss=true``, or be cancelled even where
          a member's new log is unreadable. ``status`` prints both commands.
        - A run whose plans undo each other now stops and says so, however many plans
          the circle has. A run also stops after more rounds than any job needs.
        - A temporary etcd is also stopped on a host whose ``timeout`` is that of
          uutils.
        - A unit is no longer stopped if systemd would stop another etcd along with
          it.
        - A value that etcd refuses in its YAML file, such as ``1`` for a truth value,
          is refused by the playbooks too before it is written.
        - A word such as ``credential`` or ``timeout`` in a repository's location
          no longer decides which cause an error gives.
        - After a restore, the ConfigMap ``kubeadm-config`` describes the etcd that
          runs, with the members' present settings. It used to keep the snapshot's,
          which the next ``kubeadm upgrade`` applied.
        - An API server keeps the old CA for as long as a member serves it, also when
          ``cluster`` runs in the middle of a CA rotation. Its CA file is rolled back
          if it does not get ready with the new one.
        - An API server whose unit was edited while it was stopped no longer starts
          with its old endpoints. systemd now reads the unit again.
        - An API server's new CA file is tried on its other etcd clusters too, and
          its endpoints are tested with a key under its ``--etcd-prefix``.
        - An ``ETCD_EXPERIMENTAL_`` setting on which etcd would exit after ``kubeadm
          upgrade`` stays out of kubeadm's ConfigMap.
        - Authentication is not turned on while a cancelled move to TLS takes an API
          server back to HTTP.
        - For a member that was added with the client port as its peer URL, or to
          a founder that is registered as localhost, ``status`` advised a run that
          could not work. It now prints a removal or, without quorum, a restore that
          keeps the data.
        - If restic cannot read a snapshot in the repository, ``etcd_restore_backup=latest``
          is refused, and the error says how to repair the repository. It used to
          mean an older backup. You can still store a backup, and restore one by its
          name.
        - Members in containers or processes without a unit are no longer reported
          as no cluster, or as a cluster without quorum. ``status``, ``backup`` and
          ``defrag`` work on them, and no advice creates or restores a cluster over
          them.
        - Members that advertise only ``127.0.0.1``, ``localhost`` or ``0.0.0.0``
          to clients no longer take each other for dead, so rolling changes work.
          ``status`` prints the command that corrects their URLs.
        - No job starts a member while ``ETCD_FORCE_NEW_CLUSTER`` is on. A stopped
          member and an upgrade did so where ``etcd_settings`` was still to take it
          out, and a rollback wrote it back. The member then dropped all others.
        - No member list is written beside ``ETCD_DISCOVERY_ENDPOINTS``, with which
          etcd would not start.
        - Programs from an archive get their SELinux label, and a start that fapolicyd
          may have denied names it.
        - Python 3.13 downloads the archive from a mirror whose CA has no ``keyUsage``.
        - Removing or replacing a member soon after its host had vanished could pause
          all writes for 5 seconds or more, because the leader was blocked in a write
          to that host. The removal now waits until that write has ended.
        - The drill of a backup uses no etcd that is too new for a restore of that
          backup.
        - The members' data is compared before every join and removal, so corrupt
          data cannot become the majority's.
        - The printed commands that finish or cancel ``rotate_ca`` and ``enable_tls``
          have ``etcd_allow_downtime`` where the cluster needs it, and the fix for
          ``mixed-versions`` keeps ``etcd_archive``.
        - The reset of a lost password works where only a group of the unit can read
          the peer key.
        - Where a package has started a cluster on several hosts, ``status`` prints
          one command that keeps the cluster with data and joins the other hosts.
          If several have data, it prints one command for each choice.
        - With restic 0.17 and later, a missing bucket is created, and wrong keys
          or a full store are named at once. They used to be reported as a repository
          that cannot be reached.
        - With several names in ``ETCD_PEER_CERT_ALLOWED_CN``, a certificate that
          has any of them is valid. All but the first used to be reissued.
        - '``etcd_restore_survivor`` also takes a member''s ID, peer URL or address.'
        - '``remove``, ``replace``, ``defrag``, ``access`` and ``enable_tls`` first
          finish or roll back a change that an interrupted run was testing on one
          member.'
        - '``status`` lists an unfinished join before the rotation, the move to TLS
          or the downgrade that waits for it.'
        - access - a changed password is set while authentication is off.
        - cluster - on kubeadm's stacked etcd, kubelet's probes follow a change of
          ``ETCD_LISTEN_METRICS_URLS``. They stayed behind, so kubelet killed each
          member every few minutes. ``status`` reports a manifest in that state as
          ``cannot-start``. Settings that leave kubelet or the node's API server with
          no usable listener are refused.
        - cluster - on stacked etcd with the API server down, no longer advise to
          edit ``etcd.external.endpoints``.
        - cluster, replace - a data directory whose log was cut short by damage no
          longer counts as empty if its database has been used.
        - enable_tls - a host that joins in the middle of the move gets its address
          in its peer certificate.
        - etcd_config - a text with a comma or a bracket is quoted when it replaces
          a list in a one-line YAML mapping.
        - etcd_member - it neither adds nor promotes a member while the voters' data
          differs.
        - etcd_user - while authentication is off, a password that is the same no
          longer reports a change.
        - maintain - waits until every other etcd on a host is healthy again, also
          one in a pod or a container.
        - replace - a member whose URLs have DNS names that still lead to its host
          keeps its name and those URLs. Before, it was renamed and got URLs with
          addresses, as in a cluster that was formed by DNS SRV discovery.
        - restore - ``etcd_restore_survivor=auto`` takes the most advanced survivor
          whose copy starts, and passes over damaged ones in the same run. ``status``
          also names that restore where stopped members may turn out to be damaged.
        - restore - a restore from a survivor keeps the log entries past the commit
          index, which may have been acknowledged. A full disk or a time-out during
          its trial no longer counts as damaged data.
        - restore - a survivor whose database is ahead of its write-ahead log, as
          after a power cut, no longer fails with ``state.commit is out of range``.
          Its database is used as it is, and counts when the survivors are compared.
        - restore - it ends also where a control plane had been removed, whose API
          server cannot get ready.
        - restore - on a kubeadm control plane with a new address it stopped everything
          and then failed. It now refuses first.
        - rotate_ca - ``etcd_rotate_ca_finish`` is refused while a cancellation is
          unfinished.
        - rotate_ca, cluster - never give an API server certificates with which it
          would lose a cluster in ``--etcd-servers-overrides``.
        - status - on a host whose journal has more than 600 lines of etcd, it read
          the oldest of them. It could then advise a start that fails, or call sound
          data damaged. It now reads the newest lines, and only those of etcd's last
          start. The same goes for the logs of static pods, and for the log lines
          that other jobs quote when etcd or kube-apiserver does not start.
        - status - the cause of a crash is found also when Go has printed thousands
          of lines of stack traces after it.
        - status reports a restored member that has lost its log as ``lost-data``,
          and no longer as a second cluster.
        - status says how to rejoin a lost majority that comes back after two restores.
          It used to take it for a foreign cluster.
        - upgrade - it is refused during a move from kubeadm's stacked etcd, with
          the same advice as ``status`` gives.
        - upgrade - refuse etcd 3.7.0 to 3.7.3 while a member's log has entries of
          3.5, on which they panic.
        - upgrade - refuses to replace a binary or a package that another service
          also runs if that service could not start on the new version.
        - upgrade - the advice for v2 data also covers users and roles.
      major_changes:
        - A new cluster has etcd's corruption checks, a peer port that admits only
          the members' peer certificates and, where the collection writes the unit,
          a sandbox. Joiners, restores, upgrades and both TLS jobs keep them.
        - An interrupted restore can be cancelled in every phase, also from the data
          that it has set aside. status prints the whole command that finishes it.
        - Backups know their history. After a wipe, a second ``kubeadm init``, a restore
          by hand or a reverted disk, retention keeps the earlier backups, status
          has the error ``history-reset``, and ``latest`` does not choose between
          the two. ``etcd_accept_history_reset`` accepts the new history.
        - inspect - the new playbook and entry point says what fills the database,
          why the cluster is slow and which backups exist. ``etcd_inspect_bundle``
          writes a support bundle.
        - restore - where no survivor is sound, ``etcd_restore_survivor`` salvages
          the members' damaged databases and logs, with ``etcd_restore_allow_loss``.
          The confirmation says what has come back, and what is or may be lost.
        - status reports what an older cluster lacks as ``no-compaction``, ``plain-http``,
          ``peer-port-open`` and ``file-permissions``. Each has a fix that works while
          the cluster serves.
        - status, backup and inspect serve several clusters in one run, if ``etcd_group``
          names their groups.
        - undelete - the new playbook and entry point puts the keys under a prefix,
          or a Kubernetes namespace, back into the live cluster.
      minor_changes:
        - A host keeps the code of the roles' steps in ``/run/quorate-etcd-code``
          until its next reboot, which makes every later step faster. Only root can
          read or change it, and nothing runs between calls.
        - A large snapshot, log or archive is copied to or from a near host in an
          SSH session of its own, without Ansible's default compression.
        - A plain snapshot and the drill say which of the control plane's files a
          backup lacks. A restore says where they are, and prints the command that
          gets them out. ``verified_backup`` has the new keys ``control_plane_files``
          and ``lacks``.
        - An ``etcd_report_file`` whose name ends in ``.html`` gets a web page. It
          used to get JSON.
        - An error in a manifest or other YAML names a tab, a no-break space or a
          like character, with its line and column.
        - Each job's rules and limits are part of its entry point's description, which
          ``ansible-doc -t role`` shows.
        - If a member's scheduled backup fails, the next member takes it. The timer
          finds another Python if its own is gone, and backup and cluster replace
          a stored password that no longer works.
        - Shortened variable names, such as ``etcd_backup_repo``, draw a warning that
          names the real variable.
        - The confirmation of a restore lists everything that will differ afterwards.
        - The documentation of each module says which Python it needs on the managed
          host.
        - The module etcd_restore takes ``replaced_revision``.
        - The new stdout callback ``quorate.etcd.plain`` gives the short output of
          the roles. Ansible's default callback now prints its usual line for each
          host and task. The plan, the result and a refusal stay plain text under
          both.
        - The plan of backup lists the backups that it will delete.
        - The result and the report have their ``time``, each member's ``quota`` and
          ``db_size_in_use``, and each finding's ``ignored``.
        - The table of releases has 3.5.36, 3.6.17 and 3.7.4, the minimums of late
          kubeadm patches, and dates of support, which ``old-version`` follows. A
          new cluster gets 3.5.36.
        - When a role refuses or fails at its end, the failed task's ``msg`` points
          to the text above it. It still holds the whole reason for a ``rescue``,
          for a JSON callback, and with ``-v``.
        - '``etcd_result`` has the key ``undone``, which lists the work that the run
          has left undone.'
        - access - ``etcd_auth_reset_password`` sets a new password for ``etcd_auth_user``
          when the old one is lost. The finding ``access-denied`` prints the command.
        - defrag and etcd_defrag - they say why a member is not defragmented, with
          its figures.
        - etcd_config - it warns of unknown or misspelt settings, of missing certificate
          files, and of a change after which the member would not find its data.
        - etcd_info, etcd_node_info, etcd_member, etcd_defrag, etcd_restore, etcd_auth,
          etcd_certificate - they warn of what the playbooks report, such as alarms,
          members that are down, an even size, old versions and a CA near its end.
        - etcd_node_info - the detail ``others`` lists the host's other etcds, and
          ``setup.unmanaged`` marks one without a unit.
        - etcd_node_info - the new detail ``speed`` measures how fast the member is
          at present.
        - maintain - no process runs in the background on the controller any more.
          The lock is extended to 24 hours while your tasks and the reboot last. If
          the run is interrupted then, the next run on the same Linux controller releases
          the lock, and a run elsewhere prints the command that does.
        - readdress - this new playbook and entry point gives members the addresses
          that their hosts now have, or that ``etcd_address`` names. It works as a
          planned move with no pause, and without quorum after all hosts have moved.
        - remove - the refusal to remove every member prints how to retire the cluster
          and stop its backup timer.
        - restart - ``etcd_restart`` names the members to restart. The refusal of
          ``--limit`` prints that command.
        - restore - ``etcd_restore_revision`` rolls a backup forward through the members'
          logs, to a revision or to ``latest``.
        - restore and verify_backup with no source list the backups, with age, revision
          and number of keys. They also look in the schedule's repository, with the
          passwords that the members have.
        - restore, verify_backup - ``etcd_restore_from`` takes a copy of a member's
          database, and a ``.gz``, ``.zip`` or ``.tar`` file. Restoring such a copy
          needs ``etcd_restore_allow_loss``.
        - status - ``etcd_fail_on`` and ``etcd_ignore_findings`` decide which findings
          fail the run.
        - status - an interrupted ``maintain`` is the finding ``maintenance-unfinished``,
          and an interrupted ``access`` is ``authentication-unfinished``. An unfinished
          CA rotation or move to TLS also prints how to cancel it.
        - status - if the lost hosts come back after a restore and form the old cluster
          again, the error is ``two-clusters`` and says that both take writes. It
          stays ``foreign-data`` while the old members have no quorum.
        - status - it says which file of a member that is in no quorum is damaged,
          and whether the members' logs reach back to the newest backup. ``etcd_node_info``
          has the new detail ``files``.
        - status - the finding ``moved`` now comes before the lost quorum that it
          causes, and its fix is ``readdress``. The finding ``readdress-unfinished``
          is new.
        - status - the new error ``apiserver-down`` reports a kube-apiserver that
          keeps exiting, is stopped or does not get ready, with the cause from its
          log.
        - status - the new findings ``disk-space``, ``data-in-memory`` and ``data-left-behind``.
        - status has the new warning ``kubeadm-config-differs``, for a ConfigMap from
          which ``kubeadm upgrade`` would change etcd.
        - status has the new warnings ``no-backup`` and ``unused-ca``. rotate_ca also
          drops a CA that an earlier rotation left.
        - status has the new warnings ``slow-network`` and ``unstable-leader``. ``slow-disk``
          judges the present, and no longer the time since etcd started.
        - status, cluster - name Kubernetes' own certificates on an API server's host
          when they expire soon or have expired, and print the commands for ``kubeadm
          certs renew``.
        - upgrade - a later member that does not start gets its old package back,
          if a repository still offers that.
        - upgrade - etcd's corruption checks become feature gates on the way to 3.6
          and later.
        - upgrade - rewrite every setting that has another form in the coming version,
          in both directions.
        - upgrade - with ``etcd_allow_downgrade``, go to an earlier patch release
          or, from etcd 3.6, one minor version down. ``status`` reports ``downgrade-unfinished``
          meanwhile, and ``etcd_abandon`` cancels it.
      release_summary: Backups and restores are safe for a cluster that has a past.
        A new cluster is safe by default, and a run that has skipped work fails. Some
        defaults have changed, so read the breaking changes before you upgrade. Each
        has its upgrade step. Clusters, schedules and backups of 1.0.0 and 1.1.0 are
        taken over as they are.
      security_fixes:
        - A line of etcd's log that a message quotes is cut where a key's value or
          a password would begin.
        - A new private key that replaces a file which other users could read is closed
          to them. It used to keep that file's mode.
        - A verbose run no longer prints the query of the URL in ``etcd_archive``,
          which may be a signature.
        - The modules no longer write secrets to the host's journal, or echo them
          in their results. That covers passwords in ``settings``, logins in URLs,
          a private key given in place of its path, and misspelt options. If etcd_config
          has set a password without ``no_log``, change that password.
        - The playbooks and the backup timer no longer send the password to an etcd
          at a member's old address if it shows a member ID that is not the cluster's.
          A host without etcd data still logs in to the cluster that its settings
          name when it is observed.
        - '``remove`` and ``replace`` delete the private keys that the collection
          has made on the host, including the CA''s key. If the host is unreachable,
          ``remove`` and ``status`` say that ``rotate_ca`` is due. For a host that
          an earlier release has removed, run ``remove`` again, or rotate the CA.'
        - restore - while a survivor's data was copied, any user of that host could
          read and change the copy's keys through a plain HTTP port on loopback. Both
          ports of that temporary etcd now demand a certificate that is made for the
          one run. The survivor needs the program ``openssl`` for this, also in a
          cluster without TLS.
    fragments:
      - 2.0.0.yml
      - apiserver-health.yml
      - blocked.yml
      - closed-keys.yml
      - control-plane.yml
      - first-steps.yml
      - fleet-and-inspect.yml
      - histories.yml
      - last-start.yml
      - merged-rules.yml
      - module-requirements.yml
      - modules-alone.yml
      - other-etcds.yml
      - plans-that-undo-each-other.yml
      - present-files.yml
      - readdress.yml
      - restart-one-and-lost-password.yml
      - restarting-member.yml
      - restic.yml
      - safe-defaults.yml
      - salvage.yml
      - second-fault.yml
      - speed.yml
      - supported-ways-into-ansible.yml
      - survivor-restore.yml
      - unfinished-work.yml
      - versions.yml
      - work-left-undone.yml
    plugins:
      callback:
        - description: Short, plain output for the roles of quorate.etcd
          name: plain
          namespace: null
    release_date: '2027-01-02'
