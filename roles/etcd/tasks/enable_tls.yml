---
- name: Move the etcd cluster from HTTP to mutual TLS
  ansible.builtin.import_tasks: _run.yml
  vars:
    __etcd_job: enable_tls
