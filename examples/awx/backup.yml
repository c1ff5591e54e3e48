---
- name: Take a verified snapshot
  ansible.builtin.import_playbook: quorate.etcd.backup
