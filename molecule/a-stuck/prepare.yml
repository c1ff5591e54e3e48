---
- name: Get stuck by hand
  hosts: localhost
  gather_facts: false
  vars:
    timers: {ETCD_HEARTBEAT_INTERVAL: 1000, ETCD_ELECTION_TIMEOUT: 5000}
  tasks:
    - name: Start the first member alone
      lab: {do: cluster, hosts: [etcd1], shape: debian, settings: "{{ timers }}"}

    - name: Store a key
      lab: {do: etcdctl, host: etcd1, words: [put, /precious, kept]}

    - name: Configure the second host, with the state left at new
      lab:
        {do: lay_out, host: etcd2, shape: debian, members: [etcd1, etcd2], state: new, settings: "{{ timers }}"}

    - name: Install etcd on the third host where apt does not have that version
      lab: {do: install, host: etcd3, shape: debian}
      when: hostvars['etcd3'].lab_etcd == '3.3'

    - name: Add the second host as a voter, which ends the quorum
      lab: {do: member_add, host: etcd2, via: etcd1}

    - name: Start it in vain
      lab: {do: restart_until_logged, host: etcd2, text: cluster ID mismatch}

    - name: Restart the first member, which then answers no client
      lab: {do: restart_until_logged, host: etcd1, text: is starting a new election}
      when: hostvars['etcd1'].restarted | default(false) | bool

    - name: Note the first member's state
      lab: {do: remember, host: etcd1, file: /etc/default/etcd}

    - name: Ask what is wrong
      lab: {do: playbook, name: quorate.etcd.status}
      register: status

    - name: The status fails and names the cause
      ansible.builtin.assert:
        that:
          - status.exit_code == 2
          - errors == ['etcd2 unstarted-voter']
          - "'etcd no-quorum' in listed"
          - "'etcd2 state-new' in listed"
          - "'has NO QUORUM' in status.output"
          - "'was added and has never started' in status.output"
        fail_msg: "{{ status.output }}"
      vars:
        places: "{{ status.findings | map(attribute='host') }}"
        listed: "{{ places | zip(status.findings | map(attribute='code')) | map('join', ' ') }}"
        found: "{{ status.findings | selectattr('severity', '==', 'error') }}"
        errors: "{{ found | map(attribute='host') | zip(found | map(attribute='code')) | map('join', ' ') }}"
