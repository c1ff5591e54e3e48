---
# Three members with kubeadm's certificates grow to five while a client writes.
ansible:
  env:
    LAB_ETCD: "3.5"
scenario:
  test_sequence: [prepare, converge, verify]
