---
# Shared by every scenario. The lab boots the hosts of inventory/hosts.yml, with the etcd that LAB_ETCD names in the
# scenario's molecule.yml, and says in LAB_INVENTORY how to reach them. So there is no driver, create or destroy.
prerun: false
ansible:
  cfg:
    defaults:
      callback_result_format: yaml
  executor:
    backend: ansible-playbook
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory
        - --inventory=${LAB_INVENTORY}
