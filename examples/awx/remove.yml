---
- name: Take members out
  ansible.builtin.import_playbook: quorate.etcd.remove
