---
- name: Finish the join, and join the third host
  ansible.builtin.import_playbook: quorate.etcd.cluster
