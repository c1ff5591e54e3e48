---
- name: Take a verified snapshot of etcd
  ansible.builtin.import_tasks: _run.yml
  vars:
    __etcd_job: backup
