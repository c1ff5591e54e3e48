---
# A turn in which one host of the play stands in for a host of the other group.
- name: "{{ __etcd_step.title }}"
  quorate.etcd._role:
    phase: turn
    index: "{{ __etcd_step.position }}"
  delegate_to: "{{ __etcd_step.delegates[inventory_hostname] | default(inventory_hostname) }}"
  register: __etcd_turn
