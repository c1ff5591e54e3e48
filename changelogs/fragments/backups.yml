---
major_changes:
  - With ``etcd_backup_schedule`` the members take backups on a systemd timer. With ``etcd_backup_repository`` a backup
    is stored off-site through restic, with the cluster's CA.
  - The new playbook verify_backup proves that a backup restores.
  - restore takes ``etcd_restore_backup``, which is ``latest`` or a backup's name. On new hosts the old CA comes back.
minor_changes:
  - backup prints the path, the size and the revision. status shows the newest backup, and warns with ``backup-stale``.
  - A large snapshot is taken with etcdctl where the host has it, which is several times faster.
