---
- name: Upgrade etcd one member at a time
  ansible.builtin.import_playbook: quorate.etcd.upgrade
