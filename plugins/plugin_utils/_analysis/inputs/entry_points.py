"""The entry points of the roles, and the groups of them that take the same variables."""

from __future__ import annotations


class EntryPoint:
    def __init__(self, summary: str, *description: str, role: str = "etcd", is_main: bool = False) -> None:
        self.summary = summary
        # These are paragraphs in Ansible's markup.
        self.description = description
        self.role = role
        # The role runs this entry point when the playbook names none.
        self.is_main = is_main


ENTRY_POINTS = {
    "cluster": EntryPoint(
        "Create, adopt or grow the cluster",
        "Creates a cluster where that is allowed, joins the hosts that are no members, applies settings and renews "
        "certificates. It never removes a member.",
        is_main=True,
    ),
    "status": EntryPoint(
        "Report health and drift",
        "Changes nothing on the hosts, and fails when it finds an error. O(etcd_fail_on) makes warnings count too.",
    ),
    "inspect": EntryPoint(
        "Say what fills the database, why the cluster is slow, and which backups exist",
        "Reports all that C(status) does. It also watches the members' metrics for a few seconds, and reads one "
        "member's database file. It changes nothing, and it works under an alarm and while etcd is down.",
    ),
    "remove": EntryPoint(
        "Take members out",
        "Takes the named members' endpoints from the API servers, removes the members, and sets their data aside.",
    ),
    "replace": EntryPoint(
        "Give hosts a fresh membership",
        "Removes a broken member, sets its data aside and joins its host again. A healthy member is left alone, "
        "unless O(etcd_replace_force) is true.",
    ),
    "readdress": EntryPoint(
        "Give members new addresses",
        "Moves each member to the address that its host now has, or that O(etcd_address) names. The cluster keeps its "
        "ID, its members' IDs and its data. Certificates, files and the API servers follow.",
        "With quorum it takes one member at a time, and writes go on. Without quorum it needs the data of a majority.",
    ),
    "restart": EntryPoint(
        "Restart the members one at a time",
        "Each member is healthy again before the next one stops. O(etcd_restart) chooses the members.",
    ),
    "maintain": EntryPoint(
        "Patch and reboot the members' hosts one at a time",
        "For each member in turn, the leader last, it stops etcd, runs your tasks on that host, reboots it if asked, "
        "and waits until the member has caught up and serves clients. It needs every member healthy.",
        "If one of your tasks fails, it brings that member back and stops.",
    ),
    "backup": EntryPoint(
        "Take a verified backup, and set the schedule",
        "Takes a snapshot on one member's host, verifies it, stores it in the repository if there is one, and prunes "
        "older ones. Then it sets, repairs or removes the schedule.",
    ),
    "verify_backup": EntryPoint(
        "Prove that a backup restores",
        "Restores a backup into a scratch folder, starts etcd on it on loopback, and compares what that serves with "
        "what the backup says of itself. It touches no member, and the hosts need hold no cluster.",
    ),
    "restore": EntryPoint(
        "Rebuild the cluster from a backup, a snapshot file or a survivor",
        "Stops the API servers, sets the old data aside, starts a new cluster on one host and joins the others. "
        "Launching a finished restore again changes nothing.",
        "It needs one of O(etcd_restore_backup), O(etcd_restore_from) and O(etcd_restore_survivor). With none, it "
        "lists the backups that it can see.",
    ),
    "undelete": EntryPoint(
        "Put deleted keys back into the live cluster",
        "Finds the keys under O(etcd_undelete_prefix), or the objects of O(etcd_undelete_namespace), as they were "
        "before their deletion. It writes only keys that are absent, and stops nothing.",
        "Without O(etcd_undelete_confirm) it changes no key, and lists what would come back.",
    ),
    "upgrade": EntryPoint(
        "Upgrade etcd one member at a time",
        "Fetches the version in O(etcd_version), or in the file name of O(etcd_archive), onto every host. Then it "
        "takes a snapshot and upgrades each member in the way it was installed, by package or by archive. "
        "With O(etcd_allow_downgrade), it also goes to an older release.",
    ),
    "defrag": EntryPoint(
        "Defragment the members one at a time",
        "Defragments each member whose wasted space reaches both limits. With the alarm C(NOSPACE) it takes them all.",
    ),
    "rotate_ca": EntryPoint(
        "Move the cluster to a new CA",
        "Makes the members trust a new CA and gives them certificates from it. The old CA stays trusted until a run "
        "with O(etcd_rotate_ca_finish).",
    ),
    "enable_tls": EntryPoint(
        "Move a live cluster from HTTP to mutual TLS",
        "Gives the members certificates, moves the peers and the API servers to TLS, and serves clients over both "
        "schemes. HTTP stays on until a run with O(etcd_enable_tls_finish).",
    ),
    "access": EntryPoint(
        "Apply users, roles and authentication",
        "Creates, changes or removes the named users and roles, and leaves all others alone.",
        "Before it turns authentication on, it gives the role C(root) to O(etcd_auth_user) and to the certificates of "
        "the API servers, of kubeadm and of etcdctl. It turns it off again if one of them is then shut out.",
    ),
    "export": EntryPoint(
        "Export what a new Kubernetes cluster or another client needs",
        "Writes a client certificate, the endpoints and Secrets on the controller, after proving the certificate "
        "against every endpoint.",
    ),
    "kube_apiserver": EntryPoint(
        "Point the API servers at the etcd cluster",
        "Gives each API server the voters' client URLs, one server at a time, and rolls back one that does not become "
        "ready. Where the cluster's CA key is at hand, it also issues a client certificate that is missing, wrong or "
        "due.",
        "It observes etcd's hosts from the API servers' play. Put what describes those hosts, such as "
        "C(etcd_service), in the inventory.",
        role="kube_apiserver",
        is_main=True,
    ),
}

