"""The plan's operations, acting on a simulated world as the real ones act on hosts.

They fail where etcd or a host would. They leave out the real operations' second look at the safety rules, so that
the planner alone has to keep them. Each `yield` is a moment at which the world is judged, and a run may be killed.
"""

from ansible_collections.quorate.etcd.plugins.module_utils._apiserver.wanted import wanted
from ansible_collections.quorate.etcd.plugins.module_utils._node.record import record_from
from ansible_collections.quorate.etcd.plugins.module_utils._node.software import matches
from ansible_collections.quorate.etcd.plugins.module_utils._version import minor, parse_version
from ansible_collections.quorate.etcd.plugins.plugin_utils import _pki
from ansible_collections.quorate.etcd.plugins.plugin_utils._planner.identity import founder_ids

from .estate import NOW, PEER_URLS, Disk, Entry, Raft, public_half
from .observation import describe

RELEASES = ("3.5.32", "3.5.30", "3.5.16", "3.4.23", "3.3.27", "3.6.11")


class Failure(Exception):
    """An operation has failed, as it would on a real host."""


def need(condition, cause):
    if not condition:
        raise Failure(cause)


class Operations:
    """One host's part in one step. The operation `family.name` is the method `family_name`."""

    def __init__(self, estate, judge, safe, step, host):
        self.estate, self.judge, self.safe, self.step = estate, judge, safe, step
        self.host = next(s for s in estate.servers if s.name == host) if step.on_apiserver else estate[host]

    def perform(self, operations):
        for operation in operations:
            yield from getattr(self, operation.name.replace(".", "_"))(**operation.arguments) or ()
            yield

    def _changes_nothing(self, **arguments):
        pass

    checks_ports = checks_reach = checks_source = tls_share = restore_room = install_fetch = _changes_nothing
    maintenance_snapshot = maintenance_compact = _changes_nothing

    def install_provide(self, version, live_version, **_):
        if not self.host.binary or not matches(self.host.binary, version):
            self.host.binary = _release(version or live_version)

    def install_upgrade(self, version, **_):
        if not matches(self.host.binary, version):
            self.host.binary = _release(version)
        yield
        yield from self._cycle()

    def join_clear(self, **_):
        self.host.running = None
        self._set_aside()

    def join_prepare(self, settings, **_):
        self.member_configure({"ETCD_DATA_DIR": "/var/lib/etcd", **settings})
        self.host.enabled = True

    def join_found(self, member_id):
        need(not self.host.disk, "The founder holds data.")
        self.judge.founding()
        settings = self.host.settings
        self.host.disk = self._born(settings[PEER_URLS], settings["ETCD_INITIAL_CLUSTER_TOKEN"], "new")
        self.estate.raft = self.host.raft
        settings["ETCD_INITIAL_CLUSTER_STATE"] = "new"
        self.estate.start(self.host)
        yield
        settings["ETCD_INITIAL_CLUSTER_STATE"] = "existing"
        self.member_settle(member_id)

    def join_join(self, name, peer_urls, learner, **_):
        host, raft = self.host, self._cluster()
        need(name, "A member needs a name.")
        member_id = _registered(raft, peer_urls[0]) or self._register(raft, peer_urls[0], learner)
        yield
        need(not host.disk or (host.raft, host.disk.member_id) == (raft, member_id), "The joiner holds other data.")
        names = {key: entry.name or f"member-{key}" for key, entry in raft.entries.items()} | {member_id: name}
        listing = ",".join(sorted(f"{names[key]}={entry.peer_url}" for key, entry in raft.entries.items()))
        self.member_configure({"ETCD_INITIAL_CLUSTER": listing, "ETCD_INITIAL_CLUSTER_STATE": "existing"})
        self.member_start()
        yield
        self.member_settle(member_id)
        raft.entries[member_id].learner = False

    def member_configure(self, settings, **_):
        self.host.settings = {
            key: value for key, value in {**self.host.settings, **settings}.items() if value is not None
        }

    def member_record(self, content, **_):
        self.host.record = record_from(content)

    def member_start(self):
        if not self.host.up:
            self.host.disk = self.host.disk or self._first_start()
            self.estate.start(self.host)

    def member_settle(self, member_id):
        self.estate.let_time_pass()
        need(self.host.up and self.host.disk.member_id == member_id, "The member does not run.")
        need(self.estate.has_quorum(self.host.raft), "There is no quorum yet.")

    def member_restart(self, settings, **_):
        self.member_configure(settings)
        yield
        yield from self._cycle()

    def member_remove(self, member_id):
        self.judge.removing(member_id)
        self._cluster().entries.pop(member_id, None)

    def member_retire(self, **_):
        self.host.running, self.host.enabled = None, False
        yield
        self._set_aside()

    def member_readdress(self, member_id, peer_urls):
        self._cluster().entries[member_id].peer_url = peer_urls[0]

    def maintenance_defragment(self, **_):
        # The member serves nobody meanwhile, and goes on by itself whatever becomes of the run.
        running, self.host.running = self.host.running, None
        self.judge.look()
        self.host.running, self.host.disk.wasteful = running, False

    def maintenance_disarm(self):
        self._cluster().full = False

    def restore_stage(self, source, peer_urls, token, **_):
        host = self.host
        if any(disk and disk.raft.id == self.step.cluster_id for disk in (host.staged, host.disk)):
            return
        need(source or (host.disk and not host.up), "The survivor runs, or has no data.")
        host.staged = self._born(peer_urls[0], token, "snapshot" if source else host.raft.keys)
        host.staged.commit = 0 if source else host.disk.commit

    def restore_halt(self):
        if not self.host.disk or self.host.raft.id != self.step.cluster_id:
            self.host.running = None

    def restore_shelve(self):
        self.restore_halt()
        yield
        if self.host.disk and self.host.raft.id != self.step.cluster_id:
            self._set_aside()

    def restore_activate(self):
        host = self.host
        if host.staged:
            need(not host.disk, "The data directory is not empty.")
            self.judge.restoring(host.staged)
            host.disk, host.staged = host.staged, None
            self.estate.raft = host.raft
        need(host.disk and host.raft.id == self.step.cluster_id, "The restored data is missing.")

    def apiserver_update(self, endpoints, member_urls, switch_cluster, rollout=True, **options):
        server = self.host
        for key in {"ca_file", "cert_file", "key_file"} & set(options):
            setattr(server, key, options[key])
        known = {"endpoints": endpoints, "cluster_id": self.step.cluster_id, "member_urls": member_urls}
        goal = wanted(describe(self.estate, server), switch=switch_cluster, **known)
        need(switch_cluster or not goal.switches, "The API server uses another cluster.")
        need(not rollout or any(self.estate.answering(server, url) for url in endpoints), "No endpoint answers.")
        server.endpoints = goal.endpoints

    def apiserver_stop(self, **_):
        self.host.running, self.host.held = False, True

    def apiserver_start(self, **_):
        self.host.running, self.host.held = True, False
        need(self.estate.is_served(self.host), "The API server does not get ready.")

    def tls_write(self, files):
        self.host.pems.update(files)

    def controller_borrow_ca_key(self, ca, path):
        self.safe[ca] = self.host.keys[path]

    def controller_copy_ca_key(self, ca, path, drop=""):
        self.host.keys[path] = self.safe[ca]
        self.host.keys.pop(drop, None)

    def controller_issue(self, requests, days, **_):
        for request in requests:
            key = self.host.keys.setdefault(request["key_file"], _pki.new_key())
            details = {name: request[name] for name in ("common_name", "unit", "names", "usages")}
            self.host.pems[request["cert_file"]] = _pki.issue(
                _pki.read_all(request["ca"])[0],
                self.safe[request["ca"]],
                public_half(key),
                days=days,
                now=NOW,
                **details,
            )

    def _cluster(self):
        reached = [self.host, *map(self.estate.listening_at, self.step.endpoints)]
        rafts = (machine.raft for machine in reached if machine and machine.up)
        raft = next((raft for raft in rafts if raft.id == self.step.cluster_id and self.estate.has_quorum(raft)), None)
        need(raft, "No endpoint leads to a quorum.")
        return raft

    def _register(self, raft, peer_url, learner):
        voters = [self.estate.process_of(raft, voter) for voter in raft.voters]
        oldest = min(parse_version(machine.running_version) for machine in voters if machine)
        need(all(voters) or oldest >= (3, 5, 30), "unhealthy cluster")
        need(not learner or len(raft.voters) == len(raft.entries), "too many learner members in cluster")
        need(all("localhost" not in entry.peer_url for entry in raft.entries.values()), "A member is out of reach.")
        self.judge.adding(raft)
        member_id = self.estate.draw()
        # etcd 3.3 does not know the request's field, and adds a voter.
        raft.entries[member_id] = Entry(peer_url, learner=learner and oldest >= (3, 4))
        return member_id

    def _first_start(self):
        settings = self.host.settings
        assert settings.get("ETCD_INITIAL_CLUSTER_STATE") == "existing", f"{self.host.name} founds a second cluster"
        listed = {entry.partition("=")[2] for entry in settings["ETCD_INITIAL_CLUSTER"].split(",")}
        peers = [peer for peer in (self.estate.listening_at(url, PEER_URLS) for url in sorted(listed)) if peer]
        peers = [peer for peer in peers if peer.raft.id == self.step.cluster_id]
        need(peers, "No peer answers.")
        raft = peers[0].raft
        member_id = _registered(raft, settings[PEER_URLS])
        need(listed == {entry.peer_url for entry in raft.entries.values()}, "member count is unequal")
        need(member_id and not raft.entries[member_id].name, "member has already been bootstrapped")
        need(minor(self.host.binary) >= min(minor(peer.running_version) for peer in peers), "incompatible version")
        return Disk(raft, member_id)

    def _born(self, peer_url, token, keys):
        member_id, cluster_id = founder_ids([peer_url], token)
        return Disk(Raft(cluster_id, keys, {member_id: Entry(peer_url)}), member_id)

    def _cycle(self):
        self.host.running = None
        yield
        self.estate.start(self.host)
        self.member_settle(self.host.disk.member_id)

    def _set_aside(self):
        if self.host.disk:
            self.judge.setting_aside(self.host)
            self.host.aside.append(self.host.disk)
            self.host.disk = None


def _registered(raft, peer_url):
    return next((member_id for member_id, entry in raft.entries.items() if entry.peer_url == peer_url), None)


def _release(version):
    return next(release for release in RELEASES if matches(release, version))
