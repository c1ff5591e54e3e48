---
- name: Move the cluster to a new CA
  ansible.builtin.import_playbook: quorate.etcd.rotate_ca
