"""The broken states from which the advice of `status` must lead back to a healthy cluster."""

from collections.abc import Callable
from dataclasses import dataclass, field

from support import moving
from support.breakages import ahead, backups, disks, first_steps, hands, logins, tls, units
from support.broken_states import apiserver_causes, causes, scenes
from support.broken_states.scenes import Scene, plain, secured
from support.clusters import boot
from support.srv_clusters import lose_the_whole_disk, old_srv_cluster


@dataclass(frozen=True)
class State:
    name: str
    # The first report must have a finding of this code: an error, or the effect of one.
    code: str
    cause: Callable
    build: Callable = field(default=plain(3))
    # What a person does to the scene when a finding has no fix.
    by_hand: Callable | None = None
    # Whether that person then runs the command that the finding prints, and so accepts its cost.
    consents: bool = False
    # The hosts to which a client writes throughout. It is None where one client cannot last from start to end.
    witnessed: slice | None = field(default_factory=lambda: slice(None))
    holds_data: bool = True
    # The code that is right instead, where the cluster's past decides what etcd does in this state.
    other_code: str = ""
    # Whether other cases can follow it on the same cluster, and what must be undone before they do.
    in_a_row: bool = True
    afterwards: Callable | None = None


def on_last(breakage, *args):
    return lambda scene: breakage(scene.last, *args)


def on_all(breakage):
    return lambda scene: breakage(scene.hosts)


def bad_line(name, code, line):
    def delete(scene):
        scene.last.write(units.ENV, scene.last.read(units.ENV).replace(f"{line}\n", ""))

    return State(name, code, on_last(units.append, line), by_hand=delete)


def _in_shell(host, command):
    return lambda scene: getattr(scene, host).run(command)


_FIRST_TWO = slice(2)

