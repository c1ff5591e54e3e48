---
- name: Prove that a backup restores
  ansible.builtin.import_playbook: quorate.etcd.verify_backup
