---
- name: The plan
  ansible.builtin.debug:
    msg: "{{ __etcd_plan.lines }}"
  run_once: true  # noqa: run-once[task]

- name: Act
  ansible.builtin.import_tasks: _turns.yml
