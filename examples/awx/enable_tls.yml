---
- name: Move the cluster from HTTP to mutual TLS
  ansible.builtin.import_playbook: quorate.etcd.enable_tls
