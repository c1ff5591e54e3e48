---
- name: Check each member
  hosts: etcd
  gather_facts: false
  tasks:
    - name: Ask its etcd
      lab: {do: member, host: "{{ inventory_hostname }}"}
      register: member

    - name: Read what its next start would get, who installed it and where its data is
      ansible.builtin.shell: |
        set -eu
        . /etc/default/etcd
        dpkg --search /usr/bin/etcd >&2
        ls /var/lib/etcd/member/wal/*.wal >&2
        systemctl is-enabled etcd >&2
        printf '%s\n' "$ETCD_INITIAL_CLUSTER_STATE" "$ETCD_INITIAL_CLUSTER"
      become: true
      changed_when: false
      register: file

    - name: It is one of three voters, and runs with the wanted settings
      ansible.builtin.assert:
        that:
          - member.voters == groups['etcd']
          - member.learners == []
          - member.cluster_id == hostvars['etcd1'].member.cluster_id
          - ('http://' ~ ansible_host ~ ':2379') in member.client_urls
          - member.environment.ETCD_LISTEN_PEER_URLS == 'http://0.0.0.0:2380'
          - member.environment.ETCD_LISTEN_CLIENT_URLS == 'http://0.0.0.0:2379'
          - member.environment.ETCD_HEARTBEAT_INTERVAL == '1000'
          - member.environment.ETCD_ELECTION_TIMEOUT == '5000'
          - member.environment.ETCD_INITIAL_CLUSTER_TOKEN == 'our-own-token'
          - file.stdout_lines[0] == 'existing'
          - file.stdout_lines[1].split(',') | sort == member.initial_cluster | sort

- name: Find no error
  ansible.builtin.import_playbook: quorate.etcd.status
