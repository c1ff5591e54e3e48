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
      release_summary: Backups and restores are safe for a cluster that has a past.
        Some defaults have changed, so read the breaking changes before you upgrade.
        Each has its upgrade step. Clusters, schedules and backups of 1.0.0 and 1.1.0
        are taken over as they are.
    fragments:
      - 2.0.0.yml
    release_date: '2026-12-31'
