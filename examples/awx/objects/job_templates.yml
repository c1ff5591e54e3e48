---
# Each entry holds arguments of the module awx.awx.job_template. Add your project, inventory and credentials.
- name: etcd cluster
  description: Create, adopt or grow the cluster
  playbook: cluster.yml
  job_slice_count: 1
  ask_job_type_on_launch: true
  survey_enabled: true
  survey_spec:
    name: etcd cluster
    description: ""
    spec:
      - question_name: To create a new cluster, how many hosts does the group have?
        variable: etcd_bootstrap_size
        type: text
        required: false
      - question_name: More settings, one KEY=value a line
        variable: etcd_settings
        type: textarea
        required: false
      - question_name: More names for the server certificates, with commas between
        variable: etcd_tls_names
        type: text
        required: false
      - question_name: May writes pause?
        variable: etcd_allow_downtime
        type: multiplechoice
        choices: ["false", "true"]
        default: "false"
        required: false

- name: etcd status
  description: Report health and drift
  playbook: status.yml
  job_slice_count: 1

- name: etcd inspect
  description: Say what fills the database, why the cluster is slow, and which backups exist
  playbook: inspect.yml
  job_slice_count: 1

- name: etcd remove
  description: Take members out
  playbook: remove.yml
  job_slice_count: 1
  ask_job_type_on_launch: true
  survey_enabled: true
  survey_spec:
    name: etcd remove
    description: ""
    spec:
      - question_name: Hosts, member names or IDs to remove, with commas between
        variable: etcd_remove
        type: text
        required: true

- name: etcd replace
  description: Give hosts a fresh membership
  playbook: replace.yml
  job_slice_count: 1
  ask_job_type_on_launch: true
  survey_enabled: true
  survey_spec:
    name: etcd replace
    description: ""
    spec:
      - question_name: Hosts that are to join afresh, with commas between
        variable: etcd_replace
        type: text
        required: true

- name: etcd restart
  description: Restart the members one at a time
  playbook: restart.yml
  job_slice_count: 1
  ask_job_type_on_launch: true
  survey_enabled: true
  survey_spec:
    name: etcd restart
    description: ""
    spec:
      - question_name: May writes pause?
        variable: etcd_allow_downtime
        type: multiplechoice
        choices: ["false", "true"]
        default: "false"
        required: false

- name: etcd backup
  description: Take a verified snapshot
  playbook: backup.yml
  job_slice_count: 1
  ask_job_type_on_launch: true
  survey_enabled: true
  survey_spec:
    name: etcd backup
    description: ""
    spec:
      - question_name: How many snapshots to keep on the host
        variable: etcd_backup_keep
        type: text
        required: false
      - question_name: A mounted folder that gets a copy
        variable: etcd_backup_fetch
        type: text
        required: false
      - question_name: A new schedule for the members' timers, such as daily, or none
        variable: etcd_backup_schedule
        type: text
        required: false

- name: etcd verify_backup
  description: Prove that a backup restores
  playbook: verify_backup.yml
  job_slice_count: 1
  survey_enabled: true
  survey_spec:
    name: etcd verify_backup
    description: ""
    spec:
      - question_name: The backup's name, or latest
        variable: etcd_restore_backup
        type: text
        default: latest
        required: true

- name: etcd restore
  description: Rebuild the cluster from a backup, a snapshot file or a survivor
  playbook: restore.yml
  job_slice_count: 1
  ask_job_type_on_launch: true
  survey_enabled: true
  survey_spec:
    name: etcd restore
    description: ""
    spec:
      - question_name: A backup's name, or latest
        variable: etcd_restore_backup
        type: text
        required: false
      - question_name: Or a snapshot file in a mounted folder
        variable: etcd_restore_from
        type: text
        required: false
      - question_name: Or the surviving host, or auto
        variable: etcd_restore_survivor
        type: text
        required: false
      - question_name: The revision to roll a backup forward to, or latest
        variable: etcd_restore_revision
        type: text
        required: false
      - question_name: The ID of the cluster to replace, or empty
        variable: etcd_restore_confirm
        type: text
        required: false
      - question_name: Accept the loss that the first run has described
        variable: etcd_restore_allow_loss
        type: multiplechoice
        choices: ["false", "true"]
        default: "false"
        required: false

