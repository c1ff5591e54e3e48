---
Where it looks for a backup:
  - >-
    C(etcd_restore_backup) looks in C(etcd_backup_repository) if you set that, and then in the hosts' backup folders for
    a name that the repository lacks. C(latest) then means the repository alone. Without that variable, it looks in the
    folders and, if those may not be enough, in the schedule's repository. If there are backups of several clusters,
    C(latest) means those of the cluster that the hosts hold now. If that leaves a choice, the run stops and lists the
    backups.
Files that you can give:
  - >-
    C(etcd_restore_from) takes a snapshot, or a copy of a member's C(member/snap/db). Either may be in a C(.gz),
    C(.zip), C(.tar) or C(.tar.gz) file that holds one database. The content decides, whatever the name. A file is
    unpacked in Ansible's temporary folder on the controller, and is refused if it would take more than 16 GiB.
  - >-
    The confirmation reads the snapshot's cluster ID and time from the file name that C(backup) gave it.
  - >-
    A copy of a database has no checksum, and may lack its member's newest writes. The run checks that its pages fit
    together, and counts its keys. To restore it, add C(etcd_restore_allow_loss=true). C(verify_backup) needs no
    permission.
The steps:
  - >-
    1. The playbook checks the snapshot, the free disk space, the ports and the certificates. It unpacks the snapshot on
    one host, next to the current data. Nothing has been stopped so far.
  - >-
    2. It stops the API servers, and they stay stopped even if their host reboots. It stops etcd, and moves the old data
    aside. An API server that uses another working cluster is not touched.
  - >-
    3. The first host starts a new cluster with a new cluster token, so that an old member that comes back cannot join
    it. Alarms in the snapshot are disarmed. For NOSPACE, the database is compacted and defragmented first. Then the
    other hosts join.
  - >-
    4. The API servers start with the new endpoints, and with a new client certificate if they need one.
What a restore keeps:
  - >-
    A restore changes the data and nothing else. The confirmation lists each exception.
  - >-
    HTTP or TLS stays as it was. New hosts get the snapshot's schemes. Another C(etcd_tls) changes that.
  - >-
    Addresses and names stay, unless a host has a new address. A lone member on localhost stays there.
  - >-
    The CA stays. New hosts get it from the repository, or else a new one. If the cluster had a separate CA for peers,
    that is in the backup as C(peer-ca.crt), but it is not restored.
  - >-
    The version and the settings stay, unless C(etcd_version) or C(etcd_settings) differ.
  - >-
    With kubeadm, a restore brings back the ConfigMap C(kubeadm-config) as it was in the snapshot. So the playbook
    writes the members' settings into it again, and takes out those that they no longer have. If the snapshot is from
    before a move to external hosts, it replaces C(etcd.local) with C(etcd.external) again.
  - >-
    A removed host stays out, also if it is still in the inventory.
  - >-
    A CA rotation or a move to TLS is as unfinished as it was. Go on with it.
  - >-
    The backup schedule goes on. New hosts have none until you set C(etcd_backup_schedule).
  - >-
    Users, roles and passwords are those of the snapshot, because they are part of the data.
  - >-
    The cluster gets a new ID.
Authentication:
  - >-
    If the cluster has authentication on and the snapshot has it off, the restore is refused. To go on, set
    C(etcd_restore_allow_no_auth=true), and run C(access) afterwards. If the snapshot has it on, give the password from
    the time of the snapshot in C(etcd_auth_password). It is tried before anything is stopped.
The revision:
  - >-
    A watcher that is ahead of the cluster would miss writes without any error. So the restored cluster begins one
    billion above the highest revision that the run can see: in the members, their files, their record of an earlier
    restore, and the backups. Every earlier revision counts as compacted, so watchers get an error and list their keys
    again. As the backup's own cluster may be gone, the margin grows by 10,000 for each second of the backup's age.
  - >-
    etcd 3.4 before 3.4.27, 3.5 before 3.5.10, and older versions cannot raise the revision. The confirmation says so,
    and you must restart every client that watches, such as Kubernetes' controllers and kubelets.
From a survivor:
  - >-
    Before it stops anything, the playbook starts a copy of the survivor's data, to see that it works. That copy listens
    on the loopback address and serves only this run, for which the host needs openssl. Then the playbook stops the
    survivors and, if their files have changed, copies the data again. It keeps every write that the database or the log
    has, also log entries past the commit index, which may have been acknowledged. With C(auto), it adds newer entries
    from the other survivors' logs. The remaining steps are those of any restore.
  - >-
    The playbook refuses in these cases:
  - >-
    - A reachable member or API server shows that the cluster has quorum.
  - >-
    - A member's health is unknown, so it may be part of a quorum.
  - >-
    - Another member has newer data. If that data cannot be used, the run prints the command with
    C(etcd_restore_allow_loss=true), which accepts the loss of the writes that only it has.
