---
etcd:
  hosts:
    etcd1:
    etcd2:
    etcd3:
