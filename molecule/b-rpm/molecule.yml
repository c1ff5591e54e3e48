---
# One member of etcd 3.3 in the RPM's layout, with two mistakes, grows to two.
ansible:
  env:
    LAB_ETCD: "3.3"
scenario:
  test_sequence: [prepare, converge, verify]
