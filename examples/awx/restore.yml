---
- name: Rebuild the cluster from a snapshot or a survivor
  ansible.builtin.import_playbook: quorate.etcd.restore
