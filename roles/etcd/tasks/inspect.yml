---
- name: Inspect the etcd cluster
  ansible.builtin.import_tasks: _run.yml
  vars:
    __etcd_job: inspect
