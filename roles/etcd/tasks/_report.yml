---
- name: Leave the result in etcd_result
  quorate.etcd._role:
    phase: finish
  register: etcd_result

- name: Publish the result
  ansible.builtin.set_stats:
    data: "{{ __etcd_plan.stats }}"
    per_host: false
  run_once: true  # noqa: run-once[task]

- name: The cluster
  ansible.builtin.debug:
    msg: "{{ __etcd_plan.lines }}"
  failed_when: __etcd_plan.has_errors
  run_once: true  # noqa: run-once[task]
