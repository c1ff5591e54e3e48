bugfixes:
  - A CA file or etcd's YAML file that is dated in the future no longer asks for a restart at every run.
  - >-
    A value that etcd refuses in its YAML file, such as ``1`` for a truth value, is refused by the playbooks too before
    it is written.
  - No member list is written beside ``ETCD_DISCOVERY_ENDPOINTS``, with which etcd would not start.
  - A quota or a timer that is written as ``0x200000000`` or ``5_000`` is read as etcd reads it.
  - The reset of a lost password works where only a group of the unit can read the peer key.
  - >-
    An API server's new CA file is tried on its other etcd clusters too, and its endpoints are tested with a key under
    its ``--etcd-prefix``.
  - A restore and the reset of a password find a CA that is named in etcd 3.3's ``ETCD_CA_FILE``.
  - A copy of a log segment under another name, such as ``old.wal``, is passed over as etcd does.
  - The drill of a backup uses no etcd that is too new for a restore of that backup.
  - >-
    ``etcd_restore_survivor`` also takes a member's ID, peer URL or address.
  - >-
    The printed commands that finish or cancel ``rotate_ca`` and ``enable_tls`` have ``etcd_allow_downtime`` where the
    cluster needs it, and the fix for ``mixed-versions`` keeps ``etcd_archive``.
