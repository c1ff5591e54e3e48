---
- name: Export what a new Kubernetes cluster needs
  ansible.builtin.import_playbook: quorate.etcd.export
