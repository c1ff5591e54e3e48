---
- name: Prove that a backup of etcd restores
  ansible.builtin.import_tasks: _run.yml
  vars:
    __etcd_job: verify_backup
