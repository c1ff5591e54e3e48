"""Every variable of the roles, declared once. `make docs` writes the roles' argument specs from this file."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass

from ....module_utils._base.urls import normal_host
from ....module_utils._model.backups.backups import Schedule
from ..core import pki
from . import entry_points, value_forms
from .declaration import Kind, Variable, declare, declared_in

_QUOTE_IDS = "Quote IDs. YAML reads some, such as C(0123456701234567), as numbers, which then match nothing."


@dataclass(frozen=True)
class Options:
    """A field `x` is the variable `etcd_x`, and `apiserver_x` is `kube_apiserver_x`. No field holds a secret."""

    group: str = declare(
        "etcd",
        entry_points.BOTH_ROLES,
        "The inventory group of etcd's hosts. For the playbooks give it as an extra variable, because a play's "
        "C(hosts) sees no inventory variable.",
        "For C(status), C(backup) and C(inspect) it may name the groups of several clusters, as a list or with commas.",
        takes_list=True,
    )
    bootstrap_size: int = declare(
        0,
        ("cluster",),
        "Permission to create a cluster where none exists. It must equal the number of hosts in the group, which also "
        "stops a sliced AWX job. It has no effect once there is a cluster.",
    )
    name: str = declare(
        "",
        entry_points.ETCD_ROLE,
        "This host's member name. By default, the live member's name, else the one in a prepared configuration, else "
        "that of a replaced member whose DNS names stay, else the inventory name. A live member is never renamed.",
        form=value_forms.MEMBER_NAME,
        per_host=True,
    )
    address: str = declare(
        "",
        entry_points.ETCD_ROLE,
        "The IPv4 address, IPv6 address or DNS name at which others reach this host. By default, the live member's, "
        "else the DNS name of the member that is replaced if it still leads to this host, else C(ansible_host) if the "
        "host owns that address, else that of its default route. The entry point C(readdress) moves a member to it.",
        tidy=normal_host,
        per_host=True,
    )
    client_port: int = declare(
        0,
        entry_points.ETCD_ROLE,
        "The port for clients. By default, what the host or the live members use, else 2379.",
        shown_default=None,
        highest=65535,
        per_host=True,
    )
    peer_port: int = declare(
        0,
        entry_points.ETCD_ROLE,
        "The port for peers. By default, what the host or the live members use, else 2380.",
        shown_default=None,
        highest=65535,
        per_host=True,
    )
    service: str = declare(
        "",
        entry_points.ETCD_ROLE,
        "The systemd unit. By default, the one that runs etcd on the host, else C(etcd). Set it, the ports and "
        "O(etcd_data_dir) for a second cluster on the same hosts.",
        tidy=value_forms.tidy_service,
        per_host=True,
    )
    config_file: str = declare(
        "",
        entry_points.ETCD_ROLE,
        "The absolute path of the file that gets etcd's settings. By default, the one that the unit reads, else the "
        "one that the live members use, else C(/etc/default/SERVICE).",
        form=value_forms.HOST_PATH,
        per_host=True,
    )
    data_dir: str = declare(
        "",
        entry_points.ETCD_ROLE,
        "The absolute path of the data directory. By default, what the host has, else what the live members use, else "
        "the platform's usual. A live member moves there only through C(etcd_replace_force).",
        form=value_forms.HOST_PATH,
        per_host=True,
    )
    settings: dict[str, str | None] = declare(
        {},
        entry_points.APPLY_SETTINGS,
        "More C(ETCD_*) settings, as a dictionary, as its JSON or YAML text, or as one C(KEY=value) a line. A null "
        "value removes the key. Live members get a change one at a time, and it is undone on the first if that member "
        "then shuts clients out. A key that etcd does not know draws a warning, and is left out.",
        "A joiner also gets every setting that the live members share. kubeadm's stacked members get the settings as "
        "flags, and so does its ConfigMap.",
        "Keys that decide the membership, force a new cluster, or would change a live member's identity or data are "
        "refused.",
        per_host=True,
    )
    install: str = declare(
        "auto",
        entry_points.PREPARE_HOSTS,
        "How a joiner gets etcd if it has none, or not O(etcd_version). V(auto) takes the distribution's package if "
        "its version fits and O(etcd_archive) is not set, else an archive. V(none) installs nothing.",
        "With V(auto) and V(archive), an etcd that would get the finding C(old-version) does not fit, and is "
        "replaced, unless the cluster runs such a version already. V(package) and V(none) accept it.",
        choices=("auto", "package", "archive", "none"),
        per_host=True,
    )
    version: str = declare(
        "",
        entry_points.INSTALL,
        "The version to install, such as V(3.5) or V(3.5.33). By default, one of the live cluster's minor. Only the "
        "job C(upgrade) applies it to live members.",
        form=value_forms.VERSION,
        tidy=value_forms.tidy_version,
        per_host=True,
    )
    archive: str = declare(
        "",
        entry_points.INSTALL,
        "An archive laid out as etcd's official release, to install in place of a package or the official download. "
        "Give an C(http) or C(https) URL that the hosts reach, or a file on the controller.",
        "The job C(upgrade) moves a packaged etcd to it.",
        "A name such as C(etcd-v3.5.33-linux-amd64.tar.gz) sets O(etcd_version), unless that is given.",
        tidy=value_forms.tidy_archive,
        per_host=True,
    )
    archive_checksum: str = declare(
        "",
        entry_points.INSTALL,
        "The archive's SHA-256 in hexadecimal, with or without C(sha256:). An C(http) URL needs it.",
        "Without it, an C(https) URL is checked against the C(SHA256SUMS) beside it, which must not be redirected to "
        "C(http). A file on the controller needs none.",
        form=value_forms.SHA256,
        tidy=value_forms.tidy_checksum,
        per_host=True,
    )
    tls: str = declare(
        "auto",
        entry_points.USE_CA,
        "V(auto) follows the live cluster, and is V(generate) for a new one. V(generate) issues certificates for "
        "mutual TLS. V(provided) checks the files that you put on the hosts, and issues none. V(disabled) is plain "
        "HTTP. Only the job C(enable_tls) turns TLS on in a live cluster.",
        choices=("auto", "generate", "provided", "disabled"),
    )
    tls_dir: str = declare(
        "",
        (*entry_points.PREPARE_HOSTS, "enable_tls"),
        "The absolute path of the folder for a cluster's first certificates. By default, C(/etc/SERVICE/pki). Later "
        "joiners use the paths of the live members.",
        form=value_forms.HOST_PATH,
        per_host=True,
    )
    tls_names: tuple[str, ...] = declare(
        (),
        entry_points.USE_CA,
        "A list of more DNS names and addresses that the server certificate must cover, such as a load balancer's. A "
        "name may be a wildcard, such as V(*.example.com).",
        tidy=pki.normal_name,
        per_host=True,
    )
    ca_cert: str = declare(
        "",
        (*entry_points.USE_CA, "access"),
        "The certificate of your own CA as PEM text, not a path. It needs O(etcd_ca_key). Without it, a new cluster "
        "gets a CA whose key every member keeps. For the job C(rotate_ca) it is the new CA.",
        "An intermediate CA comes first, followed by any others between it and the CA that the members trust.",
    )
    cert_days: int = declare(
        730,
        entry_points.USE_CA,
        "Days for which a new certificate is valid, but never past its CA's end.",
        lowest=1,
    )
    cert_renew_days: int = declare(
        60,
        entry_points.USE_CA,
        "A certificate is due this many days before its end. It must be below O(etcd_cert_days).",
    )
    client_cert_file: str = declare(
        "",
        entry_points.ETCD_ROLE,
        "The client certificate on the host with which it talks to etcd. It needs O(etcd_client_key_file). By "
        "default, the first that etcd accepts of the member's own and those beside the CA file.",
        form=value_forms.HOST_PATH,
        per_host=True,
    )
    client_key_file: str = declare(
        "",
        entry_points.ETCD_ROLE,
        "The file on the host with the private key of O(etcd_client_cert_file).",
        form=value_forms.HOST_PATH,
        per_host=True,
    )
    server_ca_file: str = declare(
        "",
        entry_points.ETCD_ROLE,
        "The file on the host with the CA that verifies the members' server certificates. By default, whichever of "
        "the host's CA files does.",
        form=value_forms.HOST_PATH,
        per_host=True,
    )
    auth_user: str = declare(
        "",
        entry_points.ETCD_ROLE,
        "A user with the C(root) role, for a cluster with etcd's own authentication on. It needs "
        "O(etcd_auth_password).",
        per_host=True,
    )
    auth_reset_password: bool = declare(
        False,
        ("access",),
        "Permission to give O(etcd_auth_user) the password in O(etcd_auth_password) although the old one is lost. "
        "Unless the key of the members' CA is at hand, that restarts one member.",
        "Give it for one run only. In an inventory it would turn a mistyped password into the real one.",
    )
    transport: str = declare(
        "auto",
        entry_points.ETCD_ROLE,
        "How hosts talk to etcd. V(auto) takes the first that works of etcd's JSON C(gateway), the program C(etcdctl) "
        "and the Python library C(etcd3).",
        choices=("auto", "gateway", "etcdctl", "etcd3"),
        per_host=True,
    )
    timeout: int = declare(
        0,
        entry_points.ETCD_ROLE,
        "Seconds for one request to etcd. By default, 2 for a health check and 5 for any other request. A login gets "
        "at least 60.",
        shown_default=None,
        lowest=1,
        highest=3600,
        per_host=True,
    )
    verify_data: bool = declare(
        True,
        entry_points.COMPARE_DATA,
        "Whether to compare the members' data by hash, also before a join or a removal. Each voter reads its whole "
        "database for that.",
    )
    abandon: bool = declare(
        False,
        ("restore", "rotate_ca", "enable_tls", "upgrade"),
        "Cancel the unfinished restore, CA rotation, move to TLS or downgrade. The job refuses if it is too late for "
        "that.",
    )
    reset_stale_data: bool = declare(
        False,
        entry_points.PREPARE_HOSTS,
        "Permission to set aside data on a joiner that may be somebody's. Nothing is deleted.",
        per_host=True,
    )
    allow_downtime: bool = declare(
        False,
        entry_points.TAKE_TURNS,
        "Permission for a step that must pause writes, such as restarting one of one or two members, or a join that "
        "costs quorum on etcd 3.3.",
    )
    allow_downgrade: bool = declare(
        False,
        ("upgrade",),
        "Permission to go to an older release: an earlier patch or, from etcd 3.6 on, the minor before.",
    )
    allow_v2_loss: bool = declare(
        False,
        ("cluster", "backup", "restore", "upgrade"),
        "Permission to go on although the cluster holds keys of the v2 API, which no snapshot includes.",
    )
    leave_kubeadm: bool = declare(
        False,
        entry_points.CHANGE_MEMBERS,
        "Permission to mix members under systemd with kubeadm's stacked ones, on the way to an external etcd. With "
        "it, the job C(remove) moves a stacked member's API server to the other members.",
    )
    start_timeout: int = declare(
        60,
        entry_points.TAKE_TURNS,
        "Seconds that a member gets to start, or to show progress while it catches up.",
        lowest=1,
        per_host=True,
    )
    lock_wait: int = declare(
        300,
        (*entry_points.TAKE_TURNS, "kube_apiserver"),
        "Seconds to wait for another run's lock on the hosts. With V(0) a locked host stops the run.",
        # Whichever host's value is taken, the same work is done.
        per_host=True,
    )
    lock_ttl: int = declare(
        45,
        (*entry_points.TAKE_TURNS, "kube_apiserver"),
        "Seconds, from 2 to 60, after which the lock of a run that has died frees itself.",
        lowest=2,
        highest=60,
        # Whichever host's value is taken, the same work is done.
        per_host=True,
    )
    report_file: str = declare(
        "",
        ("status", "inspect"),
        "A file on the controller that gets the report as JSON, or as a web page if its name ends in C(.html). Check "
        "mode does not write it.",
    )
    inspect_bundle: str = declare(
        "",
        ("inspect",),
        "A file on the controller that gets a support bundle, with the report and each member's settings, metrics and "
        "log. It is a zip file if its name ends in C(.zip), and otherwise a C(.tar.gz). Check mode does not write it.",
    )
    fail_on: str = declare(
        "error",
        ("status",),
        "The least severity of a finding that fails the run.",
        choices=("error", "warning"),
        tidy=str.lower,
    )
    ignore_findings: tuple[str, ...] = declare(
        (),
        entry_points.ETCD_ROLE,
        "A list of the codes of warnings that you have accepted, such as V(even-size). They stay in the result, "
        "marked as C(ignored), and do not fail C(status). An error is never ignored.",
        tidy=value_forms.tidy_finding_code,
    )
    fix_permissions: bool = declare(
        False,
        ("cluster",),
        "Permission to fix the finding C(file-permissions). Other users of a host then lose their access to etcd's "
        "keys, data and snapshots. Nothing is restarted.",
    )
    remove: tuple[str, ...] = declare(
        (),
        ("remove",),
        "A list of the hosts, member names or hexadecimal member IDs to remove. The job needs it.",
        _QUOTE_IDS,
    )
    replace: tuple[str, ...] = declare(
        (),
        ("replace",),
        "A list of the hosts that are to join afresh. The job needs it, except to disarm the alarm C(CORRUPT).",
    )
    replace_force: bool = declare(
        False,
        ("replace",),
        "Whether to replace the named members although they are healthy, one at a time. That moves each to "
        "O(etcd_data_dir), if you set one. Unlike a plain replacement, it acts again at each launch.",
    )
    restart: tuple[str, ...] = declare(
        (),
        ("restart",),
        "A list of the hosts, member names or hexadecimal member IDs to restart. By default, all members.",
        _QUOTE_IDS,
    )
    maintain_tasks: str = declare(
        "",
        ("maintain",),
        "A file of tasks on the controller. They run as root, on one host at a time. A relative path counts from the "
        "folder in which Ansible was started, or else from your playbook and its C(tasks) folder.",
    )
    maintain_reboot: bool = declare(
        False,
        ("maintain",),
        "Whether to reboot each host after those tasks.",
    )
    maintain_reboot_timeout: int = declare(
        1200,
        ("maintain",),
        "Seconds that a host gets to come back from its reboot.",
        lowest=1,
        per_host=True,
    )
    backup_dir: str = declare(
        "",
        entry_points.READ_BACKUPS,
        "The absolute path of the folder for snapshots, on the host that takes one. Where the cluster has a backup "
        "schedule, the schedule's folder is the default.",
        shown_default=Schedule.folder,
        form=value_forms.HOST_PATH,
    )
    backup_keep: int = declare(
        0,
        entry_points.TAKE_BACKUPS,
        "How many backups of this cluster's present history to keep in that folder and in the repository, counting "
        "the new one. Where the cluster has a backup schedule, the schedule's number is the default. A new schedule "
        "keeps 7. Otherwise no backup is deleted.",
        "The snapshot that a job takes before a change deletes none.",
        shown_default=None,
        lowest=1,
    )
    backup_schedule: str = declare(
        "",
        entry_points.SET_SCHEDULE,
        "A systemd calendar expression, such as V(daily) or V(*-*-* 00/6:00), for a timer on every member. One of "
        "them takes each backup. V(none) removes the schedule, and unset leaves it as it is.",
        "The schedule keeps this run's backup variables, O(etcd_verify_data), O(etcd_allow_v2_loss) and its way to "
        "reach etcd.",
        form=value_forms.CALENDAR,
        tidy=value_forms.tidy_schedule,
    )
    backup_repository: str = declare(
        "",
        entry_points.USE_REPOSITORY,
        "A restic repository for backups, such as V(s3:https://s3.example.com/etcd) or "
        "V(sftp:backup@store.example.com:/etcd). It needs O(etcd_backup_password), and is created if it is new.",
        "A backup goes to the schedule's repository unless this is set. V(none) keeps it on the host.",
        form=value_forms.REPOSITORY,
        tidy=value_forms.tidy_repository,
    )
    backup_fetch: str = declare(
        "",
        entry_points.FETCH_BACKUPS,
        "A folder on the controller that gets a verified copy of the snapshot. It is never pruned.",
    )
    accept_history_reset: tuple[str, ...] = declare(
        (),
        ("cluster",),
        "The backup that the finding C(history-reset) names, or a list of several. It accepts that today's data has "
        "not grown out of that backup. No backup is deleted.",
    )
    restore_from: str = declare(
        "",
        ("verify_backup", "restore"),
        "A snapshot file on the controller, or a copy of a member's C(member/snap/db). Either may be in a C(.gz), "
        "C(.zip) or C(.tar) file that unpacks to at most 16 GiB.",
    )
    restore_backup: str = declare(
        "",
        ("verify_backup", "restore"),
        "V(latest), a backup's name, or a cluster's ID for that cluster's latest. It is taken from "
        "O(etcd_backup_repository) if that is given, else from the hosts' folders.",
    )
    restore_revision: str = declare(
        "",
        ("restore",),
        "The revision to which the backup or snapshot is rolled forward through the members' logs, or V(latest) for "
        "their last write. With it, V(latest) in O(etcd_restore_backup) means the newest backup that is not past it.",
        form=value_forms.REVISION,
        tidy=str.lower,
    )
    restore_survivor: str = declare(
        "",
        ("restore",),
        "The host or member whose data to rebuild from when quorum is lost, or V(auto) for the one that loses least. "
        "Where no survivor is sound, the damaged files are salvaged. That, or a survivor that is behind another, needs "
        "O(etcd_restore_allow_loss).",
    )
    restore_confirm: tuple[str, ...] = declare(
        (),
        ("restore",),
        "The ID of the cluster that is replaced, a list if the hosts hold several, or V(empty) if they hold none. "
        "Without it the job stops and prints the value.",
        _QUOTE_IDS,
    )
    restore_allow_loss: bool = declare(
        False,
        ("restore",),
        "Permission to lose writes. It is needed to salvage damaged files, to restore a copy of a member's database or "
        "from a survivor that is behind another, and to cancel a restore whose new cluster has started.",
    )
    restore_allow_no_auth: bool = declare(
        False,
        ("restore",),
        "Permission to restore a snapshot that has authentication off over a cluster that has it on.",
    )
    undelete_prefix: tuple[str, ...] = declare(
        (),
        ("undelete",),
        "The prefix of the keys to put back, or a list of several. A comma or a blank separates two prefixes.",
    )
    undelete_namespace: str = declare(
        "",
        ("undelete",),
        "The Kubernetes namespace whose objects are put back. It needs a running API server in the inventory.",
        form=value_forms.KUBERNETES_NAME,
    )
    undelete_confirm: str = declare(
        "",
        ("undelete",),
        "The deletion to undo. Without it the job changes no key, lists the deletions, and prints a value for each.",
        form=value_forms.DELETION,
    )
    defrag_compact: bool = declare(
        False,
        ("defrag",),
        "Whether to compact first, which discards the history of every key.",
    )
    defrag_min_percent: int = declare(
        30,
        ("defrag",),
        "The least share of a database, in percent, that must be waste.",
        highest=100,
    )
    defrag_min_mib: int = declare(
        16,
        ("defrag",),
        "The least waste in MiB.",
    )
    rotate_ca_finish: bool = declare(
        False,
        ("rotate_ca",),
        "Permission to stop trusting the old CA. Give it once every client has a certificate from the new.",
    )
    enable_tls_finish: bool = declare(
        False,
        ("enable_tls",),
        "Permission to turn HTTP off. Give it once every client uses https.",
    )
    export_dir: str = declare(
        "",
        ("export",),
        "The folder on the controller. The job needs it.",
    )
    export_for: str = declare(
        "kubernetes",
        ("export",),
        "V(kubernetes) also writes files for kubeadm and for Cluster API, and checks that no other Kubernetes cluster "
        "uses this etcd. V(application) writes the CA, a certificate, its key and the endpoints alone.",
        choices=("kubernetes", "application"),
    )
    export_common_name: str = declare(
        "",
        ("export",),
        "The certificate's common name (CN), which etcd's authentication takes for the user. For V(kubernetes) it is "
        "C(kube-apiserver-etcd-client) by default.",
        "For V(application) there is none by default. With authentication on, etcd's JSON gateway refuses every "
        "certificate that has one, and Patroni uses that gateway.",
        form=value_forms.COMMON_NAME,
    )
    export_cluster: str = declare(
        "kubernetes",
        ("export",),
        "The Kubernetes cluster's name, which goes into the certificate and the Secrets' names.",
        form=value_forms.KUBERNETES_NAME,
    )
    export_namespace: str = declare(
        "default",
        ("export",),
        "The Secrets' namespace.",
        form=value_forms.KUBERNETES_NAME,
    )
    export_allow_used: bool = declare(
        False,
        ("export",),
        "Permission to export although etcd holds a Kubernetes cluster's keys under C(/registry/).",
    )
    apiserver_group: str = declare(
        "kube_apiserver",
        entry_points.BOTH_ROLES,
        "The inventory group of the API servers that use this cluster. It need not exist. For the playbooks give it "
        "as an extra variable. One beside a stacked member is found without it.",
    )
    apiserver_config_file: str = declare(
        "",
        entry_points.BOTH_ROLES,
        "The absolute path of the manifest, unit or other file that holds an API server's etcd endpoints. By default "
        "it is discovered.",
        form=value_forms.HOST_PATH,
        per_host=True,
    )
    apiserver_switch_cluster: bool = declare(
        False,
        entry_points.EDIT_APISERVERS,
        "Permission to point an API server at another etcd cluster than the one it uses now.",
        per_host=True,
    )
    apiserver_timeout: int = declare(
        180,
        (*entry_points.EDIT_APISERVERS, "undelete"),
        "Seconds that an API server gets to become ready after a change, before that is rolled back, or to answer.",
        lowest=1,
        per_host=True,
    )


# These hold secrets, or only the job `access` reads them. They are looked up where they are needed.
_OUTSIDE_OPTIONS = (
    Variable(
        "etcd_ca_key",
        Kind.TEXT,
        (*entry_points.USE_CA, "access"),
        ("The private key of O(etcd_ca_cert) as PEM text, with no passphrase. It stays on the controller.",),
    ),
    Variable(
        "etcd_auth_password",
        Kind.TEXT,
        entry_points.ETCD_ROLE,
        (
            "The password of O(etcd_auth_user). Encrypt it with Vault or mark it C(!unsafe) if it has braces, because "
            "Ansible quotes a value that fails as a template.",
        ),
    ),
    Variable(
        "etcd_backup_password",
        Kind.TEXT,
        entry_points.USE_REPOSITORY,
        (
            "The repository's password. No backup can be read without it, so keep it apart from the cluster. Encrypt "
            "it with Vault or mark it C(!unsafe) if it has braces.",
        ),
    ),
    Variable(
        "etcd_backup_environment",
        Kind.DICTIONARY,
        entry_points.USE_REPOSITORY,
        (
            "The variables that restic needs for the store, such as C(AWS_ACCESS_KEY_ID), as a dictionary or as one "
            "C(KEY=value) a line.",
        ),
    ),
    Variable(
        "etcd_users",
        Kind.LIST,
        ("access",),
        (
            "A list of users, each with C(name) and optionally C(password), C(roles), C(update_password) (V(always) "
            "or V(on_create)) and C(state) (V(present) or V(absent)).",
            "A user with no password is for a certificate with that common name. C(roles) is the whole list. Without "
            "it, the user keeps the roles that it has.",
        ),
    ),
    Variable(
        "etcd_roles",
        Kind.LIST,
        ("access",),
        (
            "A list of roles, each with C(name) and optionally C(permissions) and C(state) (V(present) or V(absent)).",
            "Each permission has C(access) (V(read), V(write) or V(readwrite)), and C(prefix), or C(key), or C(key) "
            "and C(range_end). C(permissions) is the whole list. Without it, the role keeps those that it has.",
        ),
    ),
    Variable(
        "etcd_auth_enabled",
        Kind.BOOLEAN,
        ("access",),
        (
            "Whether etcd's authentication is on. Unset leaves it as it is. Turning it on needs O(etcd_auth_user), "
            "which is created with the password O(etcd_auth_password).",
        ),
    ),
)

# The key is the name of the field in `Options`.
OPTION_VARIABLES = {field.name: declared_in(field) for field in dataclasses.fields(Options)}
VARIABLES = {variable.name: variable for variable in (*OPTION_VARIABLES.values(), *_OUTSIDE_OPTIONS)}