BOTH_ROLES = tuple(ENTRY_POINTS)
ETCD_ROLE = tuple(name for name, entry in ENTRY_POINTS.items() if entry.role == "etcd")
# These take the lock or start an etcd.
TAKE_TURNS = (
    "cluster",
    "remove",
    "replace",
    "readdress",
    "restart",
    "maintain",
    "verify_backup",
    "restore",
    "upgrade",
    "defrag",
    "rotate_ca",
    "enable_tls",
    "access",
)
# These write etcd_settings to the members.
APPLY_SETTINGS = ("cluster", "replace", "restart", "restore", "rotate_ca")
# These may install etcd.
INSTALL = ("cluster", "replace", "verify_backup", "restore", "upgrade")
# These may prepare a host that has no etcd.
PREPARE_HOSTS = ("cluster", "replace", "verify_backup", "restore")
# These issue or check certificates.
USE_CA = ("cluster", "status", "inspect", "replace", "readdress", "restore", "rotate_ca", "enable_tls", "export")
# These add or remove members.
CHANGE_MEMBERS = ("cluster", "remove", "replace", "restore")
# These compare the members' data.
COMPARE_DATA = ("cluster", "status", "inspect", "remove", "replace", "backup", "restore")
# These may change an API server.
EDIT_APISERVERS = ("cluster", "remove", "replace", "readdress", "restore", "rotate_ca", "enable_tls", "kube_apiserver")
# These use the folder of backups.
READ_BACKUPS = (
    "cluster",
    "status",
    "inspect",
    "backup",
    "verify_backup",
    "restore",
    "undelete",
    "upgrade",
    "enable_tls",
)
# These may take a backup.
TAKE_BACKUPS = ("cluster", "backup", "restore", "upgrade", "enable_tls")
# These can copy their backup to the controller.
FETCH_BACKUPS = ("cluster", "backup", "upgrade", "enable_tls")
# These use a restic repository.
USE_REPOSITORY = ("cluster", "inspect", "backup", "verify_backup", "restore", "undelete")
# These set the backup schedule.
SET_SCHEDULE = ("cluster", "backup", "restore")


def changes_members(entry_point: str) -> bool:
    return entry_point in CHANGE_MEMBERS
