---
- name: Note the variables that exist without the roles
  hosts: all
  gather_facts: false
  tags: [datastore]
  tasks:
    - name: List them
      ansible.builtin.set_fact:
        site_names: "{{ query('varnames', '.') }}"

- name: Run two clusters on the same hosts
  hosts: stores
  gather_facts: false
  tasks:
    - name: Do other work, which --tags must leave out
      ansible.builtin.fail:

    - name: Run the main cluster
      ansible.builtin.import_role:
        name: quorate.etcd.etcd
      vars:
        etcd_group: stores
        etcd_bootstrap_size: 2
        etcd_tls: disabled
      tags: [datastore]

    - name: Keep its result
      ansible.builtin.set_fact:
        site_main: "{{ etcd_result }}"
      tags: [datastore]

    - name: Run a second cluster, with TLS
      ansible.builtin.include_role:
        name: quorate.etcd.etcd
        apply:
          tags: [datastore]
      vars:
        etcd_group: stores
        etcd_bootstrap_size: 2
        etcd_service: etcd-events
        etcd_tls: generate
        etcd_client_port: 2381
        etcd_peer_port: 2382
      tags: [datastore]

    - name: Use the result in a task of our own
      ansible.builtin.command: >-
        etcdctl --endpoints={{ etcd_result.endpoints | join(',') }} --cacert={{ etcd_result.ca_file }}
        --cert={{ etcd_result.cert_file }} --key={{ etcd_result.key_file }}
        put /events/{{ inventory_hostname }} {{ etcd_result.cluster_id }}
      become: true
      changed_when: true
      tags: [datastore]

    - name: Keep both results for verify.yml
      ansible.builtin.copy:
        content: "{{ {'main': site_main, 'events': etcd_result} | to_json }}"
        dest: results.json
        mode: "0644"
      tags: [datastore]

    - name: The role leaves etcd_result and private names only
      ansible.builtin.import_tasks: tasks/leaks.yml
      tags: [datastore]

- name: Start an API server on one member of the main cluster
  hosts: masters
  gather_facts: false
  tags: [datastore]
  tasks:
    - name: Start it
      lab: {do: apiserver_unit, host: master1, endpoints: "{{ hostvars['store1'].site_main.endpoints[:1] }}"}

- name: Give it every member
  hosts: masters
  gather_facts: false
  roles:
    - role: quorate.etcd.kube_apiserver
      vars:
        etcd_group: stores
        kube_apiserver_group: masters
      tags: [datastore]
  tasks:
    - name: The role leaves etcd_result and private names only
      ansible.builtin.import_tasks: tasks/leaks.yml
      tags: [datastore]
