---
- name: Check each member
  hosts: etcd
  gather_facts: false
  tasks:
    - name: Ask its etcd
      lab: {do: member, host: "{{ inventory_hostname }}"}
      register: member

    - name: Read the key
      lab: {do: etcdctl, host: "{{ inventory_hostname }}", words: [get, /precious, --print-value-only]}
      register: precious

    - name: It is one of three voters, with the data and the first member's timers
      ansible.builtin.assert:
        that:
          - member.voters == groups['etcd']
          - member.learners == []
          - member.version.startswith(lab_etcd)
          - member.environment.ETCD_ELECTION_TIMEOUT == '5000'
          - precious.stdout == 'kept'

- name: Check the first member
  hosts: etcd1
  gather_facts: false
  tasks:
    - name: Compare it with its earlier state
      lab: {do: compare, host: etcd1}
      register: since

    - name: Only the membership lines have changed
      ansible.builtin.assert:
        that:
          - not since.restarted
          - since.changed_keys == ['ETCD_INITIAL_CLUSTER', 'ETCD_INITIAL_CLUSTER_STATE']
          - since.added[0].split('"')[1].split(',') | sort == member.initial_cluster
          - since.added[1:] == ['ETCD_INITIAL_CLUSTER_STATE="existing"']
        fail_msg: "{{ since | to_json }}"

- name: Find no error
  ansible.builtin.import_playbook: quorate.etcd.status
