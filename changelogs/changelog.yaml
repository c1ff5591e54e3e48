---
ancestor: null
releases:
  1.0.0:
    changes:
      release_summary: The first release, with the roles ``etcd`` and ``kube_apiserver``, a playbook for each job, and
        the modules below.
    fragments:
      - 1.0.0.yml
    modules:
      - description: Keep a certificate for an etcd member or client valid
        name: etcd_certificate
        namespace: ''
      - description: Set and remove etcd's settings in place
        name: etcd_config
        namespace: ''
      - description: Give back the disk space that etcd no longer uses
        name: etcd_defrag
        namespace: ''
      - description: Report the members and the health of an etcd cluster
        name: etcd_info
        namespace: ''
      - description: Add, promote or remove a member of an etcd cluster
        name: etcd_member
        namespace: ''
      - description: Read how etcd is set up on one host
        name: etcd_node_info
        namespace: ''
      - description: Build a data directory from an etcd snapshot
        name: etcd_restore
        namespace: ''
      - description: Take a verified snapshot of an etcd cluster
        name: etcd_snapshot
        namespace: ''
      - description: Point a kube\-apiserver at an etcd cluster's endpoints
        name: kube_apiserver_etcd
        namespace: ''
    release_date: '2026-12-25'
