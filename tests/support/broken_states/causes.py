"""What breaks a cluster, and what a person does to mend it."""

from lab import etcd, handbuilt, wait_until
from support.breakages import disks, first_steps, hands, units

PASSWORD = "a-long-password"


def stop_the_majority(scene):
    for host in scene.hosts[1:]:
        units.stop(host)
    units.wait_leaderless(scene.first)


def lose_the_majority(scene):
    units.make_leader(scene.first, scene.hosts)
    units.lose_quorum(scene.hosts[:1], scene.hosts[1:])
    del scene.hosts[1:]


def lose_a_host(scene):
    units.make_leader(scene.first, scene.hosts)
    scene.hosts.pop().power_off()


def reinstall(scene):
    units.make_leader(scene.first, scene.hosts)
    scene.last.reinstall()


def alter_the_leader(scene):
    disks.alter_a_value(scene.last)
    units.make_leader(scene.last, scene.hosts)


def raise_corrupt(scene):
    disks.alter_a_value(scene.last)
    disks.wait_for_corrupt_alarm(scene.first)


def add_a_voter(scene):
    handbuilt.register(scene.last, scene.first)


def add_a_voter_with(**options):
    def cause(scene):
        add_a_voter(scene)
        handbuilt.lay_out(scene.last, **{"members": scene.hosts, "state": "existing", **options})

    return cause


def add_a_voter_that_lists_too_few(scene):
    add_a_voter_with(members=scene.hosts[1:])(scene)
    units.start_in_vain(scene.last)


def block_the_peer_port(scene):
    units.make_leader(scene.first, scene.hosts)
    scene.last.block_port(2380)


def add_to_the_founder_at_the_client_port(scene):
    scene.hosts.append(scene.lab["etcd2"])
    first_steps.add_at_the_client_port(scene.last, scene.first)
    units.wait_leaderless(scene.first)


def leave_foreign_data(scene):
    units.found_alone(scene.last)
    units.stop(scene.last)


def list_another_cluster(scene):
    handbuilt.cluster(scene.lab.add("other1", "other2"))
    scene.hosts += [scene.lab["other1"], scene.lab["other2"]]


def keep_three(scene):
    del scene.hosts[3:]


def interrupt_a_restore(scene):
    folder = scene.lab.workspace.scratch("snapshots")
    variables = hands.restore_variables(scene.lab, folder, scene.first, scene.groups)
    hands.kill_restore_after_its_note(scene.lab, variables, scene.groups)


def abandon_the_restore(scene):
    scene.lab.playbook("restore", scene.groups, vars={"etcd_abandon": True})


def enable_authentication(scene):
    units.enable_authentication(scene.first, PASSWORD)
    scene.etcdctl_options = (f"--user=root:{PASSWORD}",)
    scene.variables |= {"etcd_auth_user": "root", "etcd_auth_password": "a-wrong-password"}


def give_the_password(scene):
    scene.variables["etcd_auth_password"] = PASSWORD


def disable_authentication(scene):
    scene.first.etcdctl(*scene.etcdctl_options, "auth", "disable")


def rename_to_the_first(scene):
    units.set_to(scene.last, "ETCD_NAME", scene.first.name)
    units.restart(scene.last)
    wait_until(lambda: len({member.name for member in etcd.members(scene.first)}) == 2, "the new name")


def rename_back(scene):
    units.set_to(scene.last, "ETCD_NAME", scene.last.name)
    units.restart(scene.last)
