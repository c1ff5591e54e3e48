---
- name: Report health and drift
  ansible.builtin.import_playbook: quorate.etcd.status
