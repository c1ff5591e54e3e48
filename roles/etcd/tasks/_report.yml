---
- name: Leave the result in etcd_result
  quorate.etcd._role:
    phase: finish
  register: etcd_result

- name: The result
  quorate.etcd._role:
    phase: conclude
  run_once: true  # noqa: run-once[task]
  register: __etcd_end
