---
The new CA's key:
  - >-
    The new CA's key goes to the hosts that had the old key, and in the end it has the old key's file name. The key is
    on every member only if the collection created the CA for a new cluster, or with C(etcd_tls=generate).
  - >-
    If you give your own CA in C(etcd_ca_cert) and C(etcd_ca_key), it must already be valid. The old key is then renamed
    to C(NAME.replaced-TIME). You cannot switch to yet another CA while a rotation is in progress.
