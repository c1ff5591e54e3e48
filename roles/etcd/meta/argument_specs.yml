---
# Written by tools/argument_specs.py from role_variables.py and entry_points.py. Change those, and run `make docs`.
# Booleans, numbers, lists and dictionaries are `raw`, because Ansible's own types refuse what a survey gives, such as
# a blank. The roles convert and check them.
# The secrets lack `no_log`, with which ansible-core 2.15 refuses a Vault-encrypted value. Validation quotes only a
# value that fails, and a `raw` or a `str` with no choices cannot.
argument_specs:
  main: &cluster
    short_description: Create, adopt or grow the cluster
    description:
      - Creates a cluster where that is allowed, joins the hosts that are no members, applies settings
        and renews certificates. It never removes a member.
    options:
      etcd_group: &etcd_group
        description:
          - The inventory group of etcd's hosts. For the playbooks give it as an extra variable, because
            a play's C(hosts) sees no inventory variable.
          - For C(status), C(backup) and C(inspect) it may name the groups of several clusters, as a list
            or with commas.
        type: raw
        default: etcd
      etcd_bootstrap_size:
        description:
          - Permission to create a cluster where none exists. It must equal the number of hosts in the
            group, which also stops a sliced AWX job. It has no effect once there is a cluster.
        type: raw
        default: 0
      etcd_name: &etcd_name
        description:
          - This host's member name. By default, the live member's name, else the one in a prepared configuration,
            else that of a replaced member whose DNS names stay, else the inventory name. A live member
            is never renamed.
        type: str
      etcd_address: &etcd_address
        description:
          - The IPv4 address, IPv6 address or DNS name at which others reach this host. By default, the
            live member's, else the DNS name of the member that is replaced if it still leads to this
            host, else C(ansible_host) if the host owns that address, else that of its default route.
            The entry point C(readdress) moves a member to it.
        type: str
      etcd_client_port: &etcd_client_port
        description:
          - The port for clients. By default, what the host or the live members use, else 2379.
        type: raw
      etcd_peer_port: &etcd_peer_port
        description:
          - The port for peers. By default, what the host or the live members use, else 2380.
        type: raw
      etcd_service: &etcd_service
        description:
          - The systemd unit. By default, the one that runs etcd on the host, else C(etcd). Set it, the
            ports and O(etcd_data_dir) for a second cluster on the same hosts.
        type: str
      etcd_config_file: &etcd_config_file
        description:
          - The absolute path of the file that gets etcd's settings. By default, the one that the unit
            reads, else the one that the live members use, else C(/etc/default/SERVICE).
        type: str
      etcd_data_dir: &etcd_data_dir
        description:
          - The absolute path of the data directory. By default, what the host has, else what the live
            members use, else the platform's usual. A live member moves there only through C(etcd_replace_force).
        type: str
      etcd_settings: &etcd_settings
        description:
          - More C(ETCD_*) settings, as a dictionary, as its JSON or YAML text, or as one C(KEY=value)
            a line. A null value removes the key. Live members get a change one at a time, and it is undone
            on the first if that member then shuts clients out. A key that etcd does not know draws a
            warning, and is left out.
          - A joiner also gets every setting that the live members share. kubeadm's stacked members get
            the settings as flags, and so does its ConfigMap.
          - Keys that decide the membership, force a new cluster, or would change a live member's identity
            or data are refused.
        type: raw
      etcd_install: &etcd_install
        description:
          - How a joiner gets etcd if it has none, or not O(etcd_version). V(auto) takes the distribution's
            package if its version fits and O(etcd_archive) is not set, else an archive. V(none) installs
            nothing.
          - With V(auto) and V(archive), an etcd that would get the finding C(old-version) does not fit,
            and is replaced, unless the cluster runs such a version already. V(package) and V(none) accept
            it.
        type: str
        default: auto
        choices:
          - auto
          - package
          - archive
          - none
          - ''
      etcd_version: &etcd_version
        description:
          - The version to install, such as V(3.5) or V(3.5.33). By default, one of the live cluster's
            minor. Only the job C(upgrade) applies it to live members.
        type: str
      etcd_archive: &etcd_archive
        description:
          - An archive laid out as etcd's official release, to install in place of a package or the official
            download. Give an C(http) or C(https) URL that the hosts reach, or a file on the controller.
          - The job C(upgrade) moves a packaged etcd to it.
          - A name such as C(etcd-v3.5.33-linux-amd64.tar.gz) sets O(etcd_version), unless that is given.
        type: str
      etcd_archive_checksum: &etcd_archive_checksum
        description:
          - The archive's SHA-256 in hexadecimal, with or without C(sha256:). An C(http) URL needs it.
          - Without it, an C(https) URL is checked against the C(SHA256SUMS) beside it, which must not
            be redirected to C(http). A file on the controller needs none.
        type: str
      etcd_tls: &etcd_tls
        description:
          - V(auto) follows the live cluster, and is V(generate) for a new one. V(generate) issues certificates
            for mutual TLS. V(provided) checks the files that you put on the hosts, and issues none. V(disabled)
            is plain HTTP. Only the job C(enable_tls) turns TLS on in a live cluster.
        type: str
        default: auto
        choices:
          - auto
          - generate
          - provided
          - disabled
          - ''
      etcd_tls_dir: &etcd_tls_dir
        description:
          - The absolute path of the folder for a cluster's first certificates. By default, C(/etc/SERVICE/pki).
            Later joiners use the paths of the live members.
        type: str
      etcd_tls_names: &etcd_tls_names
        description:
          - A list of more DNS names and addresses that the server certificate must cover, such as a load
            balancer's. A name may be a wildcard, such as V(*.example.com).
        type: raw
      etcd_ca_cert: &etcd_ca_cert
        description:
          - The certificate of your own CA as PEM text, not a path. It needs O(etcd_ca_key). Without it,
            a new cluster gets a CA whose key every member keeps. For the job C(rotate_ca) it is the new
            CA.
          - An intermediate CA comes first, followed by any others between it and the CA that the members
            trust.
        type: str
      etcd_cert_days: &etcd_cert_days
        description:
          - Days for which a new certificate is valid, but never past its CA's end.
        type: raw
        default: 730
      etcd_cert_renew_days: &etcd_cert_renew_days
        description:
          - A certificate is due this many days before its end. It must be below O(etcd_cert_days).
        type: raw
        default: 60
      etcd_client_cert_file: &etcd_client_cert_file
        description:
          - The client certificate on the host with which it talks to etcd. It needs O(etcd_client_key_file).
            By default, the first that etcd accepts of the member's own and those beside the CA file.
        type: str
      etcd_client_key_file: &etcd_client_key_file
        description:
          - The file on the host with the private key of O(etcd_client_cert_file).
        type: str
      etcd_server_ca_file: &etcd_server_ca_file
        description:
          - The file on the host with the CA that verifies the members' server certificates. By default,
            whichever of the host's CA files does.
        type: str
      etcd_auth_user: &etcd_auth_user
        description:
          - A user with the C(root) role, for a cluster with etcd's own authentication on. It needs O(etcd_auth_password).
        type: str
      etcd_transport: &etcd_transport
        description:
          - How hosts talk to etcd. V(auto) takes the first that works of etcd's JSON C(gateway), the
            program C(etcdctl) and the Python library C(etcd3).
        type: str
        default: auto
        choices:
          - auto
          - gateway
          - etcdctl
          - etcd3
          - ''
      etcd_timeout: &etcd_timeout
        description:
          - Seconds for one request to etcd. By default, 2 for a health check and 5 for any other request.
            A login gets at least 60.
        type: raw
      etcd_verify_data: &etcd_verify_data
        description:
          - Whether to compare the members' data by hash, also before a join or a removal. Each voter
            reads its whole database for that.
        type: raw
        default: true
      etcd_reset_stale_data: &etcd_reset_stale_data
        description:
          - Permission to set aside data on a joiner that may be somebody's. Nothing is deleted.
        type: raw
        default: false
      etcd_allow_downtime: &etcd_allow_downtime
        description:
          - Permission for a step that must pause writes, such as restarting one of one or two members,
            or a join that costs quorum on etcd 3.3.
        type: raw
        default: false
      etcd_allow_v2_loss: &etcd_allow_v2_loss
        description:
          - Permission to go on although the cluster holds keys of the v2 API, which no snapshot includes.
        type: raw
        default: false
      etcd_leave_kubeadm: &etcd_leave_kubeadm
        description:
          - Permission to mix members under systemd with kubeadm's stacked ones, on the way to an external
            etcd. With it, the job C(remove) moves a stacked member's API server to the other members.
        type: raw
        default: false
      etcd_start_timeout: &etcd_start_timeout
        description:
          - Seconds that a member gets to start, or to show progress while it catches up.
        type: raw
        default: 60
      etcd_lock_wait: &etcd_lock_wait
        description:
          - Seconds to wait for another run's lock on the hosts. With V(0) a locked host stops the run.
        type: raw
        default: 300
      etcd_lock_ttl: &etcd_lock_ttl
        description:
          - Seconds, from 2 to 60, after which the lock of a run that has died frees itself.
        type: raw
        default: 45
      etcd_ignore_findings: &etcd_ignore_findings
        description:
          - A list of the codes of warnings that you have accepted, such as V(even-size). They stay in
            the result, marked as C(ignored), and do not fail C(status). An error is never ignored.
        type: raw
      etcd_fix_permissions:
        description:
          - Permission to fix the finding C(file-permissions). Other users of a host then lose their access
            to etcd's keys, data and snapshots. Nothing is restarted.
        type: raw
        default: false
      etcd_backup_dir: &etcd_backup_dir
        description:
          - The absolute path of the folder for snapshots, on the host that takes one. Where the cluster
            has a backup schedule, the schedule's folder is the default.
        type: str
        default: /var/backups/etcd
      etcd_backup_keep: &etcd_backup_keep
        description:
          - How many backups of this cluster's present history to keep in that folder and in the repository,
            counting the new one. Where the cluster has a backup schedule, the schedule's number is the
            default. A new schedule keeps 7. Otherwise no backup is deleted.
          - The snapshot that a job takes before a change deletes none.
        type: raw
      etcd_backup_schedule: &etcd_backup_schedule
        description:
          - A systemd calendar expression, such as V(daily) or V(*-*-* 00/6:00), for a timer on every
            member. One of them takes each backup. V(none) removes the schedule, and unset leaves it as
            it is.
          - The schedule keeps this run's backup variables, O(etcd_verify_data), O(etcd_allow_v2_loss)
            and its way to reach etcd.
        type: str
      etcd_backup_repository: &etcd_backup_repository
        description:
          - A restic repository for backups, such as V(s3:https://s3.example.com/etcd) or V(sftp:backup@store.example.com:/etcd).
            It needs O(etcd_backup_password), and is created if it is new.
          - A backup goes to the schedule's repository unless this is set. V(none) keeps it on the host.
        type: str
      etcd_backup_fetch: &etcd_backup_fetch
        description:
          - A folder on the controller that gets a verified copy of the snapshot. It is never pruned.
        type: str
      etcd_accept_history_reset:
        description:
          - The backup that the finding C(history-reset) names, or a list of several. It accepts that
            today's data has not grown out of that backup. No backup is deleted.
        type: raw
      kube_apiserver_group: &kube_apiserver_group
        description:
          - The inventory group of the API servers that use this cluster. It need not exist. For the playbooks
            give it as an extra variable. One beside a stacked member is found without it.
        type: str
        default: kube_apiserver
      kube_apiserver_config_file: &kube_apiserver_config_file
        description:
          - The absolute path of the manifest, unit or other file that holds an API server's etcd endpoints.
            By default it is discovered.
        type: str
      kube_apiserver_switch_cluster: &kube_apiserver_switch_cluster
        description:
          - Permission to point an API server at another etcd cluster than the one it uses now.
        type: raw
        default: false
      kube_apiserver_timeout: &kube_apiserver_timeout
        description:
          - Seconds that an API server gets to become ready after a change, before that is rolled back,
            or to answer.
        type: raw
        default: 180
      etcd_ca_key: &etcd_ca_key
        description:
          - The private key of O(etcd_ca_cert) as PEM text, with no passphrase. It stays on the controller.
        type: str
      etcd_auth_password: &etcd_auth_password
        description:
          - The password of O(etcd_auth_user). Encrypt it with Vault or mark it C(!unsafe) if it has braces,
            because Ansible quotes a value that fails as a template.
        type: str
      etcd_backup_password: &etcd_backup_password
        description:
          - The repository's password. No backup can be read without it, so keep it apart from the cluster.
            Encrypt it with Vault or mark it C(!unsafe) if it has braces.
        type: str
      etcd_backup_environment: &etcd_backup_environment
        description:
          - The variables that restic needs for the store, such as C(AWS_ACCESS_KEY_ID), as a dictionary
            or as one C(KEY=value) a line.
        type: raw
  cluster: *cluster
  status:
    short_description: Report health and drift
    description:
      - Changes nothing on the hosts, and fails when it finds an error. O(etcd_fail_on) makes warnings
        count too.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_tls: *etcd_tls
      etcd_tls_names: *etcd_tls_names
      etcd_ca_cert: *etcd_ca_cert
      etcd_cert_days: *etcd_cert_days
      etcd_cert_renew_days: *etcd_cert_renew_days
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_verify_data: *etcd_verify_data
      etcd_report_file: &etcd_report_file
        description:
          - A file on the controller that gets the report as JSON, or as a web page if its name ends in
            C(.html). Check mode does not write it.
        type: str
      etcd_fail_on:
        description:
          - The least severity of a finding that fails the run.
        type: str
        default: error
        choices:
          - error
          - warning
          - ''
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_backup_dir: *etcd_backup_dir
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      etcd_ca_key: *etcd_ca_key
      etcd_auth_password: *etcd_auth_password
  inspect:
    short_description: Say what fills the database, why the cluster is slow, and which backups exist
    description:
      - Reports all that C(status) does. It also watches the members' metrics for a few seconds, and reads
        one member's database file. It changes nothing, and it works under an alarm and while etcd is
        down.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_tls: *etcd_tls
      etcd_tls_names: *etcd_tls_names
      etcd_ca_cert: *etcd_ca_cert
      etcd_cert_days: *etcd_cert_days
      etcd_cert_renew_days: *etcd_cert_renew_days
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_verify_data: *etcd_verify_data
      etcd_report_file: *etcd_report_file
      etcd_inspect_bundle:
        description:
          - A file on the controller that gets a support bundle, with the report and each member's settings,
            metrics and log. It is a zip file if its name ends in C(.zip), and otherwise a C(.tar.gz).
            Check mode does not write it.
        type: str
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_backup_dir: *etcd_backup_dir
      etcd_backup_repository: *etcd_backup_repository
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      etcd_ca_key: *etcd_ca_key
      etcd_auth_password: *etcd_auth_password
      etcd_backup_password: *etcd_backup_password
      etcd_backup_environment: *etcd_backup_environment
  remove:
    short_description: Take members out
    description:
      - Takes the named members' endpoints from the API servers, removes the members, and sets their data
        aside.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_verify_data: *etcd_verify_data
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_leave_kubeadm: *etcd_leave_kubeadm
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_remove:
        description:
          - A list of the hosts, member names or hexadecimal member IDs to remove. The job needs it.
          - Quote IDs. YAML reads some, such as C(0123456701234567), as numbers, which then match nothing.
        type: raw
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      kube_apiserver_switch_cluster: *kube_apiserver_switch_cluster
      kube_apiserver_timeout: *kube_apiserver_timeout
      etcd_auth_password: *etcd_auth_password
  replace:
    short_description: Give hosts a fresh membership
    description:
      - Removes a broken member, sets its data aside and joins its host again. A healthy member is left
        alone, unless O(etcd_replace_force) is true.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_settings: *etcd_settings
      etcd_install: *etcd_install
      etcd_version: *etcd_version
      etcd_archive: *etcd_archive
      etcd_archive_checksum: *etcd_archive_checksum
      etcd_tls: *etcd_tls
      etcd_tls_dir: *etcd_tls_dir
      etcd_tls_names: *etcd_tls_names
      etcd_ca_cert: *etcd_ca_cert
      etcd_cert_days: *etcd_cert_days
      etcd_cert_renew_days: *etcd_cert_renew_days
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_verify_data: *etcd_verify_data
      etcd_reset_stale_data: *etcd_reset_stale_data
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_leave_kubeadm: *etcd_leave_kubeadm
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_replace:
        description:
          - A list of the hosts that are to join afresh. The job needs it, except to disarm the alarm
            C(CORRUPT).
        type: raw
      etcd_replace_force:
        description:
          - Whether to replace the named members although they are healthy, one at a time. That moves
            each to O(etcd_data_dir), if you set one. Unlike a plain replacement, it acts again at each
            launch.
        type: raw
        default: false
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      kube_apiserver_switch_cluster: *kube_apiserver_switch_cluster
      kube_apiserver_timeout: *kube_apiserver_timeout
      etcd_ca_key: *etcd_ca_key
      etcd_auth_password: *etcd_auth_password
  readdress:
    short_description: Give members new addresses
    description:
      - Moves each member to the address that its host now has, or that O(etcd_address) names. The cluster
        keeps its ID, its members' IDs and its data. Certificates, files and the API servers follow.
      - With quorum it takes one member at a time, and writes go on. Without quorum it needs the data
        of a majority.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_tls: *etcd_tls
      etcd_tls_names: *etcd_tls_names
      etcd_ca_cert: *etcd_ca_cert
      etcd_cert_days: *etcd_cert_days
      etcd_cert_renew_days: *etcd_cert_renew_days
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      kube_apiserver_switch_cluster: *kube_apiserver_switch_cluster
      kube_apiserver_timeout: *kube_apiserver_timeout
      etcd_ca_key: *etcd_ca_key
      etcd_auth_password: *etcd_auth_password
  restart:
    short_description: Restart the members one at a time
    description:
      - Each member is healthy again before the next one stops. O(etcd_restart) chooses the members.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_settings: *etcd_settings
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_restart:
        description:
          - A list of the hosts, member names or hexadecimal member IDs to restart. By default, all members.
          - Quote IDs. YAML reads some, such as C(0123456701234567), as numbers, which then match nothing.
        type: raw
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      etcd_auth_password: *etcd_auth_password
  maintain:
    short_description: Patch and reboot the members' hosts one at a time
    description:
      - For each member in turn, the leader last, it stops etcd, runs your tasks on that host, reboots
        it if asked, and waits until the member has caught up and serves clients. It needs every member
        healthy.
      - If one of your tasks fails, it brings that member back and stops.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_maintain_tasks:
        description:
          - A file of tasks on the controller. They run as root, on one host at a time. A relative path
            counts from the folder in which Ansible was started, or else from your playbook and its C(tasks)
            folder.
        type: str
      etcd_maintain_reboot:
        description:
          - Whether to reboot each host after those tasks.
        type: raw
        default: false
      etcd_maintain_reboot_timeout:
        description:
          - Seconds that a host gets to come back from its reboot.
        type: raw
        default: 1200
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      etcd_auth_password: *etcd_auth_password
  backup:
    short_description: Take a verified backup, and set the schedule
    description:
      - Takes a snapshot on one member's host, verifies it, stores it in the repository if there is one,
        and prunes older ones. Then it sets, repairs or removes the schedule.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_verify_data: *etcd_verify_data
      etcd_allow_v2_loss: *etcd_allow_v2_loss
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_backup_dir: *etcd_backup_dir
      etcd_backup_keep: *etcd_backup_keep
      etcd_backup_schedule: *etcd_backup_schedule
      etcd_backup_repository: *etcd_backup_repository
      etcd_backup_fetch: *etcd_backup_fetch
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      etcd_auth_password: *etcd_auth_password
      etcd_backup_password: *etcd_backup_password
      etcd_backup_environment: *etcd_backup_environment
  verify_backup:
    short_description: Prove that a backup restores
    description:
      - Restores a backup into a scratch folder, starts etcd on it on loopback, and compares what that
        serves with what the backup says of itself. It touches no member, and the hosts need hold no cluster.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_install: *etcd_install
      etcd_version: *etcd_version
      etcd_archive: *etcd_archive
      etcd_archive_checksum: *etcd_archive_checksum
      etcd_tls_dir: *etcd_tls_dir
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_reset_stale_data: *etcd_reset_stale_data
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_backup_dir: *etcd_backup_dir
      etcd_backup_repository: *etcd_backup_repository
      etcd_restore_from: &etcd_restore_from
        description:
          - A snapshot file on the controller, or a copy of a member's C(member/snap/db). Either may be
            in a C(.gz), C(.zip) or C(.tar) file that unpacks to at most 16 GiB.
        type: str
      etcd_restore_backup: &etcd_restore_backup
        description:
          - V(latest), a backup's name, or a cluster's ID for that cluster's latest. It is taken from
            O(etcd_backup_repository) if that is given, else from the hosts' folders.
        type: str
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      etcd_auth_password: *etcd_auth_password
      etcd_backup_password: *etcd_backup_password
      etcd_backup_environment: *etcd_backup_environment
  restore:
    short_description: Rebuild the cluster from a backup, a snapshot file or a survivor
    description:
      - Stops the API servers, sets the old data aside, starts a new cluster on one host and joins the
        others. Launching a finished restore again changes nothing.
      - It needs one of O(etcd_restore_backup), O(etcd_restore_from) and O(etcd_restore_survivor). With
        none, it lists the backups that it can see.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_settings: *etcd_settings
      etcd_install: *etcd_install
      etcd_version: *etcd_version
      etcd_archive: *etcd_archive
      etcd_archive_checksum: *etcd_archive_checksum
      etcd_tls: *etcd_tls
      etcd_tls_dir: *etcd_tls_dir
      etcd_tls_names: *etcd_tls_names
      etcd_ca_cert: *etcd_ca_cert
      etcd_cert_days: *etcd_cert_days
      etcd_cert_renew_days: *etcd_cert_renew_days
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_verify_data: *etcd_verify_data
      etcd_abandon: &etcd_abandon
        description:
          - Cancel the unfinished restore, CA rotation, move to TLS or downgrade. The job refuses if it
            is too late for that.
        type: raw
        default: false
      etcd_reset_stale_data: *etcd_reset_stale_data
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_allow_v2_loss: *etcd_allow_v2_loss
      etcd_leave_kubeadm: *etcd_leave_kubeadm
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_backup_dir: *etcd_backup_dir
      etcd_backup_keep: *etcd_backup_keep
      etcd_backup_schedule: *etcd_backup_schedule
      etcd_backup_repository: *etcd_backup_repository
      etcd_restore_from: *etcd_restore_from
      etcd_restore_backup: *etcd_restore_backup
      etcd_restore_revision:
        description:
          - The revision to which the backup or snapshot is rolled forward through the members' logs,
            or V(latest) for their last write. With it, V(latest) in O(etcd_restore_backup) means the
            newest backup that is not past it.
        type: str
      etcd_restore_survivor:
        description:
          - The host or member whose data to rebuild from when quorum is lost, or V(auto) for the one
            that loses least. Where no survivor is sound, the damaged files are salvaged. That, or a survivor
            that is behind another, needs O(etcd_restore_allow_loss).
        type: str
      etcd_restore_confirm:
        description:
          - The ID of the cluster that is replaced, a list if the hosts hold several, or V(empty) if they
            hold none. Without it the job stops and prints the value.
          - Quote IDs. YAML reads some, such as C(0123456701234567), as numbers, which then match nothing.
        type: raw
      etcd_restore_allow_loss:
        description:
          - Permission to lose writes. It is needed to salvage damaged files, to restore a copy of a member's
            database or from a survivor that is behind another, and to cancel a restore whose new cluster
            has started.
        type: raw
        default: false
      etcd_restore_allow_no_auth:
        description:
          - Permission to restore a snapshot that has authentication off over a cluster that has it on.
        type: raw
        default: false
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      kube_apiserver_switch_cluster: *kube_apiserver_switch_cluster
      kube_apiserver_timeout: *kube_apiserver_timeout
      etcd_ca_key: *etcd_ca_key
      etcd_auth_password: *etcd_auth_password
      etcd_backup_password: *etcd_backup_password
      etcd_backup_environment: *etcd_backup_environment
  undelete:
    short_description: Put deleted keys back into the live cluster
    description:
      - Finds the keys under O(etcd_undelete_prefix), or the objects of O(etcd_undelete_namespace), as
        they were before their deletion. It writes only keys that are absent, and stops nothing.
      - Without O(etcd_undelete_confirm) it changes no key, and lists what would come back.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_backup_dir: *etcd_backup_dir
      etcd_backup_repository: *etcd_backup_repository
      etcd_undelete_prefix:
        description:
          - The prefix of the keys to put back, or a list of several. A comma or a blank separates two
            prefixes.
        type: raw
      etcd_undelete_namespace:
        description:
          - The Kubernetes namespace whose objects are put back. It needs a running API server in the
            inventory.
        type: str
      etcd_undelete_confirm:
        description:
          - The deletion to undo. Without it the job changes no key, lists the deletions, and prints a
            value for each.
        type: str
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      kube_apiserver_timeout: *kube_apiserver_timeout
      etcd_auth_password: *etcd_auth_password
      etcd_backup_password: *etcd_backup_password
      etcd_backup_environment: *etcd_backup_environment
  upgrade:
    short_description: Upgrade etcd one member at a time
    description:
      - Fetches the version in O(etcd_version), or in the file name of O(etcd_archive), onto every host.
        Then it takes a snapshot and upgrades each member in the way it was installed, by package or by
        archive. With O(etcd_allow_downgrade), it also goes to an older release.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_version: *etcd_version
      etcd_archive: *etcd_archive
      etcd_archive_checksum: *etcd_archive_checksum
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_abandon: *etcd_abandon
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_allow_downgrade:
        description:
          - 'Permission to go to an older release: an earlier patch or, from etcd 3.6 on, the minor before.'
        type: raw
        default: false
      etcd_allow_v2_loss: *etcd_allow_v2_loss
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_backup_dir: *etcd_backup_dir
      etcd_backup_keep: *etcd_backup_keep
      etcd_backup_fetch: *etcd_backup_fetch
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      etcd_auth_password: *etcd_auth_password
  defrag:
    short_description: Defragment the members one at a time
    description:
      - Defragments each member whose wasted space reaches both limits. With the alarm C(NOSPACE) it takes
        them all.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_defrag_compact:
        description:
          - Whether to compact first, which discards the history of every key.
        type: raw
        default: false
      etcd_defrag_min_percent:
        description:
          - The least share of a database, in percent, that must be waste.
        type: raw
        default: 30
      etcd_defrag_min_mib:
        description:
          - The least waste in MiB.
        type: raw
        default: 16
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      etcd_auth_password: *etcd_auth_password
  rotate_ca:
    short_description: Move the cluster to a new CA
    description:
      - Makes the members trust a new CA and gives them certificates from it. The old CA stays trusted
        until a run with O(etcd_rotate_ca_finish).
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_settings: *etcd_settings
      etcd_tls: *etcd_tls
      etcd_tls_names: *etcd_tls_names
      etcd_ca_cert: *etcd_ca_cert
      etcd_cert_days: *etcd_cert_days
      etcd_cert_renew_days: *etcd_cert_renew_days
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_abandon: *etcd_abandon
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_rotate_ca_finish:
        description:
          - Permission to stop trusting the old CA. Give it once every client has a certificate from the
            new.
        type: raw
        default: false
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      kube_apiserver_switch_cluster: *kube_apiserver_switch_cluster
      kube_apiserver_timeout: *kube_apiserver_timeout
      etcd_ca_key: *etcd_ca_key
      etcd_auth_password: *etcd_auth_password
  enable_tls:
    short_description: Move a live cluster from HTTP to mutual TLS
    description:
      - Gives the members certificates, moves the peers and the API servers to TLS, and serves clients
        over both schemes. HTTP stays on until a run with O(etcd_enable_tls_finish).
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_tls: *etcd_tls
      etcd_tls_dir: *etcd_tls_dir
      etcd_tls_names: *etcd_tls_names
      etcd_ca_cert: *etcd_ca_cert
      etcd_cert_days: *etcd_cert_days
      etcd_cert_renew_days: *etcd_cert_renew_days
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_abandon: *etcd_abandon
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_backup_dir: *etcd_backup_dir
      etcd_backup_keep: *etcd_backup_keep
      etcd_backup_fetch: *etcd_backup_fetch
      etcd_enable_tls_finish:
        description:
          - Permission to turn HTTP off. Give it once every client uses https.
        type: raw
        default: false
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      kube_apiserver_switch_cluster: *kube_apiserver_switch_cluster
      kube_apiserver_timeout: *kube_apiserver_timeout
      etcd_ca_key: *etcd_ca_key
      etcd_auth_password: *etcd_auth_password
  access:
    short_description: Apply users, roles and authentication
    description:
      - Creates, changes or removes the named users and roles, and leaves all others alone.
      - Before it turns authentication on, it gives the role C(root) to O(etcd_auth_user) and to the certificates
        of the API servers, of kubeadm and of etcdctl. It turns it off again if one of them is then shut
        out.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_ca_cert: *etcd_ca_cert
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_auth_reset_password:
        description:
          - Permission to give O(etcd_auth_user) the password in O(etcd_auth_password) although the old
            one is lost. Unless the key of the members' CA is at hand, that restarts one member.
          - Give it for one run only. In an inventory it would turn a mistyped password into the real
            one.
        type: raw
        default: false
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_allow_downtime: *etcd_allow_downtime
      etcd_start_timeout: *etcd_start_timeout
      etcd_lock_wait: *etcd_lock_wait
      etcd_lock_ttl: *etcd_lock_ttl
      etcd_ignore_findings: *etcd_ignore_findings
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      etcd_ca_key: *etcd_ca_key
      etcd_auth_password: *etcd_auth_password
      etcd_users:
        description:
          - A list of users, each with C(name) and optionally C(password), C(roles), C(update_password)
            (V(always) or V(on_create)) and C(state) (V(present) or V(absent)).
          - A user with no password is for a certificate with that common name. C(roles) is the whole
            list. Without it, the user keeps the roles that it has.
        type: raw
      etcd_roles:
        description:
          - A list of roles, each with C(name) and optionally C(permissions) and C(state) (V(present)
            or V(absent)).
          - Each permission has C(access) (V(read), V(write) or V(readwrite)), and C(prefix), or C(key),
            or C(key) and C(range_end). C(permissions) is the whole list. Without it, the role keeps those
            that it has.
        type: raw
      etcd_auth_enabled:
        description:
          - Whether etcd's authentication is on. Unset leaves it as it is. Turning it on needs O(etcd_auth_user),
            which is created with the password O(etcd_auth_password).
        type: raw
  export:
    short_description: Export what a new Kubernetes cluster or another client needs
    description:
      - Writes a client certificate, the endpoints and Secrets on the controller, after proving the certificate
        against every endpoint.
    options:
      etcd_group: *etcd_group
      etcd_name: *etcd_name
      etcd_address: *etcd_address
      etcd_client_port: *etcd_client_port
      etcd_peer_port: *etcd_peer_port
      etcd_service: *etcd_service
      etcd_config_file: *etcd_config_file
      etcd_data_dir: *etcd_data_dir
      etcd_tls: *etcd_tls
      etcd_tls_names: *etcd_tls_names
      etcd_ca_cert: *etcd_ca_cert
      etcd_cert_days: *etcd_cert_days
      etcd_cert_renew_days: *etcd_cert_renew_days
      etcd_client_cert_file: *etcd_client_cert_file
      etcd_client_key_file: *etcd_client_key_file
      etcd_server_ca_file: *etcd_server_ca_file
      etcd_auth_user: *etcd_auth_user
      etcd_transport: *etcd_transport
      etcd_timeout: *etcd_timeout
      etcd_ignore_findings: *etcd_ignore_findings
      etcd_export_dir:
        description:
          - The folder on the controller. The job needs it.
        type: str
      etcd_export_for:
        description:
          - V(kubernetes) also writes files for kubeadm and for Cluster API, and checks that no other
            Kubernetes cluster uses this etcd. V(application) writes the CA, a certificate, its key and
            the endpoints alone.
        type: str
        default: kubernetes
        choices:
          - kubernetes
          - application
          - ''
      etcd_export_common_name:
        description:
          - The certificate's common name (CN), which etcd's authentication takes for the user. For V(kubernetes)
            it is C(kube-apiserver-etcd-client) by default.
          - For V(application) there is none by default. With authentication on, etcd's JSON gateway refuses
            every certificate that has one, and Patroni uses that gateway.
        type: str
      etcd_export_cluster:
        description:
          - The Kubernetes cluster's name, which goes into the certificate and the Secrets' names.
        type: str
        default: kubernetes
      etcd_export_namespace:
        description:
          - The Secrets' namespace.
        type: str
        default: default
      etcd_export_allow_used:
        description:
          - Permission to export although etcd holds a Kubernetes cluster's keys under C(/registry/).
        type: raw
        default: false
      kube_apiserver_group: *kube_apiserver_group
      kube_apiserver_config_file: *kube_apiserver_config_file
      etcd_ca_key: *etcd_ca_key
      etcd_auth_password: *etcd_auth_password
