security_fixes:
  - >-
    restore - while a survivor's data was copied, any user of that host could read and change the copy's keys through
    a plain HTTP port on loopback. Both ports of that temporary etcd now demand a certificate that is made for the one
    run. The survivor needs the program ``openssl`` for this, also in a cluster without TLS.
minor_changes:
  - >-
    status - if the lost hosts come back after a restore and form the old cluster again, the error is ``two-clusters``
    and says that both take writes. It stays ``foreign-data`` while the old members have no quorum.
bugfixes:
  - >-
    restore - ``etcd_restore_survivor=auto`` takes the most advanced survivor whose copy starts, and passes over damaged
    ones in the same run. ``status`` also names that restore where stopped members may turn out to be damaged.
  - >-
    restore - a survivor whose database is ahead of its write-ahead log, as after a power cut, no longer fails with
    ``state.commit is out of range``. Its database is used as it is, and counts when the survivors are compared.
