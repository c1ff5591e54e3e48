---
- name: Join the second host, and update kube-apiserver
  ansible.builtin.import_playbook: quorate.etcd.cluster
  vars:
    etcd_allow_downtime: true
