---
- name: Create, adopt or grow the etcd cluster
  ansible.builtin.import_tasks: _run.yml
  vars:
    __etcd_job: cluster
