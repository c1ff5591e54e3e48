---
Snapshots:
  - >-
    If the cluster has no quorum, the snapshot comes from the member with the newest data. Its name ends in
    C(-no-quorum.db), and it never causes a normal snapshot to be deleted.
  - >-
    A snapshot file contains neither the CA nor the keys in etcd's v2 store. If the cluster has v2 keys, C(backup) and
    C(restore) refuse, unless you set C(etcd_allow_v2_loss=true).
Histories:
  - >-
    A history is the data that a cluster has had since it was last wiped, reverted or restored by hand. Retention does
    not delete the backups of an earlier history, in the folder or in the repository. If another member takes over the
    backups, it also keeps the first member's newest one, which shows that the histories differ.
  - >-
    C(status) reports C(history-reset) even before the next backup. To accept today's data, run C(cluster) with
    C(etcd_accept_history_reset). That names one backup, so it does not accept a later reset.
  - >-
    C(etcd_restore_backup=latest) is refused while there are two histories, unless you have accepted the reset. The
    refusal prints the command for that. This includes an earlier history of an empty cluster, which C(status) does not
    report.
  - >-
    If it is in doubt whether two backups are of one history, the backups are kept. So you can get C(history-reset)
    although nothing was lost: after you have copied a data directory without the file C(member/quorate-backups.json),
    for example. Accept it then.
  - >-
    After a revert, the new data can look like a later state of the old once it has passed the old revision and has been
    compacted. Only that file then shows the reset, and it knows only its own member's backups. So retention can delete
    backups of the earlier history in these cases:
  - >-
    - All of them, if release 1.1.0 or the module C(etcd_snapshot) took them.
  - >-
    - All of them in the repository, if the member that took them takes none after the revert.
  - >-
    - All but the newest in the repository, if that member takes its last one before the old revision is passed.
  - >-
    C(status) may then no longer report the reset either. So copy the backups that you need to another folder, or to a
    repository that no schedule uses.
A new schedule:
  - >-
    Without C(etcd_backup_keep) a new schedule keeps 7 backups, and is refused if a member's folder or the repository
    has more than that already, or if the repository cannot be read. A repository that does not exist yet counts as
    empty. Check mode installs no restic, so it warns if it cannot count.
How scheduled backups work:
  - >-
    One member takes each backup, and the next takes over if that fails. The timer fires on every member. The healthy
    voting members try in the order of the schedule's list, each 10 s after the one before it, until one has succeeded.
    They agree through two leases in etcd, and write no key. etcd grants no lease without quorum or under an alarm, and
    then only the first member tries.
  - >-
    The timer needs any Python from 3.8 on. If the one that Ansible used is gone, it finds another.
  - >-
    Each backup is checked. As in a manual backup, the members' data is compared and the snapshot is verified. If the
    upload fails, the snapshot stays in the member's backup folder.
  - >-
    Old backups are deleted only after a new one is stored. C(etcd_backup_keep) counts only the backups of this
    cluster's present history, so several clusters can share a repository. Backups that were taken without quorum are
    counted separately. A restored cluster has a new ID, so delete the old cluster's backups yourself, with C(restic
    forget). That also goes for a backup of release 1.1.0 whose file is no longer in the folder.
  - >-
    If restic cannot read a snapshot, C(etcd_restore_backup=latest) is refused, because that snapshot may be the newest
    backup. The error names its file. Put a good copy back, or move the file out of the repository. Until then, new
    backups are stored and you can restore a backup by its name, but no space is freed. If the schedule's repository
    cannot be reached at all and you give no C(etcd_backup_repository), C(latest) may use the members' folders, and says
    so.
  - >-
    A host that dies while it deletes old backups leaves the repository locked. restic keeps such a lock for 30 minutes,
    because it cannot know that the host is dead. Until then, new backups stay on the member and their upload fails. You
    can still restore. If nothing else uses the repository, C(restic unlock --remove-all) removes the lock.
  - >-
    Changes to the cluster need no extra step. A new member gets the schedule and its passwords from another member, and
    they are deleted from a removed member. Each backup looks up the current certificates, so it keeps working after a
    renewal or a CA rotation.
  - >-
    The passwords are in one file that only root can read, below C(/var/lib/quorate-etcd/backup/). They never appear in
    a unit, a command line or any output.
  - >-
    You can restore without this collection. Each backup is a restic snapshot that contains a normal etcd snapshot and
    the CA's PEM files. Read it with C(restic restore) and C(etcdutl snapshot restore).
The control plane's files:
  - >-
    Below C(/control-plane/shared), a backup in a repository has the file of C(--encryption-provider-config), the
    service account keys, the client CAs with their keys, and the rest of kubeadm's C(pki) folder. Below
    C(/control-plane/node), it has the certificates that kubeadm issues anew for each node, such as C(apiserver.crt).
  - >-
    Below these folders, each file has the path that it had on its host. The files may take 192 KiB in all. If other
    files in C(pki) exceed that, the largest are left out, and a warning names them.
  - >-
    If the API server is on the member's host, every backup reads the files. Otherwise a run of C(backup) reads them
    from one API server, and a scheduled backup copies them from the cluster's newest backup that has them.
  - >-
    Files that C(backup) reads from another host pass through the controller, and appear in no output. On the etcd host
    they lie in a private folder during the upload, and are then deleted. If no API server can be read, the run warns,
    and copies them from an earlier backup.
  - >-
    An encrypted value begins with the name of its key. If a backup finds a name that its copy of the configuration
    lacks, it warns that the copy is out of date, and so do the drill and a restore. A new CA, or a new secret under an
    old name, cannot be noticed in this way. The drill and a restore therefore also say when the files were read.
