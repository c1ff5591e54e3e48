"""What each code of a finding means, by subject. `make docs` writes the reference from this."""

from __future__ import annotations

from typing import NamedTuple

from ....module_utils._model.findings import FindingCode


class Meaning(NamedTuple):
    severity: str
    text: str


MEANINGS: dict[str, dict[FindingCode, Meaning]] = {
    "The cluster and its members": {
        "no-cluster": Meaning("error", "No host holds a cluster."),
        "no-quorum": Meaning("error", "The cluster has no quorum, so writes have stopped."),
        "member-down": Meaning("error", "A member is not healthy."),
        "health-unknown": Meaning("error", "A member runs, but the playbook cannot check its health."),
        "data-differs": Meaning("error", "A member's data differs from the majority's."),
        "access-denied": Meaning("error", "etcd's authentication rejects the playbook. A lost password can be reset."),
        "alarm": Meaning("error", "etcd has raised the alarm NOSPACE or CORRUPT."),
        "slow-disk": Meaning("warning", "A member's disk is too slow for etcd at present."),
        "slow-network": Meaning("warning", "A round trip between members is too long for the election timeout."),
        "unstable-leader": Meaning("warning", "The cluster has lost its leader three times in the last hour."),
        "unstarted-voter": Meaning("error", "A voting member was added, and has never started."),
        "learner": Meaning("warning", "A member is still a learner, so its join is not finished."),
        "even-size": Meaning(
            "warning", "The number of voting members is even. One member fewer would survive as many failures."
        ),
        "duplicate-name": Meaning("error", "Two members have the same name."),
        "localhost-peer-url": Meaning(
            "error; warning in a group of one", "A member is registered as localhost, so other hosts cannot reach it."
        ),
        "blocked-peer-port": Meaning("error", "Other hosts cannot connect to a member's peer port."),
        "blocked-client-port": Meaning(
            "warning; error if no other host gets in",
            "Other hosts cannot connect to a member's client port, or it advertises only a local address.",
        ),
        "mixed-versions": Meaning("warning", "The members run different versions of etcd."),
        "old-version": Meaning("warning", "This etcd is out of support, can damage data, or is too old."),
    },
    "Hosts": {
        "two-clusters": Meaning(
            "error", "The hosts of the group belong to two clusters, also if a replaced one has quorum again."
        ),
        "foreign-data": Meaning("error", "A host holds another cluster's data, or data that cannot be read."),
        "lost-data": Meaning("error", "A member is registered, but its host no longer has its data."),
        "moved": Meaning(
            "error",
            "A member's host no longer has its address, or `etcd_address` names another. On a kubeadm control "
            "plane: etcd has moved, and the rest has not.",
        ),
        "readdress-unfinished": Meaning(
            "error without quorum, else warning", "A move to new addresses was interrupted."
        ),
        "removed-member": Meaning("error", "A host still holds the data of a member that was removed."),
        "removed-host": Meaning(
            "warning", "A removed host is still in the inventory, or was away and so still has keys that work."
        ),
        "not-in-inventory": Meaning("warning", "A member's host is not in the inventory."),
        "not-joined": Meaning("warning", "A host is in the inventory, but is not a member."),
        "pending": Meaning(
            "warning; error for a member's host that cannot be reached or read",
            "A host was not checked, or its API server is still starting.",
        ),
        "duplicate-host": Meaning("error", "Two hosts hold the same member's data."),
        "data-left-behind": Meaning(
            "error; warning while the others have quorum",
            "After a rename, etcd has started empty beside its old data directory.",
        ),
    },
    "Configuration": {
        "state-new": Meaning(
            "warning; error on a joiner",
            "`ETCD_INITIAL_CLUSTER_STATE` is `new`, so a start without data would create another cluster.",
        ),
        "initial-cluster": Meaning(
            "warning; error on a joiner", "`ETCD_INITIAL_CLUSTER` differs from the cluster's member list."
        ),
        "force-new-cluster": Meaning(
            "error", "`ETCD_FORCE_NEW_CLUSTER` is on, so the next start would drop all other members."
        ),
        "flag-and-variable": Meaning(
            "error; warning on etcd 3.3", "An option is given both as a flag and as a variable."
        ),
        "glued-comment": Meaning("error", "A comment after a value has become part of that value."),
        "unreadable-line": Meaning("error", "systemd or etcd reads a line differently than intended."),
        "settings-differ": Meaning(
            "warning", "The members have different values for a setting, and `etcd_settings` does not ask for that."
        ),
        "unknown-setting": Meaning(
            "warning", "This host's etcd does not know a setting. The finding suggests the most similar name."
        ),
        "data-dir-differs": Meaning("warning", "`etcd_data_dir` names another folder."),
        "kubeadm-config-differs": Meaning(
            "warning", "The ConfigMap `kubeadm-config` describes another etcd, so an upgrade would change it."
        ),
        "restart-owed": Meaning("warning", "The files changed after etcd started, so it needs a restart."),
        "not-enabled": Meaning("warning", "The service does not start at boot."),
    },
    "What lies ahead": {
        "cannot-start": Meaning(
            "error; warning if it is down already", "The member would not come back from a restart."
        ),
        "disk-space": Meaning(
            "warning; error under 96 MiB", "The disk of the data or the log is nearly out of space or inodes."
        ),
        "quota": Meaning(
            "warning; error once 90% is in use",
            "A member's database fills at least 80% of its quota. `inspect` says with what.",
        ),
        "no-compaction": Meaning(
            "warning", "Neither etcd nor Kubernetes compacts the history, so the database only grows."
        ),
        "data-in-memory": Meaning("warning", "The data directory is on a tmpfs, so a reboot loses it."),
    },
    "Security": {
        "plain-http": Meaning("warning", "A member serves clients or peers over HTTP, on more than localhost."),
        "peer-port-open": Meaning("warning", "A client's certificate, or anybody, can connect as a peer."),
        "file-permissions": Meaning(
            "warning", "Every user of a host can read or change a key, the data or a snapshot, or change the settings."
        ),
    },
    "Certificates": {
        "certificate": Meaning(
            "error; warning if it harms no start and no peer",
            "A member's certificate has expired, or is invalid for another reason.",
        ),
        "certificate-expiry": Meaning(
            "warning; error on its last day", "A certificate expires soon, or one of Kubernetes' own has expired."
        ),
        "ca-expiry": Meaning("warning; error in its last week", "The CA expires soon."),
        "ca-expired": Meaning("error", "The CA has expired."),
        "other-certificate": Meaning(
            "warning", "A client certificate that no setting names expires soon, or is from an earlier CA."
        ),
        "unused-ca": Meaning(
            "warning", "The members trust a CA that has signed no certificate of a member or an API server."
        ),
    },
    "Unfinished work": {
        "authentication-unfinished": Meaning(
            "warning", "A run of `access` was interrupted while it turned authentication on."
        ),
        "maintenance-unfinished": Meaning("warning", "`maintain` has stopped a member, and has not seen it back."),
        "change-unfinished": Meaning("warning", "A run was interrupted while it tested a change."),
        "downgrade-unfinished": Meaning("warning", "A downgrade is neither finished nor cancelled."),
        "removal-unfinished": Meaning("warning", "A run of `remove` was interrupted."),
        "restore-unfinished": Meaning("error", "A run of `restore` was interrupted."),
        "rotation-unfinished": Meaning("warning", "A CA rotation has begun, and is not finished."),
        "tls-unfinished": Meaning("warning", "The move from HTTP to TLS is not finished. The text names its phase."),
        "leaving-kubeadm": Meaning("warning", "The move from stacked etcd is not finished."),
    },
    "Backups": {
        "no-backup": Meaning(
            "warning", "No backup of this cluster was found, and no schedule is waiting to take the first."
        ),
        "backup-stale": Meaning(
            "error; warning while another member takes them", "A member's scheduled backups fail or are late."
        ),
        "history-reset": Meaning("error", "The data has not grown out of the backups, as after a wipe."),
    },
    "API servers": {
        "apiserver-down": Meaning(
            "error", "The server keeps exiting, is stopped or does not get ready, or its host is unreachable."
        ),
        "apiserver-stale": Meaning(
            "warning; error if no endpoint works",
            "The server's endpoints differ from the client URLs of the voting members.",
        ),
        "apiserver-peer-port": Meaning("error", "An endpoint has etcd's peer port instead of the client port."),
        "apiserver-other-cluster": Meaning("warning", "The server uses a different etcd cluster."),
        "apiserver-locked-out": Meaning(
            "warning; error if no endpoint of a cluster works",
            "The server cannot connect to a healthy member, or to another of its clusters.",
        ),
        "apiserver-stopped": Meaning("error", "An interrupted run has left the server stopped."),
        "shadowed-manifest": Meaning("error", "A backup file in kubelet's manifests folder overrides the manifest."),
        "unreadable-apiserver": Meaning("error", "The server's configuration cannot be read."),
    },
}
