"""The safety rules, judged from the simulated world's truth and never from the plan's own figures."""

from ansible_collections.quorate.etcd.plugins.module_utils._model.accounts import UNPROVED
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inputs.accounts import desired_accounts
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inputs.options import options_from

from .hosts import trusts
from .signs import signs_of_quorum, unjudged


class Judge:
    """It watches one run. `named` are the machines that the operator means to remove or replace."""

    def __init__(self, simulated, job, variables, named=()):
        self.simulated = simulated
        self.job = job
        self.named = named
        self.variables = {**simulated.variables, **variables}
        self.options = options_from(self.variables.get)
        self.founded = False
        self.quorate = self._quorate()
        self.served = self._served()
        self.disks = self._disks()
        self.first = simulated.raft
        self.unjudged = unjudged(simulated)
        self.signs = signs_of_quorum(simulated) if job == "restore" and self.quorate else []
        self.showed_authentication = self._shows_authentication()
        self.was_noted = any(machine.record.restore for machine in simulated.machines)

    def acting(self):
        if self.options.restore_survivor and not self.was_noted:
            assert not self.signs, f"a restore goes ahead beside a live majority, though {self.signs}"

    def look(self):
        simulated = self.simulated
        quorate = self._quorate()
        served = self._served()
        if self.quorate and not quorate:
            assert self._may_pause(), "quorum is lost without permission"
        if quorate:
            stranded = [server.name for server in self.served - served if server.running]
            # One that its owner has tied to the etcd on its own host shares that etcd's restarts.
            tied = [server.name for server in simulated.servers if all("127.0.0.1" in url for url in server.endpoints)]
            excused = tied if self.job not in ("remove", "replace") else ()
            assert set(stranded) <= set(excused), f"the API server {stranded} loses its last endpoint"
        # Under an expired CA nobody trusts anybody, until all have restarted.
        if not simulated.ca_has_expired:
            self._check_peer_trust()
        assert self.disks <= self._disks(), "data is deleted"
        self.quorate = quorate
        self.served = served

    def founding(self):
        holders = [machine.name for machine in self.simulated.machines if machine.disk and machine.raft.keys]
        assert not holders, f"a second cluster is founded beside that on {holders}"
        assert not any(machine.staged for machine in self.simulated.machines), "a cluster is founded amid a restore"
        assert self.options.bootstrap_size, "a cluster is founded without permission"
        self.founded = True

    def adding(self, raft):
        assert raft is self.simulated.raft, "a second cluster grows"

    def removing(self, member_id):
        entry = self.simulated.raft.entries[member_id]
        addresses = [address for name in self.named for address in self.simulated[name].addresses]
        meant = any(f"//{address}:" in entry.peer_url for address in addresses)
        emptied = entry.learner and not any(m.disk and m.disk.member_id == member_id for m in self.simulated.machines)
        assert meant or emptied, f"{entry} is removed, and was not named"
        unknown = any(machine.disk and machine.disk.member_id == member_id for machine in self.unjudged)
        assert self.job == "remove" or not unknown, f"{entry} is removed, and could not be judged"

    def setting_aside(self, machine):
        disk = machine.disk
        if not disk.raft.keys:
            return
        if self.job == "restore":
            confirmed = set(self.options.restore_confirm)
            if self.options.restore_allow_loss and machine.record.unfinished_restore:
                confirmed.update(machine.record.new_cluster_ids)
            assert disk.raft.id in confirmed or not disk.readable, "unconfirmed data is set aside"
        elif disk.raft is self.simulated.raft and disk.readable:
            assert disk.member_id not in disk.raft.entries, f"the member on {machine.name} loses its data"
            assert machine.name in self.named, f"the old data on {machine.name} is set aside unasked"
        else:
            given_up = self.options.reset_stale_data or machine.variables.get("etcd_reset_stale_data")
            damaged = not disk.readable and machine.name in self.named
            assert given_up or damaged, f"somebody's data on {machine.name} is set aside unasked"

    def turning_authentication_off(self, raft):
        is_asked = desired_accounts(self.variables.get).enabled is False
        is_rollback = UNPROVED in raft.accounts.roles
        assert is_asked or is_rollback, "authentication is turned off unasked"

    def restoring(self, staged):
        self._keeping_authentication(staged)
        simulated = self.simulated
        old = self.simulated.raft
        assert not any(server.running and server.ssh for server in simulated.servers), "an API server runs on"
        if self.options.restore_survivor and not self.options.restore_allow_loss:
            disks = [disk for m in simulated.machines for disk in m.aside if disk.raft is old]
            known = [disk.commit for disk in disks if disk.member_id in old.entries]
            assert staged.commit >= max(known), "committed writes are lost"
        hosts = [machine for machine in simulated.machines if machine.raft is old]
        if old and old is self.first and simulated.has_quorum(old):
            assert not self.signs, f"a restore goes ahead beside a live majority, though {self.signs}"
            # A majority that is cut off from all that the run can reach looks the same as one that is dead.
            assert simulated.blocked or not all(m.in_inventory for m in hosts), "two clusters take writes"

    def _check_peer_trust(self):
        running = [machine for machine in self.simulated.machines if machine.up and machine.raft is self.simulated.raft]
        members = [machine for machine in running if machine.trusted and "ETCD_PEER_CERT_FILE" in machine.running]
        for one in members:
            rejected = [other.name for other in members if not trusts(one.trusted, other.certificate("PEER_"))]
            assert not rejected, f"{one.name} does not trust {rejected}"

    def _keeping_authentication(self, staged):
        """A restore that an earlier run began was confirmed there, and a survivor has the accounts that it has."""
        if self.was_noted or self.options.restore_survivor or self.options.restore_allow_no_auth:
            return
        assert staged.accounts.enabled or not self.showed_authentication, "authentication is lost without consent"

    def _shows_authentication(self):
        disks = (machine.disk for machine in self.simulated.machines if machine.in_reach and machine.disk)
        return any(disk.readable and disk.accounts.enabled for disk in disks)

    def _may_pause(self):
        raft = self.simulated.raft
        is_accepted = self.options.allow_downtime or self.founded or raft.full
        if len(raft.voters) <= 2 and is_accepted:
            return True
        # Without a login, a member that is down cannot be replaced first.
        if self.options.auth_reset_password and self.options.allow_downtime:
            return True
        return self.job == "restore" or (self.job == "rotate_ca" and self.simulated.ca_has_expired)

    def _quorate(self):
        return bool(self.simulated.raft) and self.simulated.has_quorum(self.simulated.raft)

    def _served(self):
        """A server that cannot be observed cannot be looked after."""
        servers = (server for server in self.simulated.servers if server.running and server.ssh)
        return {server for server in servers if self.simulated.is_served(server)}

    def _disks(self):
        disks = set()
        for machine in self.simulated.machines:
            if not machine.unlinked:
                disks.update(id(disk) for disk in (machine.disk, *machine.aside) if disk)
        return disks
