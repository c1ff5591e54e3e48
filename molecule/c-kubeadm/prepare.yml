---
- name: Build three members by hand
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Form the cluster with kubeadm's certificates, and the CA's key on the first host alone
      lab: {do: cluster, hosts: "{{ groups['etcd'][:3] }}", shape: kubeadm}
      register: cluster

    - name: Give the joiners the programs and the unit, but no settings or certificates
      lab: {do: install, host: "{{ item }}", shape: kubeadm}
      loop: "{{ groups['etcd'][3:] }}"

    - name: Run kubeadm's static pod
      lab:
        do: apiserver_pod
        host: control1
        etcd:
          external:
            endpoints: "{{ cluster.endpoints }}"
            caFile: /etc/kubernetes/pki/etcd/ca.crt
            certFile: /etc/kubernetes/pki/apiserver-etcd-client.crt
            keyFile: /etc/kubernetes/pki/apiserver-etcd-client.key

    - name: Create an object
      lab:
        {do: kubectl, host: control1, words: [create, configmap, precious, -n, kube-system, --from-literal=is=kept]}

    - name: Note the members' state
      lab: {do: remember, host: "{{ item }}", file: /etc/etcd/etcd.conf}
      loop: "{{ groups['etcd'][:3] }}"

    - name: Start a client that writes until the end
      lab: {do: start_witness, hosts: "{{ groups['etcd'] }}"}
