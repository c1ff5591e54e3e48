---
# Written by tools/released_interface.py from d7910d26ef0f3b9741b83c0f797a104f822e2d32. Do not edit it.
# yamllint disable rule:line-length
action_group etcd etcd_auth: {}
action_group etcd etcd_defrag: {}
action_group etcd etcd_info: {}
action_group etcd etcd_member: {}
action_group etcd etcd_node_info: {}
action_group etcd etcd_role: {}
action_group etcd etcd_snapshot: {}
action_group etcd etcd_user: {}
etcd_result backup_schedule: {}
etcd_result backup_schedule calendar: {}
etcd_result backup_schedule folder: {}
etcd_result backup_schedule keep: {}
etcd_result backup_schedule repository: {}
etcd_result ca_file: {}
etcd_result cert_file: {}
etcd_result cluster_id: {}
etcd_result data_agrees: {}
etcd_result endpoints: {}
etcd_result export: {}
etcd_result export files: {}
etcd_result export path: {}
etcd_result findings: {}
etcd_result findings cause: {}
etcd_result findings code: {}
etcd_result findings fix: {}
etcd_result findings host: {}
etcd_result findings remedy: {}
etcd_result findings severity: {}
etcd_result has_quorum: {}
etcd_result key_file: {}
etcd_result members: {}
etcd_result members certificate_expires: {}
etcd_result members client_urls: {}
etcd_result members db_size: {}
etcd_result members health: {}
etcd_result members host: {}
etcd_result members id: {}
etcd_result members name: {}
etcd_result members peer_urls: {}
etcd_result members raft_lag: {}
etcd_result members role: {}
etcd_result members version: {}
etcd_result newest_backup: {}
etcd_result newest_backup age: {}
etcd_result newest_backup host: {}
etcd_result newest_backup name: {}
etcd_result newest_backup path: {}
etcd_result newest_backup repository: {}
etcd_result newest_backup revision: {}
etcd_result newest_backup size: {}
etcd_result newest_backup taken: {}
etcd_result quorum: {}
etcd_result snapshot: {}
etcd_result snapshot cluster_id: {}
etcd_result snapshot fetched: {}
etcd_result snapshot host: {}
etcd_result snapshot path: {}
etcd_result snapshot repository: {}
etcd_result snapshot revision: {}
etcd_result snapshot sha256: {}
etcd_result snapshot size: {}
etcd_result snapshot with_quorum: {}
etcd_result spare_failures: {}
etcd_result verified_backup: {}
etcd_result verified_backup age: {}
etcd_result verified_backup cluster_id: {}
etcd_result verified_backup etcd_version: {}
etcd_result verified_backup has_ca: {}
etcd_result verified_backup has_ca_key: {}
etcd_result verified_backup host: {}
etcd_result verified_backup keys: {}
etcd_result verified_backup name: {}
etcd_result verified_backup repository: {}
etcd_result verified_backup revision: {}
etcd_result verified_backup seconds: {}
etcd_result verified_backup size: {}
module etcd_auth: {}
module etcd_auth option ca_cert: {"type": "path"}
module etcd_auth option client_cert: {"type": "path"}
module etcd_auth option client_key: {"type": "path"}
module etcd_auth option cluster_id: {"type": "str"}
module etcd_auth option enabled: {"type": "bool", "required": true}
module etcd_auth option endpoints: {"type": "list", "elements": "str", "default": ["http://127.0.0.1:2379"]}
module etcd_auth option password: {"type": "str"}
module etcd_auth option timeout: {"type": "float", "default": 5}
module etcd_auth option transport: {"type": "str", "choices": ["auto", "etcd3", "etcdctl", "gateway"], "default": "auto"}
module etcd_auth option user: {"type": "str"}
module etcd_auth return enabled: {"type": "bool"}
module etcd_certificate: {}
module etcd_certificate option common_name: {"type": "str", "default": ""}
module etcd_certificate option days: {"type": "int", "default": 730}
module etcd_certificate option key_path: {"type": "path", "required": true}
module etcd_certificate option names: {"type": "list", "elements": "str", "default": []}
module etcd_certificate option owner: {"type": "str"}
module etcd_certificate option path: {"type": "path", "required": true}
module etcd_certificate option renew_days: {"type": "int", "default": 60}
module etcd_certificate option signer_cert: {"type": "str", "required": true}
module etcd_certificate option signer_key: {"type": "str", "required": true}
module etcd_certificate option usages: {"type": "list", "elements": "str", "choices": ["serverAuth", "clientAuth"], "default": ["serverAuth", "clientAuth"]}
module etcd_certificate return certificate: {"type": "str"}
module etcd_certificate return expires: {"type": "str"}
module etcd_certificate return reasons: {"type": "list", "elements": "str"}
module etcd_config: {}
module etcd_config option attributes: {"type": "str", "aliases": ["attr"]}
module etcd_config option backup: {"type": "bool", "default": false}
module etcd_config option create: {"type": "bool", "default": false}
module etcd_config option group: {"type": "str"}
module etcd_config option mode: {"type": "raw"}
module etcd_config option owner: {"type": "str"}
module etcd_config option path: {"type": "path", "aliases": ["dest"]}
module etcd_config option selevel: {"type": "str"}
module etcd_config option serole: {"type": "str"}
module etcd_config option service: {"type": "str"}
module etcd_config option settings: {"type": "dict", "required": true}
module etcd_config option setype: {"type": "str"}
module etcd_config option seuser: {"type": "str"}
module etcd_config option unsafe_writes: {"type": "bool", "default": false}
module etcd_config return backup_file: {"type": "str"}
module etcd_config return backup_files: {"type": "list", "elements": "str"}
module etcd_config return changed_keys: {"type": "list", "elements": "str"}
module etcd_config return path: {"type": "str"}
module etcd_config return restart_required: {"type": "bool"}
module etcd_defrag: {}
module etcd_defrag option allow_downtime: {"type": "bool", "default": false}
module etcd_defrag option ca_cert: {"type": "path"}
module etcd_defrag option client_cert: {"type": "path"}
module etcd_defrag option client_key: {"type": "path"}
module etcd_defrag option cluster_id: {"type": "str"}
module etcd_defrag option compact: {"type": "bool", "default": false}
module etcd_defrag option endpoints: {"type": "list", "elements": "str", "default": ["http://127.0.0.1:2379"]}
module etcd_defrag option id: {"type": "str"}
module etcd_defrag option min_bytes: {"type": "bytes", "default": "10M"}
module etcd_defrag option min_percent: {"type": "float", "default": 20}
module etcd_defrag option name: {"type": "str"}
module etcd_defrag option password: {"type": "str"}
module etcd_defrag option timeout: {"type": "float", "default": 5}
module etcd_defrag option transport: {"type": "str", "choices": ["auto", "etcd3", "etcdctl", "gateway"], "default": "auto"}
module etcd_defrag option user: {"type": "str"}
module etcd_defrag return cluster_id: {"type": "str"}
module etcd_defrag return defragmented: {"type": "list", "elements": "str"}
module etcd_info: {}
module etcd_info option ca_cert: {"type": "path"}
module etcd_info option client_cert: {"type": "path"}
module etcd_info option client_key: {"type": "path"}
module etcd_info option endpoints: {"type": "list", "elements": "str", "default": ["http://127.0.0.1:2379"]}
module etcd_info option password: {"type": "str"}
module etcd_info option peer_urls: {"type": "list", "elements": "str", "default": []}
module etcd_info option timeout: {"type": "float", "default": 5}
module etcd_info option transport: {"type": "str", "choices": ["auto", "etcd3", "etcdctl", "gateway"], "default": "auto"}
module etcd_info option user: {"type": "str"}
module etcd_info return alarms: {"type": "list", "elements": "dict"}
module etcd_info return alarms kind: {"type": "str"}
module etcd_info return alarms member_id: {"type": "str"}
module etcd_info return cluster_id: {"type": "str"}
module etcd_info return endpoints: {"type": "list", "elements": "str"}
module etcd_info return has_quorum: {"type": "bool"}
module etcd_info return healthy: {"type": "bool"}
module etcd_info return leader: {"type": "dict"}
module etcd_info return members: {"type": "list", "elements": "dict"}
module etcd_info return members client_urls: {"type": "list", "elements": "str"}
module etcd_info return members db_size: {"type": "int"}
module etcd_info return members db_size_in_use: {"type": "int"}
module etcd_info return members endpoint: {"type": "str"}
module etcd_info return members error: {"type": "str"}
module etcd_info return members healthy: {"type": "bool"}
module etcd_info return members id: {"type": "str"}
module etcd_info return members is_leader: {"type": "bool"}
module etcd_info return members is_learner: {"type": "bool"}
module etcd_info return members name: {"type": "str"}
module etcd_info return members peer_urls: {"type": "list", "elements": "str"}
module etcd_info return members raft_applied_index: {"type": "int"}
module etcd_info return members raft_index: {"type": "int"}
module etcd_info return members raft_term: {"type": "int"}
module etcd_info return members reachable: {"type": "bool"}
module etcd_info return members revision: {"type": "int"}
module etcd_info return members started: {"type": "bool"}
module etcd_info return members unknown: {"type": "bool"}
module etcd_info return members version: {"type": "str"}
module etcd_info return quorum: {"type": "str"}
module etcd_info return spare_failures: {"type": "int"}
module etcd_member: {}
module etcd_member option allow_downtime: {"type": "bool", "default": false}
module etcd_member option ca_cert: {"type": "path"}
module etcd_member option client_cert: {"type": "path"}
module etcd_member option client_key: {"type": "path"}
module etcd_member option cluster_id: {"type": "str"}
module etcd_member option endpoints: {"type": "list", "elements": "str", "default": ["http://127.0.0.1:2379"]}
module etcd_member option id: {"type": "str"}
module etcd_member option name: {"type": "str"}
module etcd_member option password: {"type": "str"}
module etcd_member option peer_urls: {"type": "list", "elements": "str"}
module etcd_member option state: {"type": "str", "choices": ["absent", "learner", "present", "voter"], "default": "present"}
module etcd_member option timeout: {"type": "float", "default": 5}
module etcd_member option transport: {"type": "str", "choices": ["auto", "etcd3", "etcdctl", "gateway"], "default": "auto"}
module etcd_member option user: {"type": "str"}
module etcd_member option wait: {"type": "float", "default": 60}
module etcd_member return cluster_id: {"type": "str"}
module etcd_member return member: {"type": "dict"}
module etcd_member return members: {"type": "list", "elements": "dict"}
module etcd_member return settings: {"type": "dict"}
module etcd_node_info: {}
module etcd_node_info option ca_cert: {"type": "path"}
module etcd_node_info option client_cert: {"type": "path"}
module etcd_node_info option client_key: {"type": "path"}
module etcd_node_info option config_file: {"type": "path"}
module etcd_node_info option data_dir: {"type": "path"}
module etcd_node_info option details: {"type": "list", "elements": "str", "choices": ["accounts", "certificates", "commit", "disk", "journal", "peers", "settings", "v2"], "default": []}
module etcd_node_info option endpoints: {"type": "list", "elements": "str", "default": []}
module etcd_node_info option password: {"type": "str"}
module etcd_node_info option service: {"type": "str"}
module etcd_node_info option timeout: {"type": "float", "default": 5}
module etcd_node_info option transport: {"type": "str", "choices": ["auto", "etcd3", "etcdctl", "gateway"], "default": "auto"}
module etcd_node_info option user: {"type": "str"}
module etcd_node_info return access: {"type": "dict"}
module etcd_node_info return accounts: {"type": "dict"}
module etcd_node_info return backups: {"type": "dict"}
module etcd_node_info return certificates: {"type": "dict"}
module etcd_node_info return cluster: {"type": "dict"}
module etcd_node_info return cluster_error: {"type": "str"}
module etcd_node_info return data: {"type": "dict"}
module etcd_node_info return disk_times: {"type": "dict"}
module etcd_node_info return failure: {"type": "str"}
module etcd_node_info return last_error: {"type": "str"}
module etcd_node_info return lock: {"type": "dict"}
module etcd_node_info return network: {"type": "dict"}
module etcd_node_info return record: {"type": "dict"}
module etcd_node_info return setup: {"type": "dict"}
module etcd_node_info return software: {"type": "dict"}
module etcd_node_info return suspended: {"type": "bool"}
module etcd_node_info return trial: {"type": "dict"}
module etcd_node_info return unknown_settings: {"type": "dict"}
module etcd_node_info return unreachable_clients: {"type": "list", "elements": "str"}
module etcd_node_info return unreachable_peers: {"type": "list", "elements": "str"}
module etcd_node_info return v2_keys: {"type": "int"}
module etcd_restore: {}
module etcd_restore option data_dir: {"type": "path", "required": true}
module etcd_restore option name: {"type": "str", "required": true}
module etcd_restore option owner: {"type": "str"}
module etcd_restore option peer_urls: {"type": "list", "elements": "str", "required": true}
module etcd_restore option snapshot: {"type": "path", "required": true}
module etcd_restore option token: {"type": "str"}
module etcd_restore return cluster_id: {"type": "str"}
module etcd_restore return member_id: {"type": "str"}
module etcd_restore return revision_bumped: {"type": "bool"}
module etcd_restore return sha256: {"type": "str"}
module etcd_role: {}
module etcd_role option ca_cert: {"type": "path"}
module etcd_role option client_cert: {"type": "path"}
module etcd_role option client_key: {"type": "path"}
module etcd_role option cluster_id: {"type": "str"}
module etcd_role option endpoints: {"type": "list", "elements": "str", "default": ["http://127.0.0.1:2379"]}
module etcd_role option name: {"type": "str", "required": true}
module etcd_role option password: {"type": "str"}
module etcd_role option permissions: {"type": "list", "elements": "dict"}
module etcd_role option permissions access: {"type": "str", "required": true, "choices": ["read", "write", "readwrite"]}
module etcd_role option permissions key: {"type": "str"}
module etcd_role option permissions prefix: {"type": "str"}
module etcd_role option permissions range_end: {"type": "str"}
module etcd_role option state: {"type": "str", "choices": ["present", "absent"], "default": "present"}
module etcd_role option timeout: {"type": "float", "default": 5}
module etcd_role option transport: {"type": "str", "choices": ["auto", "etcd3", "etcdctl", "gateway"], "default": "auto"}
module etcd_role option user: {"type": "str"}
module etcd_role return role: {"type": "dict"}
module etcd_snapshot: {}
module etcd_snapshot option allow_v2_loss: {"type": "bool", "default": false}
module etcd_snapshot option ca_cert: {"type": "path"}
module etcd_snapshot option client_cert: {"type": "path"}
module etcd_snapshot option client_key: {"type": "path"}
module etcd_snapshot option cluster_id: {"type": "str"}
module etcd_snapshot option endpoints: {"type": "list", "elements": "str", "default": ["http://127.0.0.1:2379"]}
module etcd_snapshot option folder: {"type": "path", "required": true}
module etcd_snapshot option keep: {"type": "int", "default": 7}
module etcd_snapshot option member_id: {"type": "str"}
module etcd_snapshot option password: {"type": "str"}
module etcd_snapshot option timeout: {"type": "float", "default": 5}
module etcd_snapshot option transport: {"type": "str", "choices": ["auto", "etcd3", "etcdctl", "gateway"], "default": "auto"}
module etcd_snapshot option user: {"type": "str"}
module etcd_snapshot return cluster_id: {"type": "str"}
module etcd_snapshot return path: {"type": "str"}
module etcd_snapshot return pruned: {"type": "list", "elements": "str"}
module etcd_snapshot return revision: {"type": "int"}
module etcd_snapshot return sha256: {"type": "str"}
module etcd_snapshot return size: {"type": "int"}
module etcd_snapshot return with_quorum: {"type": "bool"}
module etcd_user: {}
module etcd_user option ca_cert: {"type": "path"}
module etcd_user option client_cert: {"type": "path"}
module etcd_user option client_key: {"type": "path"}
module etcd_user option cluster_id: {"type": "str"}
module etcd_user option endpoints: {"type": "list", "elements": "str", "default": ["http://127.0.0.1:2379"]}
module etcd_user option name: {"type": "str", "required": true}
module etcd_user option new_password: {"type": "str"}
module etcd_user option password: {"type": "str"}
module etcd_user option roles: {"type": "list", "elements": "str"}
module etcd_user option state: {"type": "str", "choices": ["present", "absent"], "default": "present"}
module etcd_user option timeout: {"type": "float", "default": 5}
module etcd_user option transport: {"type": "str", "choices": ["auto", "etcd3", "etcdctl", "gateway"], "default": "auto"}
module etcd_user option update_password: {"type": "str", "choices": ["always", "on_create"], "default": "always"}
module etcd_user option user: {"type": "str"}
module etcd_user return user: {"type": "dict"}
module kube_apiserver_etcd: {}
module kube_apiserver_etcd option ca_file: {"type": "path"}
module kube_apiserver_etcd option cert_file: {"type": "path"}
module kube_apiserver_etcd option cluster_id: {"type": "str"}
module kube_apiserver_etcd option endpoints: {"type": "list", "elements": "str", "required": true}
module kube_apiserver_etcd option key_file: {"type": "path"}
module kube_apiserver_etcd option kubeadm_config: {"type": "path"}
module kube_apiserver_etcd option member_urls: {"type": "list", "elements": "str", "default": []}
module kube_apiserver_etcd option path: {"type": "path"}
module kube_apiserver_etcd option restart: {"type": "bool", "default": false}
module kube_apiserver_etcd option rollout: {"type": "bool", "default": true}
module kube_apiserver_etcd option switch_cluster: {"type": "bool", "default": false}
module kube_apiserver_etcd option wait: {"type": "float", "default": 180}
module kube_apiserver_etcd return endpoints: {"type": "list", "elements": "str"}
module kube_apiserver_etcd return path: {"type": "str"}
module kube_apiserver_etcd return restarted: {"type": "bool"}
playbook access: {}
playbook backup: {}
playbook cluster: {}
playbook defrag: {}
playbook enable_tls: {}
playbook export: {}
playbook maintain: {}
playbook remove: {}
playbook replace: {}
playbook restart: {}
playbook restore: {}
playbook rotate_ca: {}
playbook status: {}
playbook upgrade: {}
playbook verify_backup: {}
report backup_schedule: {}
report backup_schedule calendar: {}
report backup_schedule folder: {}
report backup_schedule keep: {}
report backup_schedule repository: {}
report cluster_id: {}
report data_agrees: {}
report endpoints: {}
report findings: {}
report findings cause: {}
report findings code: {}
report findings fix: {}
report findings host: {}
report findings remedy: {}
report findings severity: {}
report format: {}
report group: {}
report has_quorum: {}
report members: {}
report members certificate_expires: {}
report members client_urls: {}
report members db_size: {}
report members health: {}
report members host: {}
report members id: {}
report members name: {}
report members peer_urls: {}
report members raft_lag: {}
report members role: {}
report members version: {}
report newest_backup: {}
report newest_backup age: {}
report newest_backup host: {}
report newest_backup name: {}
report newest_backup path: {}
report newest_backup repository: {}
report newest_backup revision: {}
report newest_backup size: {}
report newest_backup taken: {}
report quorum: {}
report spare_failures: {}
role etcd access: {}
role etcd access option etcd_address: {"type": "str"}
role etcd access option etcd_allow_downtime: {"type": "raw", "default": false}
role etcd access option etcd_auth_enabled: {"type": "raw"}
role etcd access option etcd_auth_password: {"type": "str"}
role etcd access option etcd_auth_user: {"type": "str"}
role etcd access option etcd_client_cert_file: {"type": "str"}
role etcd access option etcd_client_key_file: {"type": "str"}
role etcd access option etcd_client_port: {"type": "raw"}
role etcd access option etcd_config_file: {"type": "str"}
role etcd access option etcd_data_dir: {"type": "str"}
role etcd access option etcd_group: {"type": "str", "default": "etcd"}
role etcd access option etcd_lock_ttl: {"type": "raw", "default": 45}
role etcd access option etcd_lock_wait: {"type": "raw", "default": 300}
role etcd access option etcd_name: {"type": "str"}
role etcd access option etcd_peer_port: {"type": "raw"}
role etcd access option etcd_roles: {"type": "raw"}
role etcd access option etcd_server_ca_file: {"type": "str"}
role etcd access option etcd_service: {"type": "str"}
role etcd access option etcd_start_timeout: {"type": "raw", "default": 60}
role etcd access option etcd_timeout: {"type": "raw"}
role etcd access option etcd_transport: {"type": "str", "choices": ["auto", "gateway", "etcdctl", "etcd3", ""], "default": "auto"}
role etcd access option etcd_users: {"type": "raw"}
role etcd access option kube_apiserver_config_file: {"type": "str"}
role etcd access option kube_apiserver_group: {"type": "str", "default": "kube_apiserver"}
role etcd backup: {}
role etcd backup option etcd_address: {"type": "str"}
role etcd backup option etcd_allow_v2_loss: {"type": "raw", "default": false}
role etcd backup option etcd_auth_password: {"type": "str"}
role etcd backup option etcd_auth_user: {"type": "str"}
role etcd backup option etcd_backup_dir: {"type": "str", "default": "/var/backups/etcd"}
role etcd backup option etcd_backup_environment: {"type": "raw"}
role etcd backup option etcd_backup_fetch: {"type": "str"}
role etcd backup option etcd_backup_keep: {"type": "raw", "default": 7}
role etcd backup option etcd_backup_password: {"type": "str"}
role etcd backup option etcd_backup_repository: {"type": "str"}
role etcd backup option etcd_backup_schedule: {"type": "str"}
role etcd backup option etcd_client_cert_file: {"type": "str"}
role etcd backup option etcd_client_key_file: {"type": "str"}
role etcd backup option etcd_client_port: {"type": "raw"}
role etcd backup option etcd_config_file: {"type": "str"}
role etcd backup option etcd_data_dir: {"type": "str"}
role etcd backup option etcd_group: {"type": "str", "default": "etcd"}
role etcd backup option etcd_name: {"type": "str"}
role etcd backup option etcd_peer_port: {"type": "raw"}
role etcd backup option etcd_server_ca_file: {"type": "str"}
role etcd backup option etcd_service: {"type": "str"}
role etcd backup option etcd_timeout: {"type": "raw"}
role etcd backup option etcd_transport: {"type": "str", "choices": ["auto", "gateway", "etcdctl", "etcd3", ""], "default": "auto"}
role etcd backup option etcd_verify_data: {"type": "raw", "default": true}
role etcd backup option kube_apiserver_config_file: {"type": "str"}
role etcd backup option kube_apiserver_group: {"type": "str", "default": "kube_apiserver"}
role etcd cluster: {}
role etcd cluster option etcd_address: {"type": "str"}
role etcd cluster option etcd_allow_downtime: {"type": "raw", "default": false}
role etcd cluster option etcd_allow_v2_loss: {"type": "raw", "default": false}
role etcd cluster option etcd_archive: {"type": "str"}
role etcd cluster option etcd_archive_checksum: {"type": "str"}
role etcd cluster option etcd_auth_password: {"type": "str"}
role etcd cluster option etcd_auth_user: {"type": "str"}
role etcd cluster option etcd_backup_dir: {"type": "str", "default": "/var/backups/etcd"}
role etcd cluster option etcd_backup_environment: {"type": "raw"}
role etcd cluster option etcd_backup_fetch: {"type": "str"}
role etcd cluster option etcd_backup_keep: {"type": "raw", "default": 7}
role etcd cluster option etcd_backup_password: {"type": "str"}
role etcd cluster option etcd_backup_repository: {"type": "str"}
role etcd cluster option etcd_backup_schedule: {"type": "str"}
role etcd cluster option etcd_bootstrap_size: {"type": "raw", "default": 0}
role etcd cluster option etcd_ca_cert: {"type": "str"}
role etcd cluster option etcd_ca_key: {"type": "str"}
role etcd cluster option etcd_cert_days: {"type": "raw", "default": 730}
role etcd cluster option etcd_cert_renew_days: {"type": "raw", "default": 60}
role etcd cluster option etcd_client_cert_file: {"type": "str"}
role etcd cluster option etcd_client_key_file: {"type": "str"}
role etcd cluster option etcd_client_port: {"type": "raw"}
role etcd cluster option etcd_config_file: {"type": "str"}
role etcd cluster option etcd_data_dir: {"type": "str"}
role etcd cluster option etcd_group: {"type": "str", "default": "etcd"}
role etcd cluster option etcd_install: {"type": "str", "choices": ["auto", "package", "archive", "none", ""], "default": "auto"}
role etcd cluster option etcd_leave_kubeadm: {"type": "raw", "default": false}
role etcd cluster option etcd_lock_ttl: {"type": "raw", "default": 45}
role etcd cluster option etcd_lock_wait: {"type": "raw", "default": 300}
role etcd cluster option etcd_name: {"type": "str"}
role etcd cluster option etcd_peer_port: {"type": "raw"}
role etcd cluster option etcd_reset_stale_data: {"type": "raw", "default": false}
role etcd cluster option etcd_server_ca_file: {"type": "str"}
role etcd cluster option etcd_service: {"type": "str"}
role etcd cluster option etcd_settings: {"type": "raw"}
role etcd cluster option etcd_start_timeout: {"type": "raw", "default": 60}
role etcd cluster option etcd_timeout: {"type": "raw"}
role etcd cluster option etcd_tls: {"type": "str", "choices": ["auto", "generate", "provided", "disabled", ""], "default": "auto"}
role etcd cluster option etcd_tls_dir: {"type": "str"}
role etcd cluster option etcd_tls_names: {"type": "raw"}
role etcd cluster option etcd_transport: {"type": "str", "choices": ["auto", "gateway", "etcdctl", "etcd3", ""], "default": "auto"}
role etcd cluster option etcd_verify_data: {"type": "raw", "default": true}
role etcd cluster option etcd_version: {"type": "str"}
role etcd cluster option kube_apiserver_config_file: {"type": "str"}
role etcd cluster option kube_apiserver_group: {"type": "str", "default": "kube_apiserver"}
role etcd cluster option kube_apiserver_switch_cluster: {"type": "raw", "default": false}
role etcd cluster option kube_apiserver_timeout: {"type": "raw", "default": 180}
role etcd defrag: {}
role etcd defrag option etcd_address: {"type": "str"}
role etcd defrag option etcd_allow_downtime: {"type": "raw", "default": false}
role etcd defrag option etcd_auth_password: {"type": "str"}
role etcd defrag option etcd_auth_user: {"type": "str"}
role etcd defrag option etcd_client_cert_file: {"type": "str"}
role etcd defrag option etcd_client_key_file: {"type": "str"}
role etcd defrag option etcd_client_port: {"type": "raw"}
role etcd defrag option etcd_config_file: {"type": "str"}
role etcd defrag option etcd_data_dir: {"type": "str"}
role etcd defrag option etcd_defrag_compact: {"type": "raw", "default": false}
role etcd defrag option etcd_defrag_min_mib: {"type": "raw", "default": 16}
role etcd defrag option etcd_defrag_min_percent: {"type": "raw", "default": 30}
role etcd defrag option etcd_group: {"type": "str", "default": "etcd"}
role etcd defrag option etcd_lock_ttl: {"type": "raw", "default": 45}
role etcd defrag option etcd_lock_wait: {"type": "raw", "default": 300}
role etcd defrag option etcd_name: {"type": "str"}
role etcd defrag option etcd_peer_port: {"type": "raw"}
role etcd defrag option etcd_server_ca_file: {"type": "str"}
role etcd defrag option etcd_service: {"type": "str"}
role etcd defrag option etcd_start_timeout: {"type": "raw", "default": 60}
role etcd defrag option etcd_timeout: {"type": "raw"}
role etcd defrag option etcd_transport: {"type": "str", "choices": ["auto", "gateway", "etcdctl", "etcd3", ""], "default": "auto"}
role etcd defrag option kube_apiserver_config_file: {"type": "str"}
role etcd defrag option kube_apiserver_group: {"type": "str", "default": "kube_apiserver"}
role etcd enable_tls: {}
role etcd enable_tls option etcd_abandon: {"type": "raw", "default": false}
role etcd enable_tls option etcd_address: {"type": "str"}
role etcd enable_tls option etcd_allow_downtime: {"type": "raw", "default": false}
role etcd enable_tls option etcd_auth_password: {"type": "str"}
role etcd enable_tls option etcd_auth_user: {"type": "str"}
role etcd enable_tls option etcd_backup_dir: {"type": "str", "default": "/var/backups/etcd"}
role etcd enable_tls option etcd_backup_fetch: {"type": "str"}
role etcd enable_tls option etcd_backup_keep: {"type": "raw", "default": 7}
role etcd enable_tls option etcd_ca_cert: {"type": "str"}
role etcd enable_tls option etcd_ca_key: {"type": "str"}
role etcd enable_tls option etcd_cert_days: {"type": "raw", "default": 730}
role etcd enable_tls option etcd_cert_renew_days: {"type": "raw", "default": 60}
role etcd enable_tls option etcd_client_cert_file: {"type": "str"}
role etcd enable_tls option etcd_client_key_file: {"type": "str"}
role etcd enable_tls option etcd_client_port: {"type": "raw"}
role etcd enable_tls option etcd_config_file: {"type": "str"}
role etcd enable_tls option etcd_data_dir: {"type": "str"}
role etcd enable_tls option etcd_enable_tls_finish: {"type": "raw", "default": false}
role etcd enable_tls option etcd_group: {"type": "str", "default": "etcd"}
role etcd enable_tls option etcd_lock_ttl: {"type": "raw", "default": 45}
role etcd enable_tls option etcd_lock_wait: {"type": "raw", "default": 300}
role etcd enable_tls option etcd_name: {"type": "str"}
role etcd enable_tls option etcd_peer_port: {"type": "raw"}
role etcd enable_tls option etcd_server_ca_file: {"type": "str"}
role etcd enable_tls option etcd_service: {"type": "str"}
role etcd enable_tls option etcd_start_timeout: {"type": "raw", "default": 60}
role etcd enable_tls option etcd_timeout: {"type": "raw"}
role etcd enable_tls option etcd_tls: {"type": "str", "choices": ["auto", "generate", "provided", "disabled", ""], "default": "auto"}
role etcd enable_tls option etcd_tls_dir: {"type": "str"}
role etcd enable_tls option etcd_tls_names: {"type": "raw"}
role etcd enable_tls option etcd_transport: {"type": "str", "choices": ["auto", "gateway", "etcdctl", "etcd3", ""], "default": "auto"}
role etcd enable_tls option kube_apiserver_config_file: {"type": "str"}
role etcd enable_tls option kube_apiserver_group: {"type": "str", "default": "kube_apiserver"}
role etcd enable_tls option kube_apiserver_switch_cluster: {"type": "raw", "default": false}
role etcd enable_tls option kube_apiserver_timeout: {"type": "raw", "default": 180}
role etcd export: {}
role etcd export option etcd_address: {"type": "str"}
role etcd export option etcd_auth_password: {"type": "str"}
role etcd export option etcd_auth_user: {"type": "str"}
role etcd export option etcd_ca_cert: {"type": "str"}
role etcd export option etcd_ca_key: {"type": "str"}
role etcd export option etcd_cert_days: {"type": "raw", "default": 730}
role etcd export option etcd_cert_renew_days: {"type": "raw", "default": 60}
role etcd export option etcd_client_cert_file: {"type": "str"}
role etcd export option etcd_client_key_file: {"type": "str"}
role etcd export option etcd_client_port: {"type": "raw"}
role etcd export option etcd_config_file: {"type": "str"}
role etcd export option etcd_data_dir: {"type": "str"}
role etcd export option etcd_export_allow_used: {"type": "raw", "default": false}
role etcd export option etcd_export_cluster: {"type": "str", "default": "kubernetes"}
role etcd export option etcd_export_common_name: {"type": "str"}
role etcd export option etcd_export_dir: {"type": "str"}
role etcd export option etcd_export_for: {"type": "str", "choices": ["kubernetes", "application", ""], "default": "kubernetes"}
role etcd export option etcd_export_namespace: {"type": "str", "default": "default"}
role etcd export option etcd_group: {"type": "str", "default": "etcd"}
role etcd export option etcd_name: {"type": "str"}
role etcd export option etcd_peer_port: {"type": "raw"}
role etcd export option etcd_server_ca_file: {"type": "str"}
role etcd export option etcd_service: {"type": "str"}
role etcd export option etcd_timeout: {"type": "raw"}
role etcd export option etcd_tls: {"type": "str", "choices": ["auto", "generate", "provided", "disabled", ""], "default": "auto"}
role etcd export option etcd_tls_names: {"type": "raw"}
role etcd export option etcd_transport: {"type": "str", "choices": ["auto", "gateway", "etcdctl", "etcd3", ""], "default": "auto"}
role etcd export option kube_apiserver_config_file: {"type": "str"}
role etcd export option kube_apiserver_group: {"type": "str", "default": "kube_apiserver"}
role etcd main: {}
role etcd main option etcd_address: {"type": "str"}
role etcd main option etcd_allow_downtime: {"type": "raw", "default": false}
role etcd main option etcd_allow_v2_loss: {"type": "raw", "default": false}
role etcd main option etcd_archive: {"type": "str"}
role etcd main option etcd_archive_checksum: {"type": "str"}
role etcd main option etcd_auth_password: {"type": "str"}
role etcd main option etcd_auth_user: {"type": "str"}
role etcd main option etcd_backup_dir: {"type": "str", "default": "/var/backups/etcd"}
role etcd main option etcd_backup_environment: {"type": "raw"}
role etcd main option etcd_backup_fetch: {"type": "str"}
role etcd main option etcd_backup_keep: {"type": "raw", "default": 7}
role etcd main option etcd_backup_password: {"type": "str"}
role etcd main option etcd_backup_repository: {"type": "str"}
role etcd main option etcd_backup_schedule: {"type": "str"}
role etcd main option etcd_bootstrap_size: {"type": "raw", "default": 0}
role etcd main option etcd_ca_cert: {"type": "str"}
role etcd main option etcd_ca_key: {"type": "str"}
role etcd main option etcd_cert_days: {"type": "raw", "default": 730}
role etcd main option etcd_cert_renew_days: {"type": "raw", "default": 60}
role etcd main option etcd_client_cert_file: {"type": "str"}
role etcd main option etcd_client_key_file: {"type": "str"}
role etcd main option etcd_client_port: {"type": "raw"}
role etcd main option etcd_config_file: {"type": "str"}
role etcd main option etcd_data_dir: {"type": "str"}
role etcd main option etcd_group: {"type": "str", "default": "etcd"}
role etcd main option etcd_install: {"type": "str", "choices": ["auto", "package", "archive", "none", ""], "default": "auto"}
role etcd main option etcd_leave_kubeadm: {"type": "raw", "default": false}
role etcd main option etcd_lock_ttl: {"type": "raw", "default": 45}
role etcd main option etcd_lock_wait: {"type": "raw", "default": 300}
role etcd main option etcd_name: {"type": "str"}
role etcd main option etcd_peer_port: {"type": "raw"}
role etcd main option etcd_reset_stale_data: {"type": "raw", "default": false}
role etcd main option etcd_server_ca_file: {"type": "str"}
role etcd main option etcd_service: {"type": "str"}
role etcd main option etcd_settings: {"type": "raw"}
role etcd main option etcd_start_timeout: {"type": "raw", "default": 60}
role etcd main option etcd_timeout: {"type": "raw"}
role etcd main option etcd_tls: {"type": "str", "choices": ["auto", "generate", "provided", "disabled", ""], "default": "auto"}
role etcd main option etcd_tls_dir: {"type": "str"}
role etcd main option etcd_tls_names: {"type": "raw"}
role etcd main option etcd_transport: {"type": "str", "choices": ["auto", "gateway", "etcdctl", "etcd3", ""], "default": "auto"}
role etcd main option etcd_verify_data: {"type": "raw", "default": true}
role etcd main option etcd_version: {"type": "str"}
role etcd main option kube_apiserver_config_file: {"type": "str"}
role etcd main option kube_apiserver_group: {"type": "str", "default": "kube_apiserver"}
role etcd main option kube_apiserver_switch_cluster: {"type": "raw", "default": false}
role etcd main option kube_apiserver_timeout: {"type": "raw", "default": 180}
role etcd maintain: {}
role etcd maintain option etcd_address: {"type": "str"}
role etcd maintain option etcd_allow_downtime: {"type": "raw", "default": false}
role etcd maintain option etcd_auth_password: {"type": "str"}
role etcd maintain option etcd_auth_user: {"type": "str"}
role etcd maintain option etcd_client_cert_file: {"type": "str"}
role etcd maintain option etcd_client_key_file: {"type": "str"}
role etcd maintain option etcd_client_port: {"type": "raw"}
role etcd maintain option etcd_config_file: {"type": "str"}
role etcd maintain option etcd_data_dir: {"type": "str"}
role etcd maintain option etcd_group: {"type": "str", "default": "etcd"}
role etcd maintain option etcd_lock_ttl: {"type": "raw", "default": 45}
role etcd maintain option etcd_lock_wait: {"type": "raw", "default": 300}
role etcd maintain option etcd_maintain_reboot: {"type": "raw", "default": false}
role etcd maintain option etcd_maintain_reboot_timeout: {"type": "raw", "default": 1200}
role etcd maintain option etcd_maintain_tasks: {"type": "str"}
role etcd maintain option etcd_name: {"type": "str"}
role etcd maintain option etcd_peer_port: {"type": "raw"}
role etcd maintain option etcd_server_ca_file: {"type": "str"}
role etcd maintain option etcd_service: {"type": "str"}
role etcd maintain option etcd_start_timeout: {"type": "raw", "default": 60}
role etcd maintain option etcd_timeout: {"type": "raw"}
role etcd maintain option etcd_transport: {"type": "str", "choices": ["auto", "gateway", "etcdctl", "etcd3", ""], "default": "auto"}
role etcd maintain option kube_apiserver_config_file: {"type": "str"}
role etcd maintain option kube_apiserver_group: {"type": "str", "default": "kube_apiserver"}
role etcd remove: {}
role etcd remove option etcd_address: {"type": "str"}
role etcd remove option etcd_allow_downtime: {"type": "raw", "default": false}
role etcd remove option etcd_auth_password: {"type": "str"}
role etcd remove option etcd_auth_user: {"type": "str"}
role etcd remove option etcd_client_cert_file: {"type": "str"}
role etcd remove option etcd_client_key_file: {"type": "str"}
role etcd remove option etcd_client_port: {"type": "raw"}
role etcd remove option etcd_config_file: {"type": "str"}
role etcd remove option etcd_data_dir: {"type": "str"}
role etcd remove option etcd_group: {"type": "str", "default": "etcd"}
role etcd remove option etcd_leave_kubeadm: {"type": "raw", "default": false}
role etcd remove option etcd_lock_ttl: {"type": "raw", "default": 45}
role etcd remove option etcd_lock_wait: {"type": "raw", "default": 300}
role etcd remove option etcd_name: {"type": "str"}
role etcd remove option etcd_peer_port: {"type": "raw"}
role etcd remove option etcd_remove: {"type": "raw"}
role etcd remove option etcd_server_ca_file: {"type": "str"}
role etcd remove option etcd_service: {"type": "str"}
role etcd remove option etcd_start_timeout: {"type": "raw", "default": 60}
role etcd remove option etcd_timeout: {"type": "raw"}
role etcd remove option etcd_transport: {"type": "str", "choices": ["auto", "gateway", "etcdctl", "etcd3", ""], "default": "auto"}
role etcd remove option kube_apiserver_config_file: {"type": "str"}
role etcd remove option kube_apiserver_group: {"type": "str", "default": "kube_apiserver"}
role etcd remove option kube_apiserver_switch_cluster: {"type": "raw", "default": false}
role etcd remove option kube_apiserver_timeout: {"type": "raw", "default": 180}
role etcd replace: {}
role etcd replace option etcd_address: {"type": "str"}
role etcd replace option etcd_allow_downtime: {"type": "raw", "default": false}
role etcd replace option etcd_archive: {"type": "str"}
role etcd replace option etcd_archive_checksum: {"type": "str"}
role etcd replace option etcd_auth_password: {"type": "str"}
role etcd replace option etcd_auth_user: {"type": "str"}
role etcd replace option etcd_ca_cert: {"type": "str"}
role etcd replace option etcd_ca_key: {"type": "str"}
role etcd replace option etcd_cert_days: {"type": "raw", "default": 730}
role etcd replace option etcd_cert_renew_days: {"type": "raw", "default": 60}
role etcd replace option etcd_client_cert_file: {"type": "str"}
role etcd replace option etcd_client_key_file: {"type": "str"}
role etcd replace option etcd_client_port: {"type": "raw"}
role etcd replace option etcd_config_file: {"type": "str"}
role etcd replace option etcd_data_dir: {"type": "str"}
role etcd replace option etcd_group: {"type": "str", "default": "etcd"}
role etcd replace option etcd_install: {"type": "str", "choices": ["auto", "package", "archive", "none", ""], "default": "auto"}
role etcd replace option etcd_leave_kubeadm: {"type": "raw", "default": false}
role etcd replace option etcd_lock_ttl: {"type": "raw", "default": 45}
role etcd replace option etcd_lock_wait: {"type": "raw", "default": 300}
role etcd replace option etcd_name: {"type": "str"}
role etcd replace option etcd_peer_port: {"type": "raw"}
role etcd replace option etcd_replace: {"type": "raw"}
role etcd replace option etcd_replace_force: {"type": "raw", "default": false}
role etcd replace option etcd_reset_stale_data: {"type": "raw", "default": false}
role etcd replace option etcd_server_ca_file: {"type": "str"}
role etcd replace option etcd_service: {"type": "str"}
role etcd replace option etcd_settings: {"type": "raw"}
role etcd replace option etcd_start_timeout: {"type": "raw", "default": 60}
role etcd replace option etcd_timeout: {"type": "raw"}
role etcd replace option etcd_tls: {"type": "str", "choices": ["auto", "generate", "provided", "disabled", ""], "default": "auto"}
role etcd replace option etcd_tls_dir: {"type": "str"}
role etcd replace option etcd_tls_names: {"type": "raw"}
role etcd replace option etcd_transport: {"type": "str", "choices": ["auto", "gateway", "etcdctl", "etcd3", ""], "default": "auto"}
role etcd replace option etcd_verify_data: {"type": "raw", "default": true}
role etcd replace option etcd_version: {"type": "str"}
role etcd replace option kube_apiserver_config_file: {"type": "str"}
role etcd replace option kube_apiserver_group: {"type": "str", "default": "kube_apiserver"}
role etcd replace option kube_apiserver_switch_cluster: {"type": "raw", "default": false}
role etcd replace option kube_apiserver_timeout: {"type": "raw", "default": 180}
role etcd restart: {}
role etcd restart option etcd_address: {"type": "str"}
role etcd restart option etcd_allow_downtime: {"type": "raw", "default": false}
role etcd restart option etcd_auth_password: {"type": "str"}
role etcd restart option etcd_auth_user: {"type": "str"}
role etcd restart option etcd_client_cert_file: {"type": "str"}
role etcd restart option etcd_client_key_file: {"type": "str"}
role etcd restart option etcd_client_port: {"type": "raw"}
role etcd restart option etcd_config_file: {"type": "str"}
role etcd restart option etcd_data_dir: {"type": "str"}
role etcd restart option etcd_group: {"type": "str", "default": "etcd"}
role etcd restart option etcd_lock_ttl: {"type": "raw", "default": 45}
role etcd restart option etcd_lock_wait: {"type": "raw", "default": 300}
role etcd restart option etcd_name: {"type": "str"}
role etcd restart option etcd_peer_port: {"type": "raw"}
role etcd restart option etcd_server_ca_file: {"type": "str"}
role etcd restart option etcd_service: {"type": "str"}
role etcd restart option etcd_settings: {"type": "raw"}
role etcd restart option etcd_start_timeout: {"type": "raw", "default": 60}
role etcd restart option etcd_timeout: {"type": "raw"}
role etcd restart option etcd_transport: {"type": "str", "choices": ["auto", "gateway", "etcdctl", "etcd3", ""], "default": "auto"}
role etcd restart option kube_apiserver_config_file: {"type": "str"}
role etcd restart option kube_apiserver_group: {"type": "str", "default": "kube_apiserver"}
role etcd restore: {}
role etcd restore option etcd_abandon: {"type": "raw", "default": false}
role etcd restore option etcd_address: {"type": "str"}
role etcd restore option etcd_allow_downtime: {"type": "raw", "default": false}
role etcd restore option etcd_allow_v2_loss: {"type": "raw", "default": false}
role etcd restore option etcd_archive: {"type": "str"}
role etcd restore option etcd_archive_checksum: {"type": "str"}
role etcd restore option etcd_auth_password: {"type": "str"}
role etcd restore option etcd_auth_user: {"type": "str"}
role etcd restore option etcd_backup_dir: {"type": "str", "default": "/var/backups/etcd"}
role etcd restore option etcd_backup_environment: {"type": "raw"}
role etcd restore option etcd_backup_keep: {"type": "raw", "default": 7}
role etcd restore option etcd_backup_password: {"type": "str"}
role etcd restore option etcd_backup_repository: {"type": "str"}
role etcd restore option etcd_backup_schedule: {"type": "str"}
role etcd restore option etcd_ca_cert: {"type": "str"}
role etcd restore option etcd_ca_key: {"type": "str"}
role etcd restore option etcd_cert_days: {"type": "raw", "default": 730}
role etcd restore option etcd_cert_renew_days: {"type": "raw", "default": 60}
role etcd restore option etcd_client_cert_file: {"type": "str"}
role etcd restore option etcd_client_key_file: {"type": "str"}
role etcd restore option etcd_client_port: {"type": "raw"}
role etcd restore option etcd_config_file: {"type": "str"}
role etcd restore option etcd_data_dir: {"type": "str"}
role etcd restore option etcd_group: {"type": "str", "default": "etcd"}
role etcd restore option etcd_install: {"type": "str", "choices": ["auto", "package", "archive", "none", ""], "default": "auto"}
role etcd restore option etcd_leave_kubeadm: {"type": "raw", "default": false}
role etcd restore option etcd_lock_ttl: {"type": "raw", "default": 45}
role etcd restore option etcd_lock_wait: {"type": "raw", "default": 300}
role etcd restore option etcd_name: {"type": "str"}
role etcd restore option etcd_peer_port: {"type": "raw"}
role etcd restore option etcd_reset_stale_data: {"type": "raw", "default": false}
role etcd restore option etcd_restore_allow_loss: {"type": "raw", "default": false}
role etcd restore option etcd_restore_backup: {"type": "str"}
role etcd restore option etcd_restore_confirm: {"type": "raw"}
role etcd restore option etcd_restore_from: {"type": "str"}
role etcd restore option etcd_restore_survivor: {"type": "str"}
role etcd restore option etcd_server_ca_file: {"type": "str"}
role etcd restore option etcd_service: {"type": "str"}
role etcd restore option etcd_settings: {"type": "raw"}
role etcd restore option etcd_start_timeout: {"type": "raw", "default": 60}
role etcd restore option etcd_timeout: {"type": "raw"}
role etcd restore option etcd_tls: {"type": "str", "choices": ["auto", "generate", "provided", "disabled", ""], "default": "auto"}
role etcd restore option etcd_tls_dir: {"type": "str"}
role etcd restore option etcd_tls_names: {"type": "raw"}
role etcd restore option etcd_transport: {"type": "str", "choices": ["auto", "gateway", "etcdctl", "etcd3", ""], "default": "auto"}
role etcd restore option etcd_verify_data: {"type": "raw", "default": true}
role etcd restore option etcd_version: {"type": "str"}
role etcd restore option kube_apiserver_config_file: {"type": "str"}
role etcd restore option kube_apiserver_group: {"type": "str", "default": "kube_apiserver"}
role etcd restore option kube_apiserver_switch_cluster: {"type": "raw", "default": false}
role etcd restore option kube_apiserver_timeout: {"type": "raw", "default": 180}
role etcd rotate_ca: {}
role etcd rotate_ca option etcd_abandon: {"type": "raw", "default": false}
role etcd rotate_ca option etcd_address: {"type": "str"}
role etcd rotate_ca option etcd_allow_downtime: {"type": "raw", "default": false}
role etcd rotate_ca option etcd_auth_password: {"type": "str"}
role etcd rotate_ca option etcd_auth_user: {"type": "str"}
role etcd rotate_ca option etcd_ca_cert: {"type": "str"}
role etcd rotate_ca option etcd_ca_key: {"type": "str"}
role etcd rotate_ca option etcd_cert_days: {"type": "raw", "default": 730}
role etcd rotate_ca option etcd_cert_renew_days: {"type": "raw", "default": 60}
role etcd rotate_ca option etcd_client_cert_file: {"type": "str"}
role etcd rotate_ca option etcd_client_key_file: {"type": "str"}
role etcd rotate_ca option etcd_client_port: {"type": "raw"}
role etcd rotate_ca option etcd_config_file: {"type": "str"}
role etcd rotate_ca option etcd_data_dir: {"type": "str"}
role etcd rotate_ca option etcd_group: {"type": "str", "default": "etcd"}
role etcd rotate_ca option etcd_lock_ttl: {"type": "raw", "default": 45}
role etcd rotate_ca option etcd_lock_wait: {"type": "raw", "default": 300}
role etcd rotate_ca option etcd_name: {"type": "str"}
role etcd rotate_ca option etcd_peer_port: {"type": "raw"}
role etcd rotate_ca option etcd_rotate_ca_finish: {"type": "raw", "default": false}
role etcd rotate_ca option etcd_server_ca_file: {"type": "str"}
role etcd rotate_ca option etcd_service: {"type": "str"}
role etcd rotate_ca option etcd_settings: {"type": "raw"}
role etcd rotate_ca option etcd_start_timeout: {"type": "raw", "default": 60}
role etcd rotate_ca option etcd_timeout: {"type": "raw"}
role etcd rotate_ca option etcd_tls: {"type": "str", "choices": ["auto", "generate", "provided", "disabled", ""], "default": "auto"}
role etcd rotate_ca option etcd_tls_names: {"type": "raw"}
role etcd rotate_ca option etcd_transport: {"type": "str", "choices": ["auto", "gateway", "etcdctl", "etcd3", ""], "default": "auto"}
role etcd rotate_ca option kube_apiserver_config_file: {"type": "str"}
role etcd rotate_ca option kube_apiserver_group: {"type": "str", "default": "kube_apiserver"}
role etcd rotate_ca option kube_apiserver_switch_cluster: {"type": "raw", "default": false}
role etcd rotate_ca option kube_apiserver_timeout: {"type": "raw", "default": 180}
role etcd status: {}
role etcd status option etcd_address: {"type": "str"}
role etcd status option etcd_auth_password: {"type": "str"}
role etcd status option etcd_auth_user: {"type": "str"}
role etcd status option etcd_backup_dir: {"type": "str", "default": "/var/backups/etcd"}
role etcd status option etcd_ca_cert: {"type": "str"}
role etcd status option etcd_ca_key: {"type": "str"}
role etcd status option etcd_cert_days: {"type": "raw", "default": 730}
role etcd status option etcd_cert_renew_days: {"type": "raw", "default": 60}
role etcd status option etcd_client_cert_file: {"type": "str"}
role etcd status option etcd_client_key_file: {"type": "str"}
role etcd status option etcd_client_port: {"type": "raw"}
role etcd status option etcd_config_file: {"type": "str"}
role etcd status option etcd_data_dir: {"type": "str"}
role etcd status option etcd_group: {"type": "str", "default": "etcd"}
role etcd status option etcd_name: {"type": "str"}
role etcd status option etcd_peer_port: {"type": "raw"}
role etcd status option etcd_report_file: {"type": "str"}
role etcd status option etcd_server_ca_file: {"type": "str"}
role etcd status option etcd_service: {"type": "str"}
role etcd status option etcd_timeout: {"type": "raw"}
role etcd status option etcd_tls: {"type": "str", "choices": ["auto", "generate", "provided", "disabled", ""], "default": "auto"}
role etcd status option etcd_tls_names: {"type": "raw"}
role etcd status option etcd_transport: {"type": "str", "choices": ["auto", "gateway", "etcdctl", "etcd3", ""], "default": "auto"}
role etcd status option etcd_verify_data: {"type": "raw", "default": true}
role etcd status option kube_apiserver_config_file: {"type": "str"}
role etcd status option kube_apiserver_group: {"type": "str", "default": "kube_apiserver"}
role etcd upgrade: {}
role etcd upgrade option etcd_address: {"type": "str"}
role etcd upgrade option etcd_allow_downtime: {"type": "raw", "default": false}
role etcd upgrade option etcd_allow_v2_loss: {"type": "raw", "default": false}
role etcd upgrade option etcd_archive: {"type": "str"}
role etcd upgrade option etcd_archive_checksum: {"type": "str"}
role etcd upgrade option etcd_auth_password: {"type": "str"}
role etcd upgrade option etcd_auth_user: {"type": "str"}
role etcd upgrade option etcd_backup_dir: {"type": "str", "default": "/var/backups/etcd"}
role etcd upgrade option etcd_backup_fetch: {"type": "str"}
role etcd upgrade option etcd_backup_keep: {"type": "raw", "default": 7}
role etcd upgrade option etcd_client_cert_file: {"type": "str"}
role etcd upgrade option etcd_client_key_file: {"type": "str"}
role etcd upgrade option etcd_client_port: {"type": "raw"}
role etcd upgrade option etcd_config_file: {"type": "str"}
role etcd upgrade option etcd_data_dir: {"type": "str"}
role etcd upgrade option etcd_group: {"type": "str", "default": "etcd"}
role etcd upgrade option etcd_lock_ttl: {"type": "raw", "default": 45}
role etcd upgrade option etcd_lock_wait: {"type": "raw", "default": 300}
role etcd upgrade option etcd_name: {"type": "str"}
role etcd upgrade option etcd_peer_port: {"type": "raw"}
role etcd upgrade option etcd_server_ca_file: {"type": "str"}
role etcd upgrade option etcd_service: {"type": "str"}
role etcd upgrade option etcd_start_timeout: {"type": "raw", "default": 60}
role etcd upgrade option etcd_timeout: {"type": "raw"}
role etcd upgrade option etcd_transport: {"type": "str", "choices": ["auto", "gateway", "etcdctl", "etcd3", ""], "default": "auto"}
role etcd upgrade option etcd_version: {"type": "str"}
role etcd upgrade option kube_apiserver_config_file: {"type": "str"}
role etcd upgrade option kube_apiserver_group: {"type": "str", "default": "kube_apiserver"}
role etcd verify_backup: {}
role etcd verify_backup option etcd_address: {"type": "str"}
role etcd verify_backup option etcd_allow_downtime: {"type": "raw", "default": false}
role etcd verify_backup option etcd_archive: {"type": "str"}
role etcd verify_backup option etcd_archive_checksum: {"type": "str"}
role etcd verify_backup option etcd_auth_password: {"type": "str"}
role etcd verify_backup option etcd_auth_user: {"type": "str"}
role etcd verify_backup option etcd_backup_dir: {"type": "str", "default": "/var/backups/etcd"}
role etcd verify_backup option etcd_backup_environment: {"type": "raw"}
role etcd verify_backup option etcd_backup_password: {"type": "str"}
role etcd verify_backup option etcd_backup_repository: {"type": "str"}
role etcd verify_backup option etcd_client_cert_file: {"type": "str"}
role etcd verify_backup option etcd_client_key_file: {"type": "str"}
role etcd verify_backup option etcd_client_port: {"type": "raw"}
role etcd verify_backup option etcd_config_file: {"type": "str"}
role etcd verify_backup option etcd_data_dir: {"type": "str"}
role etcd verify_backup option etcd_group: {"type": "str", "default": "etcd"}
role etcd verify_backup option etcd_install: {"type": "str", "choices": ["auto", "package", "archive", "none", ""], "default": "auto"}
role etcd verify_backup option etcd_lock_ttl: {"type": "raw", "default": 45}
role etcd verify_backup option etcd_lock_wait: {"type": "raw", "default": 300}
role etcd verify_backup option etcd_name: {"type": "str"}
role etcd verify_backup option etcd_peer_port: {"type": "raw"}
role etcd verify_backup option etcd_reset_stale_data: {"type": "raw", "default": false}
role etcd verify_backup option etcd_restore_backup: {"type": "str"}
role etcd verify_backup option etcd_restore_from: {"type": "str"}
role etcd verify_backup option etcd_server_ca_file: {"type": "str"}
role etcd verify_backup option etcd_service: {"type": "str"}
role etcd verify_backup option etcd_start_timeout: {"type": "raw", "default": 60}
role etcd verify_backup option etcd_timeout: {"type": "raw"}
role etcd verify_backup option etcd_tls_dir: {"type": "str"}
role etcd verify_backup option etcd_transport: {"type": "str", "choices": ["auto", "gateway", "etcdctl", "etcd3", ""], "default": "auto"}
role etcd verify_backup option etcd_version: {"type": "str"}
role etcd verify_backup option kube_apiserver_config_file: {"type": "str"}
role etcd verify_backup option kube_apiserver_group: {"type": "str", "default": "kube_apiserver"}
role kube_apiserver main: {}
role kube_apiserver main option etcd_group: {"type": "str", "default": "etcd"}
role kube_apiserver main option etcd_lock_ttl: {"type": "raw", "default": 45}
role kube_apiserver main option etcd_lock_wait: {"type": "raw", "default": 300}
role kube_apiserver main option kube_apiserver_config_file: {"type": "str"}
role kube_apiserver main option kube_apiserver_group: {"type": "str", "default": "kube_apiserver"}
role kube_apiserver main option kube_apiserver_switch_cluster: {"type": "raw", "default": false}
role kube_apiserver main option kube_apiserver_timeout: {"type": "raw", "default": 180}
