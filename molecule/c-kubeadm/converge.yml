---
- name: Join the fourth and the fifth host
  ansible.builtin.import_playbook: quorate.etcd.cluster
