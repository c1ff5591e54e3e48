---
- name: Put deleted keys back
  ansible.builtin.import_playbook: quorate.etcd.undelete
