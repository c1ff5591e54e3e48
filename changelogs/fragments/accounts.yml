---
minor_changes:
  - The modules etcd_user, etcd_role and etcd_auth keep etcd's users, its roles and its authentication.
  - The playbook enable_tls moves a live cluster from HTTP to mutual TLS, in two runs.
  - The playbook access applies etcd_users, etcd_roles and etcd_auth_enabled, and keeps the API servers working.
  - With etcd_export_for=application, export writes a CA, a certificate, a key and the endpoints for any client.
bugfixes:
  - With authentication on, a new member that got its data as a snapshot was never promoted on etcd 3.5.28 and later.
