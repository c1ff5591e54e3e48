"""The plan's operations, acting on a simulated world as the real ones act on hosts.

They fail where etcd or a host would. They leave out the real operations' second look at the safety rules, so that
the planner alone has to keep them. Each `yield` is a moment at which the world is judged, and a run may be killed.
"""

import re
from dataclasses import replace

from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.backups import (
    HostBackups,
    Schedule,
    ScheduledRun,
)
from ansible_collections.quorate.etcd.plugins.module_utils._model.inspection.space import Space
from ansible_collections.quorate.etcd.plugins.module_utils._model.kubernetes.desired_endpoints import desired_endpoints
from ansible_collections.quorate.etcd.plugins.module_utils._model.kubernetes.kubeadm_flags import differences
from ansible_collections.quorate.etcd.plugins.module_utils._model.releases import is_old
from ansible_collections.quorate.etcd.plugins.module_utils._model.settings.corruption_checks import checks_for
from ansible_collections.quorate.etcd.plugins.module_utils._model.undelete import Deletion, KeyGroup, Undeleted
from ansible_collections.quorate.etcd.plugins.module_utils._model.versions import matches, minor, parse_version
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.identity import founder_ids

from .access_operations import AccessOperations
from .authentication import KUBERNETES_KEY, Login, lets_in_as_root, login_from
from .failure import Failure, need
from .hosts import NOW, PEER_URLS, Disk, Entry, Raft, TrialJournal, covers, host_of, public_half
from .observation import PROGRAM, describe
from .restore_operations import RestoreOperations

RELEASES = ("3.5.32", "3.5.30", "3.5.16", "3.4.23", "3.3.27", "3.6.11", "3.4.45", "3.5.36", "3.6.17", "3.7.4")


