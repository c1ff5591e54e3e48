---
# Each host of the play stands in for its share of the fleet's API servers, so that all are observed at once.
- name: Observe the API servers
  quorate.etcd._role:
    phase: observe_other
  delegate_to: "{{ __etcd_other }}"
  loop: "{{ __etcd_plan.others[inventory_hostname] }}"
  loop_control:
    loop_var: __etcd_other
  register: __etcd_others

- name: Plan with the API servers
  quorate.etcd._role:
    phase: plan
    with_others: true
  run_once: true  # noqa: run-once[task]
  register: __etcd_plan

- name: Follow the plan
  ansible.builtin.include_tasks: "{{ __etcd_plan.next | default('_refuse.yml') }}"
