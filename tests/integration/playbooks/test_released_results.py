"""What a release really returned, the checkout returns too, whether or not the documentation names it."""

import json

import pytest
from lab import store
from support import interface
from support.backups import SELDOM
from support.clusters import by_hand, fill
from support.releases import Release, versions

ROLES = """
- hosts: etcd
  gather_facts: false
  tasks:
    - ansible.builtin.import_role: {name: quorate.etcd.etcd, tasks_from: backup}
    - ansible.builtin.set_fact: {after_backup: "{{ etcd_result }}"}
    - ansible.builtin.import_role: {name: quorate.etcd.etcd, tasks_from: export}
    - ansible.builtin.set_fact: {after_export: "{{ etcd_result }}"}
    - ansible.builtin.import_role: {name: quorate.etcd.etcd, tasks_from: status}
    - ansible.builtin.copy:
        content: "{{ {'etcd_result': [after_backup, after_export, etcd_result]} | to_json }}"
        dest: "{{ results_file }}"
      delegate_to: localhost
"""
BACKUPS = """
- hosts: etcd
  gather_facts: false
  tasks:
    - ansible.builtin.import_role: {name: quorate.etcd.etcd, tasks_from: backup}
    - ansible.builtin.set_fact: {after_backup: "{{ etcd_result }}"}
    - ansible.builtin.import_role: {name: quorate.etcd.etcd, tasks_from: verify_backup}
      vars: {etcd_restore_backup: latest}
    - ansible.builtin.set_fact: {after_drill: "{{ etcd_result }}"}
    - ansible.builtin.import_role: {name: quorate.etcd.etcd, tasks_from: status}
    - ansible.builtin.copy:
        content: "{{ {'etcd_result': [after_backup, after_drill, etcd_result]} | to_json }}"
        dest: "{{ results_file }}"
      delegate_to: localhost
"""
MODULES = """
- hosts: etcd
  gather_facts: false
  tasks:
    - quorate.etcd.etcd_node_info:
        details: "{{ details }}"
      become: true
      register: node
    - quorate.etcd.etcd_info:
        endpoints: "{{ node.cluster.members[0].client_urls }}"
        ca_cert: "{{ tls[0] }}"
        client_cert: "{{ tls[1] }}"
        client_key: "{{ tls[2] }}"
      become: true
      register: info
    - ansible.builtin.copy:
        content: "{{ {'etcd_node_info': node, 'etcd_info': info} | to_json }}"
        dest: "{{ results_file }}"
      delegate_to: localhost
"""
# The keys that need a schedule, a repository or a drill. They have a test of their own.
OF_BACKUPS = ("backup_schedule ", "verified_backup", "snapshot repository")
RECORD = {
    "format": 1,
    "serial": 3,
    "removals": [{"id": "a1", "name": "old", "host": "old", "peer_urls": [], "client_urls": []}],
    "restore": {"source": "survivor", "replaces": "b2", "token": "t", "founder": "etcd1", "finished": True},
    "rotation": {"old": ["c3"], "new": "", "phase": "finished"},
}


def keys_of(value, path=""):
    """Each nested key as (path, type), and as (path, None) for what is only asked to be there."""
    found = {(path, None)} if value is None else {(path, None), (path, type(value).__name__)}
    if isinstance(value, dict):
        found = found.union(*(keys_of(item, f"{path} {key}".strip()) for key, item in value.items()))
    if isinstance(value, list):
        found = found.union(*(keys_of(item, path) for item in value))
    return found


def returned(code, playbook, folder, variables):
    """The keys that the playbook has left in its results and in the report."""
    folder.mkdir()
    (folder / "playbook.yml").write_text(playbook)
    files = {"results_file": str(folder / "results.json"), "etcd_report_file": str(folder / "report.json")}
    code.playbook(folder / "playbook.yml", vars={**variables, **files})
    report = {path.stem: json.loads(path.read_text()) for path in folder.glob("report.json")}
    return keys_of({**json.loads((folder / "results.json").read_text()), **report})


def promised(version, *, of_backups):
    names = [name for name in interface.released(version) if name.startswith(("etcd_result ", "report "))]
    return {(name, None) for name in names if name.partition(" ")[2].startswith(OF_BACKUPS) == of_backups}


@pytest.mark.parametrize("version", versions())
def test_every_key_that_the_release_returned_is_returned_with_its_type(lab, tmp_path, version):
    release = Release(lab, version, tmp_path / "release")
    (host,) = by_hand(lab, 1, shape="kubeadm", settings={"ETCD_QUOTA_BACKEND_BYTES": 2_000_000})

    def results(code, playbook, folder):
        variables = {
            "details": interface.released(version)["module etcd_node_info option details"]["choices"],
            "tls": list(host.tls),
            "etcd_backup_fetch": str(folder / "fetched"),
            "etcd_export_dir": str(folder / "export"),
            "etcd_export_allow_used": True,
        }
        return returned(code, playbook, folder, variables)

    # An empty list hides the keys of its entries, so the host gets a finding, then a problem, a record and an alarm.
    host.run("systemctl disable etcd")
    old, new = results(release, ROLES, tmp_path / "old-roles"), results(lab, ROLES, tmp_path / "new-roles")
    assert promised(version, of_backups=False) - old == set()
    assert old - new == set()

    host.run("echo 'export ETCD_LOG_LEVEL=info' >> /etc/etcd/etcd.conf")
    record = {**RECORD, "cluster_id": lab.etcd.status(host).cluster_id}
    host.write("/var/lib/quorate-etcd/etcd.json", json.dumps(record))
    assert "space exceeded" in fill(host, 20).stderr
    old, new = results(release, MODULES, tmp_path / "old-modules"), results(lab, MODULES, tmp_path / "new-modules")
    assert {path for path, _ in old} >= {
        "etcd_info alarms kind",
        "etcd_info leader id",
        "etcd_node_info cluster alarms kind",
        "etcd_node_info cluster members id",
        "etcd_node_info record removals id",
        "etcd_node_info record restore source",
        "etcd_node_info record rotation phase",
        "etcd_node_info setup origins ETCD_NAME line",
        "etcd_node_info setup problems code",
    }
    assert old - new == set()


@pytest.mark.slow
@pytest.mark.parametrize("version", versions(since="1.1.0"))
def test_every_key_about_a_schedule_a_repository_or_a_drill_is_returned_with_its_type(lab, tmp_path, version):
    release = Release(lab, version, tmp_path / "release")
    store.offer_restic(by_hand(lab, 1))
    variables = {
        "etcd_backup_schedule": SELDOM,
        "etcd_backup_keep": 5,
        "etcd_backup_repository": "/srv/restic",
        "etcd_backup_password": "secret",
    }
    old = returned(release, BACKUPS, tmp_path / "old", variables)
    new = returned(lab, BACKUPS, tmp_path / "new", variables)
    assert promised(version, of_backups=True) - old == set()
    assert old - new == set()