class Operations(AccessOperations, RestoreOperations):
    """One host's part in one step. The operation `JoinCluster` is the method `join_cluster`."""

    def __init__(self, simulated, judge, key_store, step, host, variables):
        self.simulated = simulated
        self.judge = judge
        self.key_store = key_store
        self.step = step
        self.host = next(s for s in simulated.servers if s.name == host) if step.on_apiserver else simulated[host]
        self.variables = simulated.variables_of(self.host, variables)
        self.login = login_from(self.variables)

    def perform(self, operations):
        for operation in operations:
            method = re.sub(r"(?<!^)(?=[A-Z])", "_", type(operation).__name__).lower()
            yield from getattr(self, method)(**vars(operation)) or ()
            yield

    def _changes_nothing(self, **arguments):
        pass

    check_ports = check_reach = check_source_address = let_service_read = check_space = fetch_etcd = _changes_nothing
    check_v2_store = fetch_snapshot = prove_peer_certificate = restart_controllers = _changes_nothing
    check_new_data_dir = examine_taken_snapshot = watch_member = collect_diagnostics = _changes_nothing
    borrow_control_plane_files = pass_control_plane_files = _changes_nothing

    def check_peer_tls(self, peer_urls, **_):
        peers = [self.simulated.listening_at(url, "ETCD_LISTEN_PEER_URLS") for url in peer_urls]
        need(all(peer and self.simulated.dials(self.host, peer) for peer in peers), "A peer is not reached over TLS.")

    def take_snapshot(self, member_id, **_):
        source = self.simulated.process_of(self.host.raft, member_id)
        need(source, "The member gives no snapshot.")
        self._log_in(source)
        self.simulated.backups.append(source.disk.flaw)

    def back_up_off_site(self, member_id, **_):
        self.take_snapshot(member_id)

    def borrow_backup_credentials(self, **_):
        need(self.host.backups.has_credentials, "There are no passwords to read.")
        self.key_store["credentials"] = self.host.timer_login

    def install_schedule(self, schedule, inherits, from_variables):
        need(not inherits or "credentials" in self.key_store, "No credentials were read.")
        has_password = inherits or from_variables or self.host.backups.has_credentials
        need(has_password or not schedule.repository, "No password.")
        self.host.backups = HostBackups(schedule, PROGRAM, timer_runs=True, has_credentials=True)
        if inherits:
            self.host.timer_login = self.key_store["credentials"]
        self.keep_schedule_login()

    def run_scheduled_backup(self):
        need(self.host.backups.timer_runs, "The scheduled backup still fails.")
        if self.host.up:
            need(lets_in_as_root(self.host, self.host, self.host.timer_login), "etcd rejects the schedule's login.")
        self.host.backups = replace(self.host.backups, last_run=ScheduledRun(NOW, NOW + 3600))

    def remove_schedule(self, serial):
        self.host.backups = HostBackups(Schedule(serial) if serial else None)
        self.host.timer_login = Login()

    def restore_ca(self, ca_file, **_):
        self.host.pems[ca_file], self.host.keys[ca_file.replace(".crt", ".key")] = self.simulated.stored_ca

    def verify_backup(self, source, backup, **_):
        need(self.host.binary, "The drill has no etcd.")
        need(source or backup in self._backups_in_reach(), "The drill fails.")

    def export_client_files(self, common_name, for_kubernetes, allow_used, **_):
        if for_kubernetes:
            need(self.host.raft.accounts.may_read_and_write(common_name, KUBERNETES_KEY), "It may not read /registry/.")
            need(allow_used or not self.simulated.servers, "This etcd already holds the keys of a Kubernetes cluster.")

    def compact_history(self, **_):
        self._cluster()

    def install_etcd(self, version, live_version, replaces_old, **_):
        fits = self.host.binary and matches(self.host.binary, version)
        if not fits or (replaces_old and is_old(self.host.binary)):
            self.host.binary = _release(version or live_version)

    def upgrade_member(self, version, settings, **_):
        if not matches(self.host.binary, version):
            self.host.binary = _release(version)
        assert minor(self.host.binary) >= self.host.raft.version, "server version is lower than the cluster's"
        self.configure(settings)
        yield
        yield from self._restart()

    def enable_downgrade(self, **arguments):
        raft = self._cluster()
        need(minor(arguments["minor"]) == (3, raft.version[1] - 1), "invalid downgrade target version")
        raft.downgrade = arguments["minor"]

    def await_older_storage(self, **arguments):
        self.simulated.let_time_pass()
        need(self.host.raft.version == minor(arguments["minor"]), "The storage version stays.")

    def cancel_downgrade(self, **_):
        self._cluster().downgrade = ""

    def await_end_of_downgrade(self):
        self.simulated.let_time_pass()
        assert not self.host.raft.downgrade, "the downgrade cannot end"

    def set_stale_data_aside(self, **_):
        self.stop_before_removal()
        self._set_aside()

    def prepare_joiner(self, settings, adds_corruption_checks, **_):
        if adds_corruption_checks:
            self.configure(checks_for(self.host.binary, {**self.host.settings, **settings}))
        self.configure({"ETCD_DATA_DIR": "/var/lib/etcd", **settings})
        self.host.enabled = self.host.enabled or not self.host.stacked

    def create_cluster(self, member_id):
        need(not self.host.disk, "The founder holds data.")
        self.judge.founding()
        settings = self.host.settings
        self.host.disk = self._new_cluster_disk(settings[PEER_URLS], settings["ETCD_INITIAL_CLUSTER_TOKEN"], "new")
        self.simulated.raft = self.host.raft
        settings["ETCD_INITIAL_CLUSTER_STATE"] = "new"
        self.simulated.start(self.host)
        yield
        settings["ETCD_INITIAL_CLUSTER_STATE"] = "existing"
        self.wait_until_healthy(member_id)

    def join_cluster(self, name, peer_urls, learner, **_):
        host = self.host
        raft = self._cluster()
        need(name, "A member needs a name.")
        member_id = _registered(raft, peer_urls[0]) or self._register(raft, peer_urls[0], learner)
        yield
        need(not host.disk or (host.raft, host.disk.member_id) == (raft, member_id), "The joiner holds other data.")
        names = {key: entry.name or f"member-{key}" for key, entry in raft.entries.items()} | {member_id: name}
        listing = ",".join(sorted(f"{names[key]}={entry.peer_url}" for key, entry in raft.entries.items()))
        self.configure({"ETCD_INITIAL_CLUSTER": listing, "ETCD_INITIAL_CLUSTER_STATE": "existing"})
        self.start_member()
        yield
        self.wait_until_healthy(member_id)
        raft.entries[member_id].learner = False

    def configure(self, settings, **_):
        self.host.settings = {
            key: value for key, value in {**self.host.settings, **settings}.items() if value is not None
        }

    edit_manifest = configure

    def write_record(self, record, **_):
        self.host.record = record

    def start_member(self, settings_if_it_exits=None, **_):
        self.host.suspended = False
        self.host.enabled = self.host.enabled or self.host.stacked
        if not self.host.up:
            self.host.disk = self.host.disk or self._first_start()
            self.simulated.start(self.host)
        if settings_if_it_exits and not self.host.up:
            self.configure(settings_if_it_exits)
            self.simulated.start(self.host)

    def stop_member(self):
        self.host.routes = None
        self.host.running = None
        self.host.enabled = self.host.enabled and not self.host.stacked

    def stop_before_removal(self, **_):
        self.stop_member()
        self.simulated.let_time_pass()
        if self.host.stacked:
            self.configure({"ETCD_INITIAL_CLUSTER_STATE": "existing"})

    def suspend_member(self, **_):
        self.host.suspended = True
        yield
        self.stop_member()

    def run_user_tasks(self, file, reboot):
        assert not self.host.up, "the user's tasks run beside etcd"
        self.simulated.maintained.append(self.host.name)
        self.key_store["tasks failed"] = self.host.name in self.simulated.tasks_fail_on

    def resume_member(self, member_id, **_):
        self.start_member()
        yield
        self.wait_until_healthy(member_id)

    def end_maintenance(self):
        need(not self.key_store["tasks failed"] and "refusal" not in self.key_store, "The maintenance stops.")

    def wait_until_healthy(self, member_id):
        self.simulated.let_time_pass()
        need(self.host.up and self.host.disk.member_id == member_id, "The member does not run.")
        need(self.host in self.simulated.quorum_of(self.host.raft), "There is no quorum yet.")
        need(not self.host.shows_only, "The member cannot be judged.")
        self._log_in(self.host)

    def restart_member(self, settings, **_):
        self.configure(settings)
        yield
        yield from self._restart()

    def begin_trial(self, change, settings, files, restarts, **_):
        host = self.host
        old = {key: (host.running or host.settings).get(key) for key in settings}
        pems = {path: host.pems[path] for path in files if path in host.pems}
        host.trial = TrialJournal(change, host.starts if restarts else None, old, pems, host.binary)

    def prove_member(self, member_id, **_):
        machine = self.simulated.process_of(self.host.raft, member_id)
        shut_out = machine and self.simulated.harms_members_hosts and self.simulated.shuts_out(machine)
        if not machine or shut_out or not self.simulated.connects(self.host, machine):
            self.key_store["refusal"] = "It does not serve."
        elif not lets_in_as_root(machine, self.host, self.login):
            self.key_store["refusal"] = "It rejects this run's login."

    def prove_api_server(self, endpoints, advertised, controls, **_):
        def served(urls):
            return [bool(self.simulated.answering(self.host, url)) for url in urls]

        own = [url for url in endpoints if url in self.host.endpoints]
        # A server that reaches no member at its advertised URL goes through a balancer, or was shut out before.
        misses_this_member = advertised and not any(served(advertised)) and any(served(controls))
        if not all(served(own)) or misses_this_member:
            self.key_store["refusal"] = "The API server is locked out."

    def settle_trial(self, **_):
        if "refusal" in self.key_store:
            yield from self.roll_back_change()
            raise Failure(self.key_store["refusal"])
        self.host.trial = None

    def roll_back_change(self, restart=True, **_):
        host = self.host
        journal = host.trial
        if restart:
            host.trial = None
        host.binary = journal.binary
        self.configure({key: value for key, value in journal.settings.items() if key != "ETCD_FORCE_NEW_CLUSTER"})
        host.pems.update(journal.pems)
        if restart and host.up and journal.starts not in (None, host.starts):
            yield from self._restart()

    def remove_member(self, member_id, **_):
        self.judge.removing(member_id)
        self._cluster().entries.pop(member_id, None)

    def retire_member(self, drop_manifest, **_):
        self.stop_before_removal()
        self.host.enabled = False
        yield
        self._set_aside()
        yield
        if drop_manifest:
            self.host.stacked = False
            self.host.binary = ""
            self.host.settings = {}

    def delete_keys(self, own_keys, ca_keys, ca_public_keys):
        assert not self.host.up, "a running etcd loses its keys"
        for path in own_keys:
            del self.host.keys[path]
            yield
        for path in ca_keys:
            if public_half(self.host.keys[path]) in ca_public_keys:
                del self.host.keys[path]

    def set_peer_urls(self, member_id, peer_urls):
        _set_peer_url(self._cluster(), member_id, peer_urls[0])

    def start_behind_relay(self, member_id, routes, **_):
        need(not self.host.up and self.host.disk.member_id == member_id, "The member runs, or is another.")
        self.host.routes = routes if self.host.has_sound_data else None

    def register_behind_relay(self, peer_urls, **_):
        raft = self.host.raft
        if self.host.routes is None:
            return
        relayed = [m for m in self.simulated.machines if m.powered and m.raft is raft and m.routes is not None]
        side = [m for m in relayed if m is self.host or self._relays(self.host, m) or self._relays(m, self.host)]
        need(2 * sum(m.disk.member_id in raft.voters for m in side) > len(raft.voters), "No quorum behind the relays.")
        for member_id, urls in peer_urls.items():
            if member_id in raft.voters:
                _set_peer_url(raft, member_id, urls[0])
                yield

    def _relays(self, source, target):
        entry = target.raft.entries.get(target.disk.member_id)
        route = source.routes.get(entry.peer_url.partition("//")[2]) if entry else None
        if not route or not self.simulated.connects(source, target):
            return False
        assert route.rpartition(":")[0] in target.addresses, f"the relay leads {target.name}'s messages elsewhere"
        if entry.peer_url.startswith("http:"):
            return True
        return covers(target.certificate("PEER_"), host_of(entry.peer_url)) and covers(
            source.certificate("PEER_"), source.address
        )

    def defragment_member(self, **_):
        need(self.host.disk.member_id in self.host.raft.voters, "rpc not supported for learner")
        self._log_in(self.host)
        # The member serves nobody meanwhile, and goes on by itself whatever becomes of the run.
        running = self.host.running
        self.host.running = None
        self.judge.look()
        self.host.running = running
        self.host.disk.wasteful = False

    def disarm_no_space(self):
        self._cluster().full = False

    def disarm_corrupt(self):
        raft = self._cluster()
        voters = [self.simulated.process_of(raft, voter) for voter in raft.voters]
        need(all(voters) and len({machine.disk.flaw for machine in voters}) == 1, "The CORRUPT alarm stays.")
        raft.accused = ()

    def measure_space(self):
        self.key_store["spaces"][self.host.name] = Space(live_values=1)

    def save_history(self, member_id, **_):
        source = self.simulated.process_of(self.host.raft, member_id)
        need(source, "The member gives no snapshot.")
        self._log_in(source)

    def undelete(self, confirm, **_):
        """The simulation has no keys, so there is always one deletion."""
        self._log_in(self.host)
        need(not confirm or self.simulated.takes_writes(self.host.raft), "The cluster takes no writes.")
        deletion = Deletion(5, 5, "5-5-0123abcd", False, KeyGroup("", 1, ("/app/key",)))
        self.key_store["undeleted"] = Undeleted(
            (deletion,), confirmed=deletion if confirm == deletion.confirm else None
        )

    def update_api_server(self, endpoints, member_urls, switch_cluster, rollout, tls, leave_loopback, scheme, **_):
        server = self.host
        vars(server).update({key: path for key, path in vars(tls).items() if path})
        known = {"endpoints": endpoints, "cluster_id": self.step.cluster_id, "member_urls": member_urls}
        goal = desired_endpoints(describe(self.simulated, server), switch=switch_cluster, scheme=scheme, **known)
        need(switch_cluster or leave_loopback or not goal.switches, "The API server uses another cluster.")
        need(not rollout or any(self.simulated.answering(server, url) for url in endpoints), "No endpoint answers.")
        server.endpoints = endpoints if leave_loopback else goal.endpoints

    def await_api_server(self, **_):
        server = next(server for server in self.simulated.servers if server.name == self.host.name)
        need(self.simulated.is_served(server), "The API server does not get ready.")

    def keep_flags_in_kubeadm(self, flags, **_):
        need(self.host.running and self.simulated.is_served(self.host), "The ConfigMap was not changed.")
        merged = {**self.simulated.kubeadm["local"], **flags}
        self.simulated.kubeadm = {"local": {name: value for name, value in merged.items() if value is not None}}

    def describe_stacked_etcd(self, flags, **_):
        kept = self.simulated.kubeadm.get("local", {})
        self.simulated.kubeadm = {"local": kept}
        self.keep_flags_in_kubeadm(differences(flags, kept))

    def declare_etcd_external(self, endpoints, **_):
        need(self.host.running and self.simulated.is_served(self.host), "The ConfigMap was not changed.")
        self.simulated.kubeadm = {"external": sorted(endpoints)}

    def describe_external_etcd(self, **_):
        self.declare_etcd_external(self.host.endpoints)

    def swap_in_client_certificate(self, candidate, **_):
        self.host.pems[self.host.cert_file] = self.host.pems.pop(candidate)

    def stop_api_server(self, **_):
        self.host.running = False
        self.host.kept_stopped = True

    def start_api_server(self, wait, **_):
        self.host.running = True
        self.host.kept_stopped = False
        need(not wait or self.simulated.is_served(self.host), "The API server does not get ready.")

    def write_api_server_ca(self, ca_file, text, **_):
        self.host.pems[ca_file] = text

    def update_timer_program(self):
        self.host.backups = replace(self.host.backups, program=PROGRAM)

    def write_certificates(self, files):
        self.host.pems.update(files)

    def borrow_ca_key(self, ca, path):
        self.key_store[_public_key_of(ca)] = self.host.keys[path]

    def copy_ca_key(self, ca, path, drop=""):
        self.host.keys[path] = self.key_store[_public_key_of(ca)]
        self.host.keys.pop(drop, None)

    def set_ca_key_aside(self, path):
        del self.host.keys[path]

    def issue_certificates(self, requests, days, now, **_):
        for request in requests:
            key = self.host.keys.setdefault(request.key_file, pki.new_key())
            details = {name: getattr(request, name) for name in ("common_name", "unit", "names", "usages")}
            self.host.pems[request.cert_file] = pki.issue(
                pki.read_all(request.ca)[0],
                self.key_store[_public_key_of(request.ca)],
                public_half(key),
                days=days,
                now=now,
                **details,
            )
            self.host.pems[request.cert_file] += request.chain

    def _backups_in_reach(self):
        return (*self.simulated.repository, *self.host.folder, *self.host.local_repository)

    def _cluster(self):
        """The step's cluster, for a call that needs quorum and the role root."""
        reached = [self.host, *map(self.simulated.listening_at, self.step.endpoints)]
        running = (machine for machine in reached if machine and machine.up)
        for machine in running:
            if machine.raft.id == self.step.cluster_id and self.simulated.has_quorum(machine.raft):
                self._log_in(machine)
                return machine.raft
        raise Failure("No endpoint leads to a quorum.")

    def _register(self, raft, peer_url, learner):
        voters = [self.simulated.process_of(raft, voter) for voter in raft.voters]
        oldest = min(parse_version(machine.running_version) for machine in voters if machine)
        need(all(voters) or oldest >= (3, 5, 30), "unhealthy cluster")
        need(not learner or len(raft.voters) == len(raft.entries), "too many learner members in cluster")
        need(all("localhost" not in entry.peer_url for entry in raft.entries.values()), "A member is out of reach.")
        assert not raft.downgrade, "no member can join during a downgrade"
        self.judge.adding(raft)
        member_id = self.simulated.draw()
        # etcd 3.3 does not know the request's field, and adds a voter.
        raft.entries[member_id] = Entry(peer_url, learner=learner and oldest >= (3, 4))
        return member_id

    def _first_start(self):
        settings = self.host.settings
        assert settings.get("ETCD_INITIAL_CLUSTER_STATE") == "existing", f"{self.host.name} creates a second cluster"
        listed = {entry.partition("=")[2] for entry in settings["ETCD_INITIAL_CLUSTER"].split(",")}
        peers = [peer for peer in (self.simulated.listening_at(url, PEER_URLS) for url in sorted(listed)) if peer]
        peers = [peer for peer in peers if peer.raft.id == self.step.cluster_id]
        need(peers, "No peer answers.")
        raft = peers[0].raft
        member_id = _registered(raft, settings[PEER_URLS])
        need(listed == {entry.peer_url for entry in raft.entries.values()}, "member count is unequal")
        need(member_id and not raft.entries[member_id].name, "member has already been bootstrapped")
        need(minor(self.host.binary) >= min(minor(peer.running_version) for peer in peers), "incompatible version")
        # A joiner gets its data from the leader.
        leader = self.simulated.process_of(raft, raft.leader)
        return Disk(raft, member_id, flaw=leader.disk.flaw if leader else "")

    def _new_cluster_disk(self, peer_url, token, keys):
        member_id, cluster_id = founder_ids([peer_url], token)
        return Disk(Raft(cluster_id, keys, {member_id: Entry(peer_url)}), member_id)

    def _restart(self):
        self.stop_member()
        yield
        self.host.enabled = self.host.enabled or self.host.stacked
        self.simulated.start(self.host)
        self.wait_until_healthy(self.host.disk.member_id)

    def _set_aside(self):
        if self.host.disk:
            self.judge.setting_aside(self.host)
            self.host.aside.append(self.host.disk)
            self.host.disk = self.host.trial = None


def _set_peer_url(raft, member_id, peer_url):
    need(_registered(raft, peer_url) in (None, member_id), "Peer URLs already exists")
    assert not raft.entries[member_id].learner or raft.entries[member_id].peer_url == peer_url, "a learner is updated"
    raft.entries[member_id].peer_url = peer_url


def _registered(raft, peer_url):
    return next((member_id for member_id, entry in raft.entries.items() if entry.peer_url == peer_url), None)


def _release(version):
    return next(release for release in RELEASES if matches(release, version))


def _public_key_of(ca):
    return pki.read_all(ca)[0].public_key
