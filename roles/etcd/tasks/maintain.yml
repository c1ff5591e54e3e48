---
- name: Take the etcd members out in turn, and run your tasks on each host
  ansible.builtin.import_tasks: _run.yml
  vars:
    __etcd_job: maintain
