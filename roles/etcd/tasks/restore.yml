---
- name: Rebuild the etcd cluster from a snapshot or a survivor
  ansible.builtin.import_tasks: _run.yml
  vars:
    __etcd_job: restore
