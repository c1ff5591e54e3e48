---
- name: Let go of the lock
  quorate.etcd._role:
    phase: finish

- name: Stop
  ansible.builtin.debug:
    msg: "{{ __etcd_plan.lines }}"
  failed_when: true
  run_once: true  # noqa: run-once[task]
