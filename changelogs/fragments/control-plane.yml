---
breaking_changes:
  - A backup in a repository now holds the API server's encryption configuration, its service account key and kubeadm's
    ``pki`` folder, so the repository's password also gives access to Kubernetes. Check who has that password. With an
    external etcd, run ``backup`` once with the API servers in the group ``kube_apiserver``, so that scheduled backups
    can carry the files forward.
minor_changes:
  - A plain snapshot and the drill say which of the control plane's files a backup lacks. A restore says where they are,
    and prints the command that gets them out. ``verified_backup`` has the new keys ``control_plane_files`` and ``lacks``.
  - status has the new warning ``kubeadm-config-differs``, for a ConfigMap from which ``kubeadm upgrade`` would change etcd.
bugfixes:
  - After a restore, the ConfigMap ``kubeadm-config`` describes the etcd that runs, with the members' present settings.
    It used to keep the snapshot's, which the next ``kubeadm upgrade`` applied.
