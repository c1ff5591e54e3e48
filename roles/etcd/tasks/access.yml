---
- name: Apply etcd's users, roles and authentication
  ansible.builtin.import_tasks: _run.yml
  vars:
    __etcd_job: access
