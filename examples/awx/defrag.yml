---
- name: Defragment the members one at a time
  ansible.builtin.import_playbook: quorate.etcd.defrag
