---
etcd:
  hosts:
    etcd1:
    etcd2:
      etcd_data_dir: /var/lib/etcd/
    etcd3:
  vars:
    etcd_install: package
    etcd_tls: disabled
    etcd_data_dir: /var/lib/etcd
    etcd_settings:
      ETCD_LISTEN_PEER_URLS: http://0.0.0.0:2380
      ETCD_LISTEN_CLIENT_URLS: http://0.0.0.0:2379
      ETCD_HEARTBEAT_INTERVAL: 1000
      ETCD_ELECTION_TIMEOUT: 5000
      ETCD_INITIAL_CLUSTER_TOKEN: our-own-token
