---
# Every entry point goes round this loop until its job is done: observe, plan, act.
- name: Run the job
  become: true
  become_user: root
  ignore_errors: false
  ignore_unreachable: false
  block:
    - name: Observe the hosts
      quorate.etcd._role:
        phase: observe
        job: "{{ __etcd_job }}"
        again: "{{ __etcd_again | default(false) }}"
      register: __etcd_seen

    - name: Plan
      quorate.etcd._role:
        phase: plan
        job: "{{ __etcd_job }}"
        again: "{{ __etcd_again | default(false) }}"
      run_once: true  # noqa: run-once[task]
      register: __etcd_plan

    # The default is for ansible-core 2.15, which also reads this path without host variables.
    - name: Follow the plan
      ansible.builtin.include_tasks: "{{ __etcd_plan.next | default('_refuse.yml') }}"
