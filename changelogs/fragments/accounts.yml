---
minor_changes:
  - The modules etcd_user, etcd_role and etcd_auth keep etcd's users, its roles and its authentication.
