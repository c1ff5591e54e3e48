---
- name: Put deleted keys back into etcd
  ansible.builtin.import_tasks: _run.yml
  vars:
    __etcd_job: undelete
