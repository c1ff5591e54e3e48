---
bugfixes:
  - With restic 0.17 and later, a missing bucket is created, and wrong keys or a full store are named at once. They used
    to be reported as a repository that cannot be reached.
  - A word such as ``credential`` or ``timeout`` in a repository's location no longer decides which cause an error gives.
  - If restic cannot read a snapshot in the repository, ``etcd_restore_backup=latest`` is refused, and the error says how
    to repair the repository. It used to mean an older backup. You can still store a backup, and restore one by its name.
