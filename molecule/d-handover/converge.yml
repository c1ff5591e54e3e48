---
- name: Create the cluster
  ansible.builtin.import_playbook: quorate.etcd.cluster
  vars:
    etcd_bootstrap_size: 3

- name: Write what Kubernetes needs
  ansible.builtin.import_playbook: quorate.etcd.export
