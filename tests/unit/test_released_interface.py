"""Whatever a release offered, the checkout still offers, or the changelog has an upgrade step for it."""

import shutil
from fnmatch import fnmatchcase

import pytest
from lab import checkout
from support import interface
from support.releases import NEWEST, RELEASES, versions

# Each break that a major release has accepted, with the names that its entry in `breaking_changes` must hold.
# A key is the sentence with which the test below reports the break. In it, `*` stands for any text.
ACCEPTED_BREAKS = {
    "module etcd_snapshot option keep changed its default from 7 to null.": ("etcd_snapshot", "keep"),
    "role etcd * option etcd_backup_keep changed its default from 7 to null.": ("etcd_backup_keep",),
}
OPTION = "module m option o"


@pytest.fixture(scope="module")
def current():
    return interface.describe(checkout.collections_path())


@pytest.mark.parametrize("version", versions())
def test_nothing_that_was_released_is_gone_or_changed(version, current):
    released = interface.released(version)
    assert {name.split()[0] for name in released} == {
        "action_group",
        "etcd_result",
        "module",
        "playbook",
        "report",
        "role",
    }
    found = interface.breaks(released, current)
    assert interface.unexplained(found, ACCEPTED_BREAKS, interface.upgrade_steps(version)) == []


def test_each_accepted_break_is_a_real_one(current):
    found = [sentence for version in RELEASES for sentence in interface.breaks(interface.released(version), current)]
    assert [pattern for pattern in ACCEPTED_BREAKS if not any(fnmatchcase(one, pattern) for one in found)] == []


def test_an_accepted_break_needs_an_upgrade_step_that_names_it():
    found = ["role r a option keep is gone.", "role r b option keep is gone.", "role r a option other is gone."]
    accepted = {"role r * option keep is gone.": ("r", "keep")}
    assert interface.unexplained(found, accepted, ["The role r has lost ``keep``. Leave it out."]) == found[2:]
    for steps in ([], ["The role r has lost ``keep_days``."], ["The role r is new.", "We keep it."]):
        assert interface.unexplained(found, accepted, steps) == found


def test_upgrade_steps_come_from_later_releases_and_from_fragments(tmp_path):
    (tmp_path / "changelogs/fragments").mkdir(parents=True)
    (tmp_path / "changelogs/fragments/one.yml").write_text("{breaking_changes: [pending], bugfixes: [fixed]}")
    (tmp_path / "changelogs/changelog.yaml").write_text(
        "releases: {2.0.0: {changes: {breaking_changes: [done]}}, 10.0.0: {changes: {breaking_changes: [later]}}}"
    )
    assert interface.upgrade_steps("2.0.0", tmp_path) == ["later", "pending"]


def test_damage_to_a_copy_of_the_collection_is_found(tmp_path):
    root = tmp_path / "ansible_collections" / "quorate" / "etcd"
    for folder in ("docs", "meta", "playbooks", "plugins", "roles"):
        shutil.copytree(checkout.ROOT / folder, root / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for path in ("playbooks/defrag.yml", "plugins/modules/etcd_restore.py", "roles/etcd/tasks/replace.yml"):
        (root / path).unlink()
    for path, old, new in (
        ("meta/runtime.yml", "- etcd_info", "- another"),
        ("roles/etcd/meta/argument_specs.yml", "default: etcd\n", "default: members\n"),
        ("plugins/modules/etcd_info.py", " raft_term:", " term:"),
        ("docs/roles.md", "`raft_lag`", "`lag`"),
    ):
        (root / path).write_text((root / path).read_text().replace(old, new))
    assert set(interface.breaks(interface.released(NEWEST), interface.describe(tmp_path))) >= {
        "playbook defrag is gone.",
        "module etcd_restore is gone.",
        "role etcd replace is gone.",
        "action_group etcd etcd_info is gone.",
        'role etcd main option etcd_group changed its default from "etcd" to "members".',
        "module etcd_info return members raft_term is gone.",
        "etcd_result members raft_lag is gone.",
        "report members raft_lag is gone.",
    }


@pytest.mark.parametrize(
    ("was", "now", "change"),
    [
        ({"type": "str"}, {"type": "int"}, 'changed its type from "str" to "int"'),
        ({"elements": "str"}, {"elements": "dict"}, 'changed its elements from "str" to "dict"'),
        ({"default": 5}, {"default": 6}, "changed its default from 5 to 6"),
        ({"default": 0}, {"default": False}, "changed its default from 0 to false"),
        ({"default": False}, {}, "changed its default from false to null"),
        ({}, {"default": "a"}, 'changed its default from null to "a"'),
        ({}, {"required": True}, "became required"),
        ({"aliases": ["a", "b"]}, {"aliases": ["b"]}, "lost the alias a"),
        ({"choices": ["a", "b"]}, {"choices": ["b", "c"]}, "lost the choice 'a'"),
        ({}, {"choices": ["a"]}, "takes only some values now"),
    ],
)
def test_an_incompatible_change_is_named(was, now, change):
    assert interface.breaks({OPTION: was}, {OPTION: now}) == [f"{OPTION} {change}."]


@pytest.mark.parametrize(
    ("was", "now"),
    [
        ({"required": True}, {}),
        ({"type": "str"}, {"type": "raw"}),
        ({"aliases": ["a"]}, {"aliases": ["b", "a"]}),
        ({"choices": ["a"]}, {"choices": ["b", "a"]}),
        ({"choices": ["a"]}, {}),
    ],
)
def test_an_option_may_take_more(was, now):
    assert interface.breaks({OPTION: was}, {OPTION: now}) == []


def test_an_addition_is_allowed_unless_old_calls_have_to_give_it():
    old, required = {"module m": {}}, {"required": True}
    assert interface.breaks(old, {**old, OPTION: {}, f"{OPTION} inner": required}) == []
    assert interface.breaks(old, {**old, "module n": {}, "module n option o": required}) == []
    assert interface.breaks(old, {**old, OPTION: required}) == [f"{OPTION} is new and required."]
