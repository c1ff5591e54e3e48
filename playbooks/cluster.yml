---
- name: Create, adopt or grow the etcd cluster
  hosts: "{{ etcd_group | default('etcd', true) | quorate.etcd._with_hosts(groups) }}"
  gather_facts: false
  tasks:
    - name: Run the role etcd
      ansible.builtin.import_role:
        name: quorate.etcd.etcd
        rolespec_validate: false
      vars:
        # A dead host must not keep the API servers from their update.
        __etcd_fail_later: true

- name: Point the API servers at the cluster
  hosts: "{{ [kube_apiserver_group | default('kube_apiserver', true)] | select('in', groups) | first | default('!all') }}"
  gather_facts: false
  tasks:
    - name: Run the role kube_apiserver
      ansible.builtin.import_role:
        name: quorate.etcd.kube_apiserver
        rolespec_validate: false

- name: Check that nothing was left undone
  hosts: "{{ etcd_group | default('etcd', true) | quorate.etcd._with_hosts(groups) }}"
  gather_facts: false
  tasks:
    - name: Fail if work was left undone
      quorate.etcd._role:
        phase: verdict
      run_once: true  # noqa: run-once[task]
