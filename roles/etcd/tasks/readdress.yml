---
- name: Give etcd members new addresses
  ansible.builtin.import_tasks: _run.yml
  vars:
    __etcd_job: readdress
