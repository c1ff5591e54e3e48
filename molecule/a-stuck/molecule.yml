---
# A join by hand has cost the first member its quorum. With restarted=true, somebody has also restarted it.
ansible:
  env:
    LAB_ETCD: "3.5"
scenario:
  test_sequence: [prepare, converge, verify]
