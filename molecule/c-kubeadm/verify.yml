---
- name: Check the clients
  hosts: control1
  gather_facts: false
  tasks:
    - name: Stop the writing client
      lab: {do: stop_witness}
      register: witness

    - name: Look at kube-apiserver
      lab: {do: apiserver, host: control1}
      register: server

    - name: Read the object
      lab:
        {do: kubectl, host: control1, words: [get, configmap, precious, -n, kube-system, "-ojsonpath={.data.is}"]}
      register: precious

    - name: They have lost nothing
      ansible.builtin.assert:
        that:
          - witness.acknowledged > 1
          - witness.missing == []
          - witness.foreign == []
          - server.ready
          - precious.stdout == 'kept'
        success_msg: "{{ witness.acknowledged }} writes, longest pause {{ witness.longest_pause | round(2) }} s"

- name: Check each member
  hosts: etcd
  gather_facts: false
  vars:
    pki: /etc/kubernetes/pki/etcd
  tasks:
    - name: Ask its etcd, with its own peer certificate
      lab:
        do: member
        host: "{{ inventory_hostname }}"
        tls: ["{{ pki }}/ca.crt", "{{ pki }}/peer.crt", "{{ pki }}/peer.key"]
      register: member

    - name: It is one of five voters, in the cluster's layout
      ansible.builtin.assert:
        that:
          - member.voters == groups['etcd']
          - member.learners == []
          - member.client_urls | sort == hostvars['control1'].server.etcd_servers | sort
          - member.environment.ETCD_DATA_DIR == '/data/etcd'
          - member.environment.ETCD_CERT_FILE == pki ~ '/server.crt'
          - member.environment.ETCD_PEER_CERT_FILE == pki ~ '/peer.crt'
          - member.environment.ETCD_CLIENT_CERT_AUTH == 'true'
          - member.environment.ETCD_PEER_CLIENT_CERT_AUTH == 'true'

    - name: The CA's key is still on the first host alone
      ansible.builtin.stat:
        path: "{{ pki }}/ca.key"
      become: true
      register: key
      failed_when: key.stat.exists != (inventory_hostname == 'control1')

- name: Check the old members
  hosts: etcd[0:2]
  gather_facts: false
  tasks:
    - name: Compare each with its earlier state
      lab: {do: compare, host: "{{ inventory_hostname }}"}
      register: since

    - name: It has not restarted, and keeps its certificates and all but the membership lines
      ansible.builtin.assert:
        that:
          - not since.restarted
          - since.paths | select('search', 'kubernetes/pki') == []
          - since.changed_keys == ['ETCD_INITIAL_CLUSTER', 'ETCD_INITIAL_CLUSTER_STATE']
          - since.added[0].split('"')[1].split(',') | sort == member.initial_cluster
          - since.added[1:] == ['ETCD_INITIAL_CLUSTER_STATE=existing']
        fail_msg: "{{ since | to_json }}"
