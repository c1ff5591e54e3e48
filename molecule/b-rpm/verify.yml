---
- name: Find no error
  ansible.builtin.import_playbook: quorate.etcd.status

- name: Check the cluster and the API server
  hosts: master1
  gather_facts: false
  tasks:
    - name: Ask the new member
      lab: {do: member, host: master2}
      register: member

    - name: Look for the object in the new member's own store
      lab:
        do: etcdctl
        host: master2
        words: [get, /registry/configmaps/kube-system/precious, --keys-only, --consistency=s]
      register: stored

    - name: Look at kube-apiserver
      lab: {do: apiserver, host: master1}
      register: server

    - name: Read the object
      lab:
        {do: kubectl, host: master1, words: [get, configmap, precious, -n, kube-system, "-ojsonpath={.data.is}"]}
      register: precious

    - name: Compare the old member with its earlier state
      lab: {do: compare, host: master1}
      register: since

    - name: Two voters serve the old data, and status has only the warnings that the how-to lists
      ansible.builtin.assert:
        that:
          - member.voters == ['etcd0', 'etcd1']
          - member.version.startswith('3.3.')
          - stored.stdout == '/registry/configmaps/kube-system/precious'
          - server.ready
          - server.etcd_servers | sort == member.client_urls | sort
          - precious.stdout == 'kept'
          # A busy machine can draw slow-disk on any member.
          - etcd_result.findings | map(attribute='code') | reject('==', 'slow-disk') | sort
            == ['even-size', 'no-backup', 'old-version', 'plain-http']
          - etcd_result.findings | map(attribute='severity') | unique == ['warning']

    - name: Only the old member's membership lines have changed, and the comment has a line of its own
      ansible.builtin.assert:
        that:
          - not since.restarted
          - since.changed_keys == [comment, 'ETCD_INITIAL_CLUSTER', 'ETCD_INITIAL_CLUSTER_STATE']
          - since.added[0] == comment
          - since.added[1].split('"')[1].split(',') | sort == member.initial_cluster
          - since.added[2:] == ['ETCD_INITIAL_CLUSTER_STATE="existing"']
        fail_msg: "{{ since | to_json }}"
      vars:
        comment: "#add etcd1 here"
