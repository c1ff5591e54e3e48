---
# The baseline P.
- name: Eleven tasks that do nothing
  hosts: etcd
  gather_facts: false
  tasks:
    - name: Ping 1
      ansible.builtin.ping:
    - name: Ping 2
      ansible.builtin.ping:
    - name: Ping 3
      ansible.builtin.ping:
    - name: Ping 4
      ansible.builtin.ping:
    - name: Ping 5
      ansible.builtin.ping:
    - name: Ping 6
      ansible.builtin.ping:
    - name: Ping 7
      ansible.builtin.ping:
    - name: Ping 8
      ansible.builtin.ping:
    - name: Ping 9
      ansible.builtin.ping:
    - name: Ping 10
      ansible.builtin.ping:
    - name: Ping 11
      ansible.builtin.ping:
