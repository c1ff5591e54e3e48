---
- name: Take the turns
  ansible.builtin.include_tasks: "{{ __etcd_step.file }}"
  loop: "{{ __etcd_plan.agenda }}"
  loop_control:
    loop_var: __etcd_step
    label: "{{ __etcd_step.title }}"

- name: Go round again
  ansible.builtin.import_tasks: _again.yml
