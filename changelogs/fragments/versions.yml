---
major_changes:
  - upgrade moves a packaged etcd to the archive when the distribution lacks the version, or ``etcd_archive`` is given.
minor_changes:
  - Every run warns with ``old-version`` when etcd is out of support, has a known data fault, or is too old for kubeadm.
  - A new cluster from the archive gets 3.5.33, and a minor in ``etcd_version`` means its newest known release.
  - A refused upgrade lists every step that is needed.
bugfixes:
  - upgrade asks the new etcd which flags it has, and runs ``etcdutl check v2store`` on every member before 3.6.
  - An upgrade that is undone also puts the old etcdctl and etcdutl back.
  - Hosts with systemd 219 or OpenSSL 1.0.2 can join, and ``ETCD_UNSUPPORTED_ARCH`` is kept.
