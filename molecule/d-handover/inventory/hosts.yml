---
etcd:
  hosts:
    etcd1:
    etcd2:
    etcd3:
  vars:
    etcd_export_dir: "{{ inventory_dir | dirname }}/handover"
    etcd_export_cluster: shop
    etcd_export_namespace: tenants
control_plane:
  hosts:
    control1:
