---
- name: Export etcd's endpoints and a client certificate
  ansible.builtin.import_tasks: _run.yml
  vars:
    __etcd_job: export
