---
- name: Patch and reboot the members' hosts one at a time
  ansible.builtin.import_playbook: quorate.etcd.maintain
