---
- name: Point the API servers at the etcd cluster, one at a time
  ansible.builtin.import_role:
    name: quorate.etcd.etcd
    tasks_from: _run
  vars:
    __etcd_job: apiservers
