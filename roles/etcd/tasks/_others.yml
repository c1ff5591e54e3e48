---
# The API servers for a play on etcd's hosts, and etcd's hosts for a play on the API servers.
- name: Observe the hosts of the other group
  quorate.etcd._role:
    phase: observe_other
  delegate_to: "{{ __etcd_other }}"
  loop: "{{ __etcd_plan.others }}"
  loop_control:
    loop_var: __etcd_other
  run_once: true  # noqa: run-once[task]
  register: __etcd_others

- name: Plan with both groups
  quorate.etcd._role:
    phase: plan
    with_others: true
  run_once: true  # noqa: run-once[task]
  register: __etcd_plan

- name: Follow the plan
  ansible.builtin.include_tasks: "{{ __etcd_plan.next | default('_refuse.yml') }}"
