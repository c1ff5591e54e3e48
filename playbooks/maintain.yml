---
- name: Take the etcd members out in turn, and run your tasks on each host
  hosts: "{{ etcd_group | default('etcd', true) | quorate.etcd._with_hosts(groups) }}"
  gather_facts: false
  tasks:
    - name: Run the role etcd
      ansible.builtin.import_role:
        name: quorate.etcd.etcd
        rolespec_validate: false
        tasks_from: maintain
