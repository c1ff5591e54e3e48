---
- name: Compare the variables with those before the roles
  ansible.builtin.assert:
    that: site_new == ['etcd_result']
    fail_msg: "{{ site_new | to_json }}"
  vars:
    site_new: "{{ query('varnames', '^(?!__|site_|ansible_)') | difference(site_names) }}"