STATES = (
    # The process and its unit.
    State("stopped", "member-down", on_last(units.stop)),
    State("masked", "member-down", on_last(units.mask), by_hand=_in_shell("last", "systemctl unmask etcd")),
    State("frozen", "member-down", on_last(units.freeze)),
    State("majority-stopped", "no-quorum", causes.stop_the_majority),
    State("unseen", "health-unknown", on_all(units.hide_from_the_collection), by_hand=on_all(units.install_etcdctl)),
    # Hosts and the network.
    State("host-lost", "member-down", causes.lose_a_host, consents=True, witnessed=_FIRST_TWO),
    State("majority-lost", "no-quorum", causes.lose_the_majority, consents=True, witnessed=slice(1)),
    State(
        "ssh-firewalled",
        "pending",
        lambda scene: scene.last.block_port(22, reject=True),
        by_hand=lambda scene: scene.last.unblock_port(22),
    ),
    State("reinstalled", "lost-data", causes.reinstall),
    State("readdressed", "moved", lambda scene: scene.last.readdress()),
    State("all-readdressed", "moved", moving.boot_elsewhere, secured, witnessed=None),
    State("the-only-host-readdressed", "moved", moving.boot_elsewhere, plain(1), consents=True, witnessed=None),
    State(
        "readdress-interrupted",
        "readdress-unfinished",
        moving.boot_elsewhere_and_interrupt,
        witnessed=None,
        in_a_row=False,
    ),
    State(
        "control-plane-readdressed",
        "moved",
        moving.boot_elsewhere,
        scenes.one_control_plane,
        by_hand=lambda scene: moving.run_kubeadms_commands(scene.lab, scene.first),
        witnessed=None,
    ),
    State(
        "firewalled",
        "blocked-peer-port",
        causes.block_the_peer_port,
        by_hand=lambda scene: scene.last.unblock_port(2380),
    ),
    State(
        "client-port-firewalled",
        "blocked-client-port",
        lambda scene: scene.last.block_port(2379, reject=True),
        by_hand=lambda scene: scene.last.unblock_port(2379),
    ),
    # The disk and the data directory.
    # A member that has the state `existing` begins an empty log, and panics when the leader expects more of it.
    State("wiped", "lost-data", on_last(disks.wipe), other_code="member-down"),
    State("log-deleted", "lost-data", on_last(disks.delete_the_log), other_code="member-down"),
    State("log-damaged", "member-down", on_last(disks.damage_the_log)),
    State("database-deleted", "member-down", on_last(disks.delete_the_database)),
    State("database-truncated", "member-down", on_last(disks.truncate_the_database)),
    State("database-overwritten", "member-down", on_last(disks.overwrite_the_database)),
    State("wrong-owner", "member-down", on_last(disks.give_the_log_to_root), by_hand=on_last(disks.give_the_data_back)),
    State(
        "wrong-owner-in-the-state-new",
        "member-down",
        on_last(disks.give_the_log_to_root, "new"),
        by_hand=on_last(disks.give_the_data_back),
    ),
    State(
        "disk-full",
        "member-down",
        on_last(disks.fill_the_disk),
        by_hand=on_last(disks.free_the_disk),
        consents=True,
        afterwards=on_last(disks.leave_the_small_disk),
    ),
    State("quota-exceeded", "alarm", on_last(disks.exceed_the_quota), plain(3, settings=disks.SMALL_QUOTA)),
    State("value-altered", "data-differs", on_last(disks.alter_a_value)),
    State("value-altered-on-the-leader", "data-differs", causes.alter_the_leader),
    State("corrupt-alarm", "data-differs", causes.raise_corrupt, plain(3, settings=disks.CHECKS_ITSELF)),
    # What has not stopped the member yet.
    State(
        "disk-nearly-full",
        "disk-space",
        on_last(ahead.leave_one_mebibyte),
        by_hand=on_last(disks.free_the_disk),
        afterwards=on_last(disks.leave_the_small_disk),
    ),
    State(
        "wrong-owner-while-it-runs",
        "cannot-start",
        on_last(ahead.take_the_database_from_etcds_user),
        by_hand=on_last(disks.give_the_data_back),
    ),
    State("quota-nearly-reached", "quota", on_last(ahead.nearly_fill_the_quota), plain(3, settings=disks.SMALL_QUOTA)),
    State(
        "certificate-ends-today",
        "certificate-expiry",
        lambda scene: ahead.let_a_certificate_last_an_hour(scene.last, scene.authority),
        secured,
    ),
    State(
        "ca-ends-this-week",
        "ca-expiry",
        lambda scene: ahead.let_the_ca_last_two_days(scene.hosts, scene.authority),
        secured,
        consents=True,
        witnessed=None,
    ),
    State(
        "host-renamed",
        "data-left-behind",
        on_last(ahead.rename_and_restart),
        lambda lab: Scene(lab, [ahead.found_under_the_hosts_name(lab)]),
        by_hand=on_last(ahead.name_the_old_data_dir),
        witnessed=None,
    ),
    # Membership that was changed by hand.
    State("removed", "removed-member", lambda scene: hands.remove(scene.last, scene.first), consents=True),
    State(
        "removed-and-added-again",
        "unstarted-voter",
        lambda scene: hands.remove_and_add_again(scene.last, scene.first),
        plain(2),
    ),
    State("added-and-never-started", "unstarted-voter", causes.add_a_voter, plain(2, 1)),
    State("added-at-the-cost-of-quorum", "unstarted-voter", causes.add_a_voter, plain(1, 1)),
    State("added-as-new", "state-new", causes.add_a_voter_with(state="new"), plain(2, 1)),
    State("added-with-a-short-list", "initial-cluster", causes.add_a_voter_that_lists_too_few, plain(2, 1)),
    State("added-with-a-taken-name", "duplicate-name", causes.add_a_voter_with(names={"etcd3": "etcd1"}), plain(2, 1)),
    State("renamed-to-a-taken-name", "duplicate-name", causes.rename_to_the_first, by_hand=causes.rename_back),
    State("restored-alone", "lost-data", on_last(hands.restore_alone), consents=True, witnessed=_FIRST_TWO),
    State(
        "cloned",
        "duplicate-host",
        lambda scene: hands.clone(scene.hosts[2], scene.last),
        plain(3, 1),
        by_hand=causes.keep_three,
        witnessed=_FIRST_TWO,
    ),
    State(
        "founded-on-localhost",
        "localhost-peer-url",
        lambda s: s.hosts.append(s.lab["etcd2"]),
        scenes.found_on_localhost,
        consents=True,
    ),
    State(
        "added-at-the-client-port-of-a-founder-on-localhost",
        "no-quorum",
        causes.add_to_the_founder_at_the_client_port,
        scenes.found_on_localhost,
        consents=True,
        witnessed=None,
    ),
    State(
        "started-by-the-package-on-every-host",
        "foreign-data",
        lambda scene: first_steps.configure_too_late([scene.first, scene.last], scene.hosts),
        scenes.use_the_second_package_cluster,
        witnessed=slice(1, 2),
    ),
    # The inventory and the collection's own jobs.
    State(
        "never-founded",
        "no-cluster",
        lambda scene: None,
        lambda lab: Scene(lab, boot(lab, 1)),
        by_hand=lambda scene: scene.lab.playbook("cluster", vars={"etcd_bootstrap_size": 1, "etcd_tls": "disabled"}),
        witnessed=None,
        holds_data=False,
    ),
    State("stale-data", "foreign-data", causes.leave_foreign_data, plain(2, 1), consents=True, witnessed=_FIRST_TWO),
    State("another-cluster-listed", "two-clusters", causes.list_another_cluster, by_hand=causes.keep_three),
    State("restore-interrupted", "restore-unfinished", causes.interrupt_a_restore, by_hand=causes.abandon_the_restore),
    State(
        "wrong-password",
        "access-denied",
        causes.enable_authentication,
        by_hand=causes.give_the_password,
        witnessed=None,
        afterwards=causes.disable_authentication,
    ),
    State(
        "root-password-lost",
        "access-denied",
        logins.lose_the_password,
        by_hand=logins.reset_the_password,
        witnessed=None,
        in_a_row=False,
    ),
    State(
        "srv-member-lost-its-disk",
        "lost-data",
        lambda scene: lose_the_whole_disk(scene.last, scene.hosts),
        lambda lab: Scene(lab, old_srv_cluster(lab, named_as_hosts=True)),
    ),
    # Backups.
    State(
        "disks-reverted",
        "history-reset",
        lambda scene: backups.revert_the_disks(scene.lab, scene.hosts),
        consents=True,
        witnessed=None,
        in_a_row=False,
    ),
    State(
        "timers-stopped",
        "backup-stale",
        lambda scene: backups.stop_the_timers(scene.lab, scene.hosts),
        in_a_row=False,
    ),
    # The settings.
    bad_line("comment-after-a-value", "glued-comment", 'ETCD_SNAPSHOT_COUNT="5000"  #tuned'),
    bad_line("line-for-a-shell", "unreadable-line", "export ETCD_SNAPSHOT_COUNT=5000"),
    bad_line("flag-beside-its-variable", "flag-and-variable", 'DAEMON_ARGS="--name etcd3"'),
    bad_line("new-cluster-forced", "force-new-cluster", "ETCD_FORCE_NEW_CLUSTER=true"),
    # Certificates.
    State(
        "certificates-expired", "certificate", lambda s: tls.let_the_certificates_expire(s.last, s.authority), secured
    ),
    State("certificate-deleted", "certificate", on_last(tls.delete_the_server_certificate), secured),
    State(
        "ca-expired",
        "ca-expired",
        lambda scene: tls.let_the_ca_expire(scene.hosts, scene.authority),
        secured,
        consents=True,
        witnessed=None,
    ),
    # API servers.
    State(
        "api-server-on-the-peer-port",
        "apiserver-peer-port",
        lambda scene: apiserver_causes.start_api_server(scene, 2380),
        afterwards=apiserver_causes.stop_the_api_server,
    ),
    State(
        "api-server-on-a-removed-member",
        "apiserver-stale",
        apiserver_causes.strand_the_api_server,
        witnessed=_FIRST_TWO,
        afterwards=apiserver_causes.stop_the_api_server,
    ),
    State(
        "api-server-certificate-expired",
        "apiserver-locked-out",
        apiserver_causes.expire_the_api_servers_certificate,
        secured,
    ),
    State(
        "api-server-certificate-expires-today",
        "certificate-expiry",
        apiserver_causes.give_the_api_server_an_hour,
        secured,
    ),
    State(
        "api-server-stopped",
        "apiserver-down",
        apiserver_causes.kill_the_api_server,
        by_hand=apiserver_causes.start_the_api_server_again,
        afterwards=apiserver_causes.stop_the_api_server,
    ),
    State(
        "api-server-kept-stopped",
        "apiserver-stopped",
        apiserver_causes.hold_the_api_server,
        by_hand=apiserver_causes.release_the_api_server,
        afterwards=apiserver_causes.stop_the_api_server,
    ),
    State(
        "probes-at-a-closed-port",
        "cannot-start",
        apiserver_causes.move_the_probes(2381, 2391),
        scenes.one_control_plane,
        by_hand=apiserver_causes.move_the_probes(2391, 2381),
        witnessed=None,
    ),
    State(
        "manifest-beside-its-copy",
        "shadowed-manifest",
        apiserver_causes.shadow_the_manifest,
        by_hand=_in_shell("first", "mv /etc/kubernetes/manifests/*.bak /root"),
        in_a_row=False,
    ),
    State(
        "wrong-api-server-file",
        "unreadable-apiserver",
        apiserver_causes.name_a_wrong_api_server_file,
        by_hand=lambda scene: scene.variables.clear(),
        afterwards=apiserver_causes.stop_the_api_server,
    ),
)

CODES = frozenset(state.code for state in STATES)
