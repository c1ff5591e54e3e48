---
# A new cluster with mutual TLS is handed to kubeadm.
ansible:
  env:
    LAB_ETCD: "3.5"
scenario:
  test_sequence: [converge, verify]
