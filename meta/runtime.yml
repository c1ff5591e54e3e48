---
requires_ansible: ">=2.15.0"
action_groups:
  etcd:
    - etcd_auth
    - etcd_defrag
    - etcd_info
    - etcd_member
    - etcd_node_info
    - etcd_role
    - etcd_snapshot
    - etcd_user
