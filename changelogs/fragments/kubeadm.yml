---
major_changes:
  - kubeadm's stacked etcd is now defragmented, restarted, given settings, removed, replaced and restored in place, and
    its certificates are renewed. Settings also go into the ConfigMap ``kubeadm-config``.
  - With ``etcd_leave_kubeadm``, cluster and remove move a stacked etcd to external hosts while it serves.
minor_changes:
  - The findings ``leaving-kubeadm`` and ``apiserver-stopped`` are new. ``shadowed-manifest`` also covers etcd's manifest.
bugfixes:
  - A stacked member's pod is stopped before its data is set aside.
  - A static pod is stopped and started also under a kubelet that has reached no API server since its own start.
  - A stacked member's data is found where the manifest mounts it from another folder of the host.
