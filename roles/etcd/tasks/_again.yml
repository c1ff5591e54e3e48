---
- name: Observe and plan again
  ansible.builtin.import_tasks: _run.yml
  vars:
    __etcd_again: true
