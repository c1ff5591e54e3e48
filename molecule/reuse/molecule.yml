---
# Somebody else's playbook uses both roles for two clusters on the same hosts, under --tags.
ansible:
  env:
    LAB_ETCD: "3.5"
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory
        - --inventory=${LAB_INVENTORY}
        - --tags=datastore
scenario:
  test_sequence: [converge, verify]
