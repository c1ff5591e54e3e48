---
- name: Upgrade the etcd members in turn
  ansible.builtin.import_tasks: _run.yml
  vars:
    __etcd_job: upgrade
