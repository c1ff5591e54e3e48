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
        - A restore leaves out a host that was removed and is still in the inventory.
          Join it with replace afterwards.
        - A restore onto new hosts keeps the snapshot's HTTP, where it used to turn
          TLS on. Set ``etcd_tls=generate`` for TLS.
        - A restore that would turn authentication off is refused. Set ``etcd_restore_allow_no_auth=true``
          to allow it.
        - Run backup or cluster once after this upgrade if the cluster has a backup
          schedule. Until then the timer runs the old program, which deletes good
          backups after a wipe, and status warns with ``backup-stale``.
        - The finding ``backup-stale`` is an error, so status fails, when a scheduled
          backup was missed or no member can take the next. Run its fix, which repairs
          the schedule and runs it once.
        - The module etcd_snapshot deletes nothing without ``keep``. The default was
          7, so give ``keep`` that value to keep it.
        - Without ``etcd_backup_keep`` or a schedule, backup deletes nothing. The
          default was 7, so set ``etcd_backup_keep=7`` to keep that. The snapshot
          before an upgrade or another change never deletes a backup. A new schedule
          still keeps 7, and is refused without the variable if there are more backups
          than that.
      bugfixes:
        - A member that systemd restarts while it is checked is no longer reported
          as ``unknown``, nor its own ports as in use. That could stop a restore from
          a survivor, since systemd restarts a member without quorum at every start
          timeout.
        - A repository in a local folder is read by the host that has it.
        - A restore begins above the revision of the cluster that it replaces. A second
          restore used to move it back, so that watchers missed writes.
        - A restore keeps plain HTTP on hosts with new addresses, a lone member on
          localhost, the members' names, removals and an unfinished CA rotation.
        - A restore that was cancelled while a host was away is no longer resumed
          from that host's record.
        - A restore tries the run's password on the snapshot before it stops anything.
        - A word such as ``credential`` or ``timeout`` in a repository's location
          no longer decides which cause an error gives.
        - After a restore, the ConfigMap ``kubeadm-config`` describes the etcd that
          runs, with the members' present settings. It used to keep the snapshot's,
          which the next ``kubeadm upgrade`` applied.
        - If restic cannot read a snapshot in the repository, ``etcd_restore_backup=latest``
          is refused, and the error says how to repair the repository. It used to
          mean an older backup. You can still store a backup, and restore one by its
          name.
        - With restic 0.17 and later, a missing bucket is created, and wrong keys
          or a full store are named at once. They used to be reported as a repository
          that cannot be reached.
        - restore - ``etcd_restore_survivor=auto`` takes the most advanced survivor
          whose copy starts, and passes over damaged ones in the same run. ``status``
          also names that restore where stopped members may turn out to be damaged.
        - restore - a survivor whose database is ahead of its write-ahead log, as
          after a power cut, no longer fails with ``state.commit is out of range``.
          Its database is used as it is, and counts when the survivors are compared.
        - status - on a host whose journal has more than 600 lines of etcd, it read
          the oldest of them. It could then advise a start that fails, or call sound
          data damaged. It now reads the newest lines, and only those of etcd's last
          start. The same goes for the logs of static pods, and for the log lines
          that other jobs quote when etcd or kube-apiserver does not start.
        - status - the cause of a crash is found also when Go has printed thousands
          of lines of stack traces after it.
        - status reports a restored member that has lost its log as ``lost-data``,
          and no longer as a second cluster.
      major_changes:
        - An interrupted restore can be cancelled in every phase, also from the data
          that it has set aside. status prints the whole command that finishes it.
        - Backups know their history. After a wipe, a second ``kubeadm init``, a restore
          by hand or a reverted disk, retention keeps the earlier backups, status
          has the error ``history-reset``, and ``latest`` does not choose between
          the two. ``etcd_accept_history_reset`` accepts the new history.
      minor_changes:
        - A plain snapshot and the drill say which of the control plane's files a
          backup lacks. A restore says where they are, and prints the command that
          gets them out. ``verified_backup`` has the new keys ``control_plane_files``
          and ``lacks``.
        - If a member's scheduled backup fails, the next member takes it. The timer
          finds another Python if its own is gone, and backup and cluster replace
          a stored password that no longer works.
        - The confirmation of a restore lists everything that will differ afterwards.
        - The module etcd_restore takes ``replaced_revision``.
        - The plan of backup lists the backups that it will delete.
        - restore and verify_backup with no source list the backups, with age, revision
          and number of keys. They also look in the schedule's repository, with the
          passwords that the members have.
        - status - if the lost hosts come back after a restore and form the old cluster
          again, the error is ``two-clusters`` and says that both take writes. It
          stays ``foreign-data`` while the old members have no quorum.
        - status has the new warning ``kubeadm-config-differs``, for a ConfigMap from
          which ``kubeadm upgrade`` would change etcd.
        - status has the new warnings ``no-backup`` and ``unused-ca``. rotate_ca also
          drops a CA that an earlier rotation left.
      release_summary: Backups and restores are safe for a cluster that has a past.
        Some defaults have changed, so read the breaking changes before you upgrade.
        Each has its upgrade step. Clusters, schedules and backups of 1.0.0 and 1.1.0
        are taken over as they are.
      security_fixes:
        - restore - while a survivor's data was copied, any user of that host could
          read and change the copy's keys through a plain HTTP port on loopback. Both
          ports of that temporary etcd now demand a certificate that is made for the
          one run. The survivor needs the program ``openssl`` for this, also in a
          cluster without TLS.
    fragments:
      - 2.0.0.yml
      - control-plane.yml
      - histories.yml
      - last-start.yml
      - restarting-member.yml
      - restic.yml
      - survivor-restore.yml
    release_date: '2026-12-31'
