---
Turning authentication on:
  - >-
    First the playbook creates C(root), and gives the role C(root) to the clients that it can see:
  - >-
    - C(etcd_auth_user), for the playbooks and scheduled backups. Snapshots and changes of the member list need the
    role.
  - >-
    - The common name of each API server's certificate. Current versions of etcd demand the role for compaction.
  - >-
    - C(kube-etcd-healthcheck-client), because kubeadm changes the member list with this certificate.
  - >-
    - The common name of a certificate that a member's settings name for etcdctl. That is the administrator's.
  - >-
    Then it turns authentication on, which needs no restart, and logs in as each of them. If one is shut out, the
    playbook turns authentication off again and fails. If the run is interrupted in between, run it again. Until then
    the cluster has the role C(quorate-etcd-unproved), which marks the unfinished test, and C(status) reports
    C(authentication-unfinished).
  - >-
    The playbook refuses any change that would lock out an API server or the playbooks themselves. An API server can log
    in only with a certificate that has a common name, so it needs TLS. After you add an API server whose certificate
    has a new common name, run C(access) again.
  - >-
    The module C(etcd_auth) cannot see your API servers. It warns if the cluster holds Kubernetes' keys and no user
    could be an API server's.
Passwords:
  - >-
    A password is changed only if it differs. While authentication is off, etcd takes no login, so the host compares the
    password with its hash in a temporary snapshot. If the database is over 256 MiB, or the host's libcrypt lacks
    bcrypt, each run sets the password and reports a change until authentication is on.
  - >-
    To change the password of C(etcd_auth_user) itself, list a second user with the role C(root). Log in as that user
    for the run that sets the new password. Then run C(access) once more with the new password, which gives it to the
    scheduled backups.
Resetting a lost password:
  - >-
    etcd takes a certificate with the common name C(root) for that user. The playbook makes one that lasts for minutes,
    and stores its key nowhere.
  - >-
    The first way is for a cluster that has C(ETCD_CLIENT_CERT_AUTH), if the CA's key is on a member or in
    C(etcd_ca_key). That CA signs the certificate, and nothing restarts.
  - >-
    The second way is for any other cluster, including plain HTTP. One member stops, runs for a moment with a loopback
    listener that trusts only a throwaway CA, and starts as usual. Its files do not change.
  - >-
    If the other members have no quorum without that one, the second way needs C(etcd_allow_downtime=true).
  - >-
    The second way needs a member under a systemd unit, outside a container, with no edit that waits for a restart.
  - >-
    The second way does not stop a member whose disk is full, or whose initial corruption check would find that the
    members' data differs. It then says how to turn that check off for the reset.
  - >-
    If the run is killed, run it again. Otherwise the listener ends after twice C(etcd_start_timeout), and systemd
    starts the usual member. Until then C(status) shows that member as not healthy.
