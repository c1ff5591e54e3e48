---
- name: Work on the host while etcd is stopped
  block:
    - name: Include your tasks
      ansible.builtin.include_tasks: "{{ __etcd_file }}"
      loop: "{{ __etcd_step.includes }}"
      loop_control:
        loop_var: __etcd_file
  rescue:
    - name: Note the failure, and go on until the member is back
      quorate.etcd._role:
        phase: rescue
        index: "{{ __etcd_step.position }}"
      register: __etcd_turn
