---
- name: Create, adopt or grow the cluster
  ansible.builtin.import_playbook: quorate.etcd.cluster
