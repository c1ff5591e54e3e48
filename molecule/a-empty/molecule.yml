---
# Three empty Debian hosts become a cluster on plain HTTP.
ansible:
  env:
    LAB_ETCD: "3.5"
scenario:
  test_sequence: [converge, idempotence, verify]
