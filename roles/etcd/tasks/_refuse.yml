---
- name: Let go of the lock
  quorate.etcd._role:
    phase: finish

- name: Stop
  quorate.etcd._role:
    phase: conclude
  run_once: true  # noqa: run-once[task]
