---
- name: Rotate the CA of the etcd cluster
  ansible.builtin.import_tasks: _run.yml
  vars:
    __etcd_job: rotate_ca
