---
- name: Say what fills the database, and why the cluster is slow
  ansible.builtin.import_playbook: quorate.etcd.inspect
