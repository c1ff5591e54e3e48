---
minor_changes:
  - The new stdout callback ``quorate.etcd.plain`` gives the short output of the roles. Ansible's default callback now
    prints its usual line for each host and task. The plan, the result and a refusal stay plain text under both.
  - When a role refuses or fails at its end, the failed task's ``msg`` points to the text above it. It still holds the
    whole reason for a ``rescue``, for a JSON callback, and with ``-v``.
  - maintain - no process runs in the background on the controller any more. The lock is extended to 24 hours while your
    tasks and the reboot last. If the run is interrupted then, the next run on the same Linux controller releases the
    lock, and a run elsewhere prints the command that does.
