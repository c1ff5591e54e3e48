---
# Every host runs every turn. It fails unless the step before is done, and works only if the step is its own.
- name: "{{ __etcd_step.title }}"
  quorate.etcd._role:
    phase: turn
    index: "{{ __etcd_step.position }}"
  register: __etcd_turn
