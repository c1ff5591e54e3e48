---
- name: Take the lock
  quorate.etcd._role:
    phase: lock
  register: __etcd_lock

- name: Plan under the lock
  quorate.etcd._role:
    phase: plan
    locking: true
  run_once: true  # noqa: run-once[task]
  register: __etcd_plan

- name: Follow the plan
  ansible.builtin.include_tasks: "{{ __etcd_plan.next | default('_refuse.yml') }}"
