---
minor_changes:
  - A member's health may be ``unknown``, with the finding ``health-unknown``. The report, ``etcd_result`` and
    ``etcd_info`` gain ``quorum``.
  - Each finding has ``fix``, and printed commands carry the inventory and the variables that select the cluster.
  - status, backup and replace compare the members' data (``etcd_verify_data``, ``data-differs``, ``data_agrees``).
    replace disarms a CORRUPT alarm once the data agree.
  - The variables ``etcd_abandon``, ``etcd_restore_allow_loss``, ``etcd_timeout`` and ``etcd_server_ca_file`` are new.
  - rotate_ca replaces an expired CA, with ``etcd_allow_downtime``.
bugfixes:
  - A TLS error, a slow login or a missing transport is no longer reported as a member that is down, or as lost quorum.
  - A restore from a survivor is refused while an API server sees a quorum, and tries its copy before it stops anything.
  - A restore goes on from another host when its first host is lost, and clears the alarms of its snapshot.
  - One cause gives one error. Its effects are still listed, as warnings.
  - defrag skips a learner under a NOSPACE alarm.
