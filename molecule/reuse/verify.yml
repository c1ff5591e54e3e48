---
- name: Check both clusters
  hosts: stores
  gather_facts: false
  tags: [datastore]
  vars:
    results: "{{ kept.content | b64decode | from_json }}"
    second: &second
      host: "{{ inventory_hostname }}"
      endpoint: https://{{ ansible_host }}:2381
      tls: ["{{ results.events.ca_file }}", "{{ results.events.cert_file }}", "{{ results.events.key_file }}"]
  tasks:
    - name: Read what the roles returned
      ansible.builtin.slurp:
        src: results.json
      register: kept

    - name: Ask the main cluster
      lab: {do: member, host: "{{ inventory_hostname }}"}
      register: main

    - name: Ask the second cluster
      lab: {<<: *second, do: member}
      register: events

    - name: List the second cluster's keys
      lab: {<<: *second, do: etcdctl, words: [get, --prefix, --keys-only, /]}
      register: stored

    - name: Look at kube-apiserver
      lab: {do: apiserver, host: master1}
      register: server

    - name: The clusters are apart, the results describe them, and the API server has the main one
      ansible.builtin.assert:
        that:
          - main.voters == groups['stores']
          - events.voters == groups['stores']
          - main.cluster_id != events.cluster_id
          - results.main.cluster_id == main.cluster_id
          - results.events.cluster_id == events.cluster_id
          - results.main.endpoints | sort == main.client_urls | sort
          - results.events.endpoints | sort == events.client_urls | sort
          - events.initial_cluster | reject('search', ':2382$') == []
          - stored.stdout.split() == ['/events/store1', '/events/store2']
          - server.ready
          - server.etcd_servers | sort == main.client_urls | sort
