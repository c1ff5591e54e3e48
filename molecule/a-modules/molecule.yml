---
# The cluster of a-empty, built with the modules alone and held to the same checks.
ansible:
  env:
    LAB_ETCD: "3.5"
  playbooks:
    verify: ../a-empty/verify.yml
scenario:
  test_sequence: [converge, idempotence, verify]