What the confirmation of a salvage says:
  - >-
    C(Nothing is lost): The data reaches the end of logs that show no damage there, and every majority includes one of
    them. A checksum, or another member's equal database, covers every value.
  - >-
    C(No write is missing): The data reaches as far, but some values come from a database alone. etcd keeps no checksum
    for those, so a flipped bit in a key or a value may not show.
  - >-
    C(It lacks the last N log entries): The data is the cluster's as it was at the revision that is given. Later writes
    are lost.
  - >-
    C(Writes after the revision N may be lost): No file shows a later write, but a lost member or a damaged end of a log
    could have had one.
  - >-
    C(It keeps N log entries past the commit index): A client may have been told that these were written. One that got
    an error may now find its write applied.
  - >-
    C(The data is NOT whole): Pages of the database are lost, with the writes of the revisions that are listed. Those
    keys are missing or older, and a key that was deleted then may be back.
  - >-
    C(came from free pages or a backup): These keys may have been deleted since. They are the keys whose mod revision
    lies in the lost ranges.
  - >-
    C(The backup corrects N writes): The database and the backup differ in these, and the backup's bytes were taken.
  - >-
    C(has probably changed the name or the value): The log has the writes around these, but not these. The keys are kept
    as the database has them, so check them.
  - >-
    C(end in a blank page): These values are kept, but their zeros may be damage.
  - >-
    C(Leases are lost): The leases that keys still have are made again, for an hour.
  - >-
    C(The users and roles are lost): Authentication is off afterwards. This also needs
    C(etcd_restore_allow_no_auth=true).
  - >-
    An older log shows only beside a later database or another member's files. A reverted virtual machine has neither,
    and looks like a member that stopped earlier. A salvage that would give no key at all is refused, unless the logs
    prove that the cluster was empty.
How a salvage chooses:
  - >-
    A salvage begins with a base, which holds the data as it was at some log entry. A temporary etcd then applies the
    later entries. The entries come from all members' logs, so one log fills the holes in another. The base that leads
    furthest is taken. Of equals, the one that comes first here is taken:
  - >-
    1. The newest backup, if it is in a host's folder or in the repository, and the logs reach back to it.
  - >-
    2. No data, if the logs reach back to the cluster's first write, and it did not begin with a restore.
  - >-
    3. A database that is sound or too old, or of which only the last transaction is damaged.
  - >-
    4. A database, cut back to before its damage, if that is in writes since the last compaction, and the logs have
    those.
  - >-
    5. What can be read of a database, if nothing else is left. Its holes are filled from its free pages and from the
    backup.
  - >-
    A log is applied only if it does not contradict the base's newest writes, because a cluster's ID can have several
    histories. With a host's name in place of C(auto), the base comes from that host. If that host is sound, so does the
    log.
  - >-
    A database has no checksums, so its keys and values are compared with the log and the backup, as far as those reach.
    A changed write is corrected from the backup, or from the log if it is newer than the last compaction. An older one
    that the log covers is named. Leases and records of deletions are not compared.
  - >-
    Another host's log travels through the controller, encrypted with a key that only the run has.
After an interruption:
  - >-
    To finish, run the same command again. Once the new cluster has started, it needs no source and no confirmation.
  - >-
    If the host that was to start the new cluster is lost, the same command uses another host. If you are restoring from
    a survivor, add C(etcd_restore_allow_loss=true). If the backup is lost with the host, choose another, or cancel.
  - >-
    If so many members of the new cluster lose their data that it cannot get its quorum back, give the source again and
    add C(etcd_restore_allow_loss=true). The restore sets that cluster aside, with any writes that it has taken, and
    begins again.
  - >-
    To cancel, run C(restore) with C(etcd_abandon=true). It brings back the data that the restore has set aside, and the
    old settings. Then it starts the members and the API servers. A host that was away is an error in C(status) when it
    is back, and you run the same command again. An etcd that the restore has installed stays. A host that has lost
    etcd's configuration meanwhile keeps its old data aside, and C(status) says how to replace its member.
  - >-
    To cancel once the new cluster has started, add C(etcd_restore_allow_loss=true). The new cluster's data is set
    aside, with any writes that it has taken. The revision goes back, so restart the clients that have watched it. The
    same holds if the host that was to start it cannot be reached. Make sure first that etcd is stopped there.
Starting an API server by hand:
  - >-
    A restore keeps each API server stopped, even across a reboot, and starts it again at the end. To start one by hand:
  - >-
    - For a static pod, move its manifest from C(/etc/kubernetes/manifests.held/) back to C(/etc/kubernetes/manifests/).
  - >-
    - For a service, delete the drop-in C(/etc/systemd/system/UNIT.d/zz-quorate-held.conf), run C(systemctl
    daemon-reload), and start the service.
