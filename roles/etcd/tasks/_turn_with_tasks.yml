---
# A turn after which one host runs the user's tasks. The others include an empty file, as a condition would be printed.
- name: Begin the turn
  ansible.builtin.import_tasks: _turn.yml

- name: Hand over to your tasks
  ansible.builtin.include_tasks: "{{ __etcd_step.files[inventory_hostname] | default('_idle.yml') }}"
