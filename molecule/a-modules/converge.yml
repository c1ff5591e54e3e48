---
- name: Install etcd and start the first member
  hosts: etcd
  gather_facts: false
  become: true
  tasks:
    - name: Install the package without starting it
      ansible.builtin.apt:
        name: etcd-server
        policy_rc_d: 101

    - name: Write the settings that do not depend on the other members
      quorate.etcd.etcd_config:
        settings:
          ETCD_NAME: "{{ inventory_hostname }}"
          ETCD_DATA_DIR: /var/lib/etcd
          ETCD_LISTEN_PEER_URLS: http://0.0.0.0:2380
          ETCD_LISTEN_CLIENT_URLS: http://0.0.0.0:2379
          ETCD_INITIAL_ADVERTISE_PEER_URLS: http://{{ ansible_host }}:2380
          ETCD_ADVERTISE_CLIENT_URLS: http://{{ ansible_host }}:2379
          ETCD_HEARTBEAT_INTERVAL: 1000
          ETCD_ELECTION_TIMEOUT: 5000
          ETCD_INITIAL_CLUSTER_TOKEN: our-own-token

    # With no member list in its file, etcd creates a cluster of one. The last play writes the list.
    - name: Start the first member
      ansible.builtin.systemd_service:
        name: etcd
        state: started
      when: inventory_hostname == groups['etcd'][0]

- name: Join the others, one at a time
  hosts: etcd[1:]
  gather_facts: false
  become: true
  serial: 1
  module_defaults: &defaults
    group/quorate.etcd.etcd:
      endpoints: ["http://{{ hostvars[groups['etcd'][0]].ansible_host }}:2379"]
    quorate.etcd.etcd_member:
      name: "{{ inventory_hostname }}"
      peer_urls: ["http://{{ ansible_host }}:2380"]
  tasks:
    - name: Register as a learner
      quorate.etcd.etcd_member:
        state: learner
      register: newcomer

    - name: Write the settings to join with
      quorate.etcd.etcd_config:
        settings: "{{ newcomer.settings }}"

    - name: Start etcd
      ansible.builtin.systemd_service:
        name: etcd
        state: started
        no_block: true

    - name: Become a voter
      quorate.etcd.etcd_member:
        state: voter

- name: Put the whole member list in every file
  hosts: etcd
  gather_facts: false
  become: true
  module_defaults: *defaults
  tasks:
    - name: Read the cluster
      quorate.etcd.etcd_info:
      register: cluster
      failed_when: cluster is failed or not cluster.healthy

    - name: Write the list, which needs no restart
      quorate.etcd.etcd_config:
        settings:
          ETCD_INITIAL_CLUSTER: "{{ names | zip(urls) | map('join', '=') }}"
          ETCD_INITIAL_CLUSTER_STATE: existing
      vars:
        names: "{{ cluster.members | map(attribute='name') }}"
        urls: "{{ cluster.members | map(attribute='peer_urls.0') }}"
      register: config
      failed_when: config is failed or config.restart_required
