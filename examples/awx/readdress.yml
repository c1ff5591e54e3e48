---
- name: Give members new addresses
  ansible.builtin.import_playbook: quorate.etcd.readdress
