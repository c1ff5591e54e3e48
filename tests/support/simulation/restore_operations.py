"""The operations of a restore and of its cancellation. They are a part of the class `Operations`."""

from dataclasses import replace

from ansible_collections.quorate.etcd.plugins.module_utils._model.salvage.rebuilt import Rebuilt
from ansible_collections.quorate.etcd.plugins.module_utils._model.salvage.recipes import BaseKind

from .authentication import Accounts
from .failure import need
from .files import rebuild


class RestoreOperations:
    def discard_staged_restore(self):
        self.host.staged = None

    def borrow_log(self, set_aside_of, **_):
        self.key_store[f"log of {self.host.name}"] = self._old_disk(set_aside_of)

    def with_borrowed_logs(self, operation, lenders):
        lent = {lender: self.key_store[f"log of {lender}"] for lender in lenders}
        return self.perform([replace(operation, old_files=replace(operation.old_files, lent_logs=lent))])

    def try_survivor_copy(self, old_files, **_):
        is_staged = any(disk and disk.raft.id == self.step.cluster_id for disk in (self.host.staged, self.host.disk))
        self.key_store["rebuilt"][self.host.name] = Rebuilt(was_staged=True) if is_staged else self._rebuild(old_files)

    def try_roll_forward(self, roll_to, **_):
        accounts = self.simulated.raft.accounts
        rebuilt = Rebuilt(kind=BaseKind.BACKUP, revision=roll_to, keys=1, auth_enabled=accounts.enabled)
        self.key_store["rebuilt"][self.host.name] = rebuilt

    def stage_restore(self, source, backup, peer_urls, token, old_files, needs_auth, checks_login, roll_to, **_):
        host = self.host
        if self.step.cluster_id in (_named_cluster(host.staged), _named_cluster(host.disk)):
            return
        if source or backup:
            need(source or backup in self._backups_in_reach(), "This host lacks the backup.")
            assert roll_to != 0 or not self.simulated.takes_writes(self.simulated.raft), "later writes are lost"
            accounts = self._accounts_in(backup) if roll_to is None else self.simulated.raft.accounts
            need(accounts.enabled or not needs_auth, "The snapshot has authentication off. Nothing was stopped.")
            if accounts.enabled and checks_login:
                need(accounts.accepts_as_root(self.login), "The snapshot rejects the login. Nothing was stopped.")
            keys = backup.name if backup else "snapshot"
            host.staged = self._new_cluster_disk(peer_urls[0], token, keys)
            alarms = self.simulated.snapshot_alarms
            host.staged.raft.full = "NOSPACE" in alarms
            host.staged.raft.accused = ("dead",) if "CORRUPT" in alarms else ()
            host.staged.accounts = host.staged.raft.accounts = accounts
            return
        need(not host.up, "The survivor runs.")
        rebuilt = self._rebuild(old_files)
        assert rebuilt.kind, "members were stopped for a copy that does not start"
        old = self._old_disk(old_files.set_aside_of) or next(iter(old_files.lent_logs.values()))
        host.staged = self._new_cluster_disk(peer_urls[0], token, old.raft.keys)
        host.staged.commit = rebuilt.reach
        host.staged.flaw = old.flaw
        host.staged.raft.full = old.raft.full
        host.staged.raft.accused = old.raft.accused
        host.staged.accounts = host.staged.raft.accounts = old.accounts

    def stop_old_member(self):
        if _named_cluster(self.host.disk) != self.step.cluster_id:
            self.stop_before_removal()

    def set_old_data_aside(self, **_):
        self.stop_old_member()
        yield
        if self.host.disk and _named_cluster(self.host.disk) != self.step.cluster_id:
            self._set_aside()

    def activate_restore(self):
        host = self.host
        if host.staged:
            need(not host.disk, "The data directory is not empty.")
            self.judge.restoring(host.staged)
            host.disk = host.staged
            host.staged = None
            self.simulated.raft = host.raft
        need(host.disk and host.raft.id == self.step.cluster_id, "The restored data is missing.")

    def set_restored_data_aside(self, cluster_id):
        host = self.host
        self.stop_before_removal()
        host.enabled = False
        yield
        if host.disk:
            need(_named_cluster(host.disk) == cluster_id, "The data has changed.")
            assert self.judge.options.restore_allow_loss, "the restored cluster is given up without permission"
            host.aside.append(host.disk)
            host.disk = None

    def bring_old_data_back(self, aside):
        host = self.host
        need(not host.disk, "The data directory is not empty.")
        host.disk = next(disk for disk in reversed(host.aside) if disk.member_id == aside.member_id)
        host.aside.remove(host.disk)
        host.enabled = not host.stacked
        self.simulated.raft = host.raft

    def _rebuild(self, old_files):
        need(set(old_files.backups) <= set(self._backups_in_reach()), "This host lacks the backup.")
        return rebuild(self.host.name, self._old_disk(old_files.set_aside_of), old_files.lent_logs, old_files.backups)

    def _accounts_in(self, backup):
        if backup:
            return self.simulated.backup_accounts.get(backup.name, Accounts())
        return self.simulated.snapshot_accounts or Accounts()

    def _old_disk(self, set_aside_of):
        disk = self.host.disk
        if not set_aside_of or (disk and disk.raft.id in (self.step.cluster_id, *set_aside_of)):
            return disk
        return next((disk for disk in reversed(self.host.aside) if disk.raft.id in set_aside_of), None)


def _named_cluster(disk):
    """The ID that a host can read from the log. None where there is no data."""
    if not disk:
        return None
    return disk.raft.id if disk.readable else ""
