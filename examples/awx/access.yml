---
- name: Apply the users, the roles and authentication
  ansible.builtin.import_playbook: quorate.etcd.access
