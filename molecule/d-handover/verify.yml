---
- name: Start Kubernetes from the exported files alone
  hosts: control1
  gather_facts: false
  vars:
    folder: "{{ inventory_dir | dirname }}/handover"
    fragment: "{{ lookup('file', folder ~ '/kubeadm.yaml') | from_yaml }}"
    external: "{{ fragment.etcd.external }}"
    tls: ["{{ external.caFile }}", "{{ external.certFile }}", "{{ external.keyFile }}"]
  tasks:
    - name: Make the folder for the certificates
      ansible.builtin.file:
        path: "{{ external.caFile | dirname }}"
        state: directory
        mode: "0755"
      become: true

    - name: Copy them to the paths in kubeadm.yaml
      ansible.builtin.copy:
        src: "{{ folder }}/{{ item.0 }}"
        dest: "{{ item.1 }}"
        mode: preserve
      loop: "{{ ['ca.crt', 'client.crt', 'client.key'] | zip(tls) }}"
      become: true
      register: copied

    - name: Have kubeadm write the static pod, and a kubelet run it
      lab: {do: apiserver_pod, host: control1, etcd: "{{ fragment.etcd }}"}

    - name: Create the namespace
      lab: {do: kubectl, host: control1, words: [create, namespace, tenants]}

    - name: Apply the Secrets
      lab:
        do: kubectl
        host: control1
        words: [apply, --validate=strict, --filename=-]
        input: "{{ lookup('file', folder ~ '/secrets.yaml') }}"

    - name: Find them by the label that Cluster API wants
      lab:
        do: kubectl
        host: control1
        words: [get, secrets, -n, tenants, --selector=cluster.x-k8s.io/cluster-name=shop, -ojson]
      register: served

    - name: Find them in etcd
      lab:
        do: etcdctl
        host: control1
        endpoint: https://{{ hostvars['etcd3'].ansible_host }}:2379
        tls: "{{ tls }}"
        words: [get, --prefix, --keys-only, /registry/secrets/tenants/]
      register: stored

    - name: Look at kube-apiserver
      lab: {do: apiserver, host: control1}
      register: server

    - name: It uses all three members, and holds both Secrets with the exported certificates
      ansible.builtin.assert:
        that:
          - server.etcd_servers | map('urlsplit', 'hostname') | sort == addresses | sort
          - copied.results[2].mode == '0600'
          - secrets | map(attribute='metadata.name') == ['shop-apiserver-etcd-client', 'shop-etcd']
          - secrets | map(attribute='type') == ['Opaque', 'Opaque']
          - secrets[0].data['tls.crt'] | b64decode | trim == lookup('file', folder ~ '/client.crt')
          - secrets[0].data['tls.key'] | b64decode | trim == lookup('file', folder ~ '/client.key')
          - secrets[1].data['tls.crt'] | b64decode | trim == lookup('file', folder ~ '/ca.crt')
          - stored.stdout.split() | map('basename') == ['shop-apiserver-etcd-client', 'shop-etcd']
          - management.controlPlane.etcd.endpoints == external.endpoints
          - management.controlPlane.etcd.clientKeyFile == folder ~ '/client.key'
          - workload.spec.capiConfig.controlPlane.etcd.endpoints == external.endpoints
      vars:
        addresses: "{{ groups['etcd'] | map('extract', hostvars, 'ansible_host') }}"
        secrets: "{{ (served.stdout | from_json)['items'] }}"
        management: "{{ lookup('file', folder ~ '/bootsman-management.yaml') | from_yaml }}"
        workload: "{{ lookup('file', folder ~ '/bootsman-workload.yaml') | from_yaml }}"
