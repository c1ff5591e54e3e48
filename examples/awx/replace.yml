---
- name: Give hosts a fresh membership
  ansible.builtin.import_playbook: quorate.etcd.replace