- name: etcd undelete
  description: Put deleted keys back
  playbook: undelete.yml
  job_slice_count: 1
  survey_enabled: true
  survey_spec:
    name: etcd undelete
    description: ""
    spec:
      - question_name: The prefixes of the keys
        variable: etcd_undelete_prefix
        type: text
        required: false
      - question_name: Or the Kubernetes namespace
        variable: etcd_undelete_namespace
        type: text
        required: false
      - question_name: The value that the first run has printed
        variable: etcd_undelete_confirm
        type: text
        required: false

- name: etcd upgrade
  description: Upgrade etcd one member at a time
  playbook: upgrade.yml
  job_slice_count: 1
  ask_job_type_on_launch: true
  survey_enabled: true
  survey_spec:
    name: etcd upgrade
    description: ""
    spec:
      - question_name: The version, such as 3.5.30
        variable: etcd_version
        type: text
        required: true
      - question_name: May writes pause?
        variable: etcd_allow_downtime
        type: multiplechoice
        choices: ["false", "true"]
        default: "false"
        required: false

- name: etcd defrag
  description: Defragment the members one at a time
  playbook: defrag.yml
  job_slice_count: 1
  ask_job_type_on_launch: true
  survey_enabled: true
  survey_spec:
    name: etcd defrag
    description: ""
    spec:
      - question_name: Discard the history first?
        variable: etcd_defrag_compact
        type: multiplechoice
        choices: ["false", "true"]
        default: "false"
        required: false
      - question_name: May writes pause?
        variable: etcd_allow_downtime
        type: multiplechoice
        choices: ["false", "true"]
        default: "false"
        required: false

- name: etcd rotate_ca
  description: Move the cluster to a new CA
  playbook: rotate_ca.yml
  job_slice_count: 1
  ask_job_type_on_launch: true
  survey_enabled: true
  survey_spec:
    name: etcd rotate_ca
    description: ""
    spec:
      - question_name: Stop trusting the old CA?
        variable: etcd_rotate_ca_finish
        type: multiplechoice
        choices: ["false", "true"]
        default: "false"
        required: false
      - question_name: May writes pause?
        variable: etcd_allow_downtime
        type: multiplechoice
        choices: ["false", "true"]
        default: "false"
        required: false

- name: etcd export
  description: Export what a new Kubernetes cluster needs
  playbook: export.yml
  job_slice_count: 1
  ask_job_type_on_launch: true
  survey_enabled: true
  survey_spec:
    name: etcd export
    description: ""
    spec:
      - question_name: A mounted folder for the files
        variable: etcd_export_dir
        type: text
        required: true
      - question_name: The Kubernetes cluster's name
        variable: etcd_export_cluster
        type: text
        required: false
      - question_name: The Secrets' namespace
        variable: etcd_export_namespace
        type: text
        required: false

- name: etcd readdress
  description: Give members the addresses that their hosts now have, or that etcd_address names
  playbook: readdress.yml
  job_slice_count: 1
  ask_job_type_on_launch: true
  survey_enabled: true
  survey_spec:
    name: etcd readdress
    description: ""
    spec:
      - question_name: May writes pause?
        variable: etcd_allow_downtime
        type: multiplechoice
        choices: ["false", "true"]
        default: "false"
        required: false

- name: etcd enable_tls
  description: Move the cluster from HTTP to mutual TLS
  playbook: enable_tls.yml
  job_slice_count: 1
  ask_job_type_on_launch: true
  survey_enabled: true
  survey_spec:
    name: etcd enable_tls
    description: ""
    spec:
      - question_name: Turn HTTP off?
        variable: etcd_enable_tls_finish
        type: multiplechoice
        choices: ["false", "true"]
        default: "false"
        required: false
      - question_name: Cancel the move?
        variable: etcd_abandon
        type: multiplechoice
        choices: ["false", "true"]
        default: "false"
        required: false
      - question_name: May writes pause?
        variable: etcd_allow_downtime
        type: multiplechoice
        choices: ["false", "true"]
        default: "false"
        required: false

- name: etcd access
  description: Apply the users, the roles and authentication
  playbook: access.yml
  job_slice_count: 1
  ask_job_type_on_launch: true

- name: etcd maintain
  description: Patch and reboot the members' hosts one at a time
  playbook: maintain.yml
  job_slice_count: 1
  ask_job_type_on_launch: true
  survey_enabled: true
  survey_spec:
    name: etcd maintain
    description: ""
    spec:
      - question_name: Reboot each host?
        variable: etcd_maintain_reboot
        type: multiplechoice
        choices: ["false", "true"]
        default: "false"
        required: false
      - question_name: May writes pause?
        variable: etcd_allow_downtime
        type: multiplechoice
        choices: ["false", "true"]
        default: "false"
        required: false
