"""The options of ansible-playbook that would skip a whole job."""

import json

import pytest
from ansible import context
from ansible_collections.quorate.etcd.plugins.plugin_utils._engine.command_line import why_skipped

GROUPS = {"all": ["db1", "db2", "web1"], "etcd": ["db1", "db2"], "web": ["web1"], "ungrouped": []}
BACKUP = {"import_playbook": "quorate.etcd.backup"}


def cause(monkeypatch, playbook="quorate.etcd.backup", **options):
    monkeypatch.setattr(context, "CLIARGS", {"args": (str(playbook),), **options})
    return why_skipped("etcd", GROUPS)


@pytest.mark.parametrize(
    "options",
    [
        {"subset": "web"},
        {"subset": "all:!etcd"},
        {"subset": "~^w"},
        {"tags": ("backup",)},
        {"tags": ("tagged",)},
        {"skip_tags": ("untagged",)},
        {"start_at_task": "Plan"},
    ],
)
def test_these_skip_the_job(monkeypatch, options):
    assert "Run again without" in cause(monkeypatch, **options)


@pytest.mark.parametrize(
    "options", [{}, {"subset": "db*"}, {"subset": "web,etcd[0]"}, {"tags": ("all", "x")}, {"skip_tags": ("x",)}]
)
def test_these_do_not(monkeypatch, options):
    assert cause(monkeypatch, **options) == ""


@pytest.mark.parametrize(
    ("entries", "by_limit", "by_tags"),
    [
        ([BACKUP], True, True),
        ([{**BACKUP, "vars": {"etcd_backup_keep": 3}}], True, True),
        ([{**BACKUP, "tags": ["backup"]}], True, False),
        ([BACKUP, {**BACKUP, "vars": {"etcd_group": "web"}}], False, False),
        ([BACKUP, {"hosts": "web"}], False, False),
    ],
)
def test_the_options_may_select_the_other_parts_of_a_playbook(monkeypatch, tmp_path, entries, by_limit, by_tags):
    path = tmp_path / "site.yml"
    path.write_text(json.dumps(entries))
    assert bool(cause(monkeypatch, path, subset="web")) == by_limit
    assert bool(cause(monkeypatch, path, tags=("backup",))) == by_tags
