---
etcd:
  hosts:
    master1:
    master2:
      etcd_name: etcd1
kube_apiserver:
  hosts:
    master1:
