---
Which deletion is meant:
  - >-
    The listing is of the newest deletion. It also names the four before that and the largest, each with its own value
    for C(etcd_undelete_confirm). etcd keeps no time with a write, so deletions are told apart by their revisions:
  - >-
    - Keys that were deleted one by one, with at most 50 revisions between two, are one deletion.
  - >-
    - The deletion of a range is apart from those of single keys, and from an earlier range if a write lies between
    them.
  - >-
    - A namespace's deletion begins with the write that marks it as terminating.
Where the keys come from:
  - >-
    The live history has every deletion since the last compaction.
  - >-
    A backup that is rolled forward through the members' logs has every deletion since that backup, also of keys that
    were made after it. A young cluster's log needs no backup.
  - >-
    Backups alone give the keys that a backup has and a later state lacks, with the backup's values. The listing says
    so, as some may have been deleted on purpose.
  - >-
    The backups are those in one member's folder or, if it has none, in the repository. A temporary etcd rolls one
    forward beside the live member, and needs space for three copies of the database.
  - >-
    The run saves the live history as a snapshot in the subfolder C(undelete) of the backup folder. It is no backup, and
    no retention counts it. Each run deletes those that are older than a week, and keeps four at most. Delete the
    subfolder when you are done. A selection with more than 300,000 writes is refused.
A namespace:
  - >-
    The objects come back with their UIDs, also if they are encrypted at rest. The namespace must be gone or active, and
    not still terminating. Its keys must lie under C(/registry/). These are skipped:
  - >-
    - Events, pods, and keys with a lease, because they describe a moment that has passed.
  - >-
    - Objects that have an owner, because the garbage collector could delete them again. The owner's controller makes
    new ones. To get one back all the same, such as a Secret that an operator generated, give its key in
    C(etcd_undelete_prefix).
  - >-
    - Objects that were being deleted already, because somebody meant that.
  - >-
    Then each object is read through an API server, because one value that it cannot decrypt would make every list of
    that resource fail. An object that it cannot read is taken out again, and the run fails with its name. Give the
    server the old encryption key or the resource's definition, and repeat the command. Repeat it after an interrupted
    run too, so that every object is checked. The API server's host must be in the inventory, with a login such as
    C(/etc/kubernetes/admin.conf).
  - >-
    A write to etcd passes no admission. A Service gets its old address and ports, even if another has taken them since.
    A volume's claim comes back, and the data of a deleted volume does not. Objects of the whole cluster, such as a
    PersistentVolume, need C(etcd_undelete_prefix), which reads nothing back.
