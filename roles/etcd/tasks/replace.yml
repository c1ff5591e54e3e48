---
- name: Give hosts a fresh etcd membership
  ansible.builtin.import_tasks: _run.yml
  vars:
    __etcd_job: replace
