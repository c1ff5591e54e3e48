---
- name: Inspect the etcd cluster
  hosts: "{{ etcd_group | default('etcd', true) | quorate.etcd._with_hosts(groups) }}"
  gather_facts: false
  tasks:
    - name: Run the role etcd
      ansible.builtin.import_role:
        name: quorate.etcd.etcd
        rolespec_validate: false
        tasks_from: inspect
