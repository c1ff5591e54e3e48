---
major_changes:
  - Backups know their history. After a wipe, a second ``kubeadm init``, a restore by hand or a reverted disk, retention
    keeps the earlier backups, status has the error ``history-reset``, and ``latest`` does not choose between the two.
    ``etcd_accept_history_reset`` accepts the new history.
  - An interrupted restore can be cancelled in every phase, also from the data that it has set aside. status prints the
    whole command that finishes it.
breaking_changes:
  - Run backup or cluster once after this upgrade if the cluster has a backup schedule. Until then the timer runs the
    old program, which deletes good backups after a wipe, and status warns with ``backup-stale``.
  - Without ``etcd_backup_keep`` or a schedule, backup deletes nothing. The default was 7, so set ``etcd_backup_keep=7``
    to keep that. The snapshot before an upgrade or another change never deletes a backup. A new schedule still keeps
    7, and is refused without the variable if there are more backups than that.
  - The module etcd_snapshot deletes nothing without ``keep``. The default was 7, so give ``keep`` that value to keep it.
  - A backup that 1.1.0 has put into a repository is deleted only while its file is still in the member's folder.
    Delete any other with ``restic forget`` when you no longer need it.
  - A restore onto new hosts keeps the snapshot's HTTP, where it used to turn TLS on. Set ``etcd_tls=generate`` for TLS.
  - A restore leaves out a host that was removed and is still in the inventory. Join it with replace afterwards.
  - A restore that would turn authentication off is refused. Set ``etcd_restore_allow_no_auth=true`` to allow it.
  - The finding ``backup-stale`` is an error, so status fails, when a scheduled backup was missed or no member can take
    the next. Run its fix, which repairs the schedule and runs it once.
minor_changes:
  - If a member's scheduled backup fails, the next member takes it. The timer finds another Python if its own is gone,
    and backup and cluster replace a stored password that no longer works.
  - The plan of backup lists the backups that it will delete.
  - restore and verify_backup with no source list the backups, with age, revision and number of keys. They also look
    in the schedule's repository, with the passwords that the members have.
  - The confirmation of a restore lists everything that will differ afterwards.
  - status has the new warnings ``no-backup`` and ``unused-ca``. rotate_ca also drops a CA that an earlier rotation left.
  - The module etcd_restore takes ``replaced_revision``.
bugfixes:
  - A restore begins above the revision of the cluster that it replaces. A second restore used to move it back, so that
    watchers missed writes.
  - A restore keeps plain HTTP on hosts with new addresses, a lone member on localhost, the members' names, removals and
    an unfinished CA rotation.
  - A restore tries the run's password on the snapshot before it stops anything.
  - A repository in a local folder is read by the host that has it.
