---
- name: Build one member by hand, and make two mistakes
  hosts: master1
  gather_facts: false
  tasks:
    - name: Start a member that is named unlike its host
      lab: {do: cluster, hosts: [master1], shape: rpm, names: {master1: etcd0}}

    - name: Install etcd on the second host
      lab: {do: install, host: master2, shape: rpm}

    - name: Put a comment after a quoted value
      ansible.builtin.replace:
        path: /etc/etcd/etcd.conf
        regexp: ^(ETCD_INITIAL_CLUSTER=".*")$
        replace: '\1 #add etcd1 here'
      become: true

    - name: Give kube-apiserver the peer port
      lab: {do: apiserver_unit, host: master1, endpoints: ["http://{{ ansible_host }}:2380"]}

    - name: Create an object
      lab:
        {do: kubectl, host: master1, words: [create, configmap, precious, -n, kube-system, --from-literal=is=kept]}

    - name: Note the member's state
      lab: {do: remember, host: master1, file: /etc/etcd/etcd.conf}

    - name: Ask what is wrong
      lab: {do: playbook, name: quorate.etcd.status}
      register: status

    - name: The status fails and names both mistakes
      ansible.builtin.assert:
        that:
          - status.exit_code == 2
          - errors | map(attribute='code') | sort == ['apiserver-peer-port', 'glued-comment']
          - errors | map(attribute='host') | unique == ['master1']
          - "'the comment becomes part of ETCD_INITIAL_CLUSTER' in status.output"
        fail_msg: "{{ status.output }}"
      vars:
        errors: "{{ status.findings | selectattr('severity', '==', 'error') }}"

    - name: Try to grow with no permission to pause writes
      lab: {do: playbook, name: quorate.etcd.cluster}
      register: refusal

    - name: Ask the member
      lab: {do: member, host: master1}
      register: member

    - name: Compare it with its earlier state
      lab: {do: compare, host: master1}
      register: since

    - name: The run is refused, and changes nothing
      ansible.builtin.assert:
        that:
          - refusal.exit_code == 2
          - refusal.changes == 0
          - "'etcd_allow_downtime' in refusal.output"
          - member.voters == ['etcd0']
          - since.paths == []
        fail_msg: "{{ refusal.output }}"
