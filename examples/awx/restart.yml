---
- name: Restart the members one at a time
  ansible.builtin.import_playbook: quorate.etcd.restart
