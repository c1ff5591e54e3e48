"""What is documented is what the code takes."""

import dataclasses
import importlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from ansible.module_utils.basic import FILE_COMMON_ARGUMENTS
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible.module_utils.common.parameters import DEFAULT_TYPE_VALIDATORS
from ansible_collections.quorate.etcd.plugins.module_utils._model.backups.backups import Schedule
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inputs.options import Options, variable_of
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inputs.role_variables import OPTION_VARIABLES
from lab.checkout import ROOT

MODULES = sorted(path.stem for path in ROOT.glob("plugins/modules/[!_]*.py"))
SECRETS = {
    "etcd_ca_key": "str",
    "etcd_auth_password": "str",
    "etcd_backup_password": "str",
    "etcd_backup_environment": "raw",
    # Not all of these are secret, but only `access` reads them.
    **dict.fromkeys(("etcd_users", "etcd_roles", "etcd_auth_enabled"), "raw"),
}


def specs(role):
    return yaml.safe_load((ROOT / f"roles/{role}/meta/argument_specs.yml").read_text())["argument_specs"]


VARIABLES = {name: option for spec in specs("etcd").values() for name, option in spec["options"].items()}


@pytest.fixture(scope="module")
def documented():
    command = [Path(sys.executable).with_name("ansible-doc"), "--json", *(f"quorate.etcd.{name}" for name in MODULES)]
    environment = {**os.environ, "LC_ALL": "C.UTF-8"}
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=True, env=environment)
    return {name.rpartition(".")[2]: entry["doc"] for name, entry in json.loads(done.stdout).items()}


def essentials(option):
    kind, default = option.get("type", "str"), option.get("default")
    return {
        "type": kind,
        "elements": option.get("elements"),
        "required": option.get("required", False),
        "default": None if default is None else DEFAULT_TYPE_VALIDATORS[kind](default),
        "choices": sorted(option.get("choices", ())),
        "aliases": sorted(option.get("aliases", ())),
    }


@pytest.mark.parametrize("name", MODULES)
def test_a_modules_documented_options_are_its_arguments(name, documented):
    arguments = importlib.import_module(f"ansible_collections.quorate.etcd.plugins.modules.{name}").ARGUMENTS
    options = documented[name]["options"]
    if "add_file_common_args=True" in (ROOT / f"plugins/modules/{name}.py").read_text():
        arguments = {**FILE_COMMON_ARGUMENTS, **arguments}
    assert {key: essentials(one) for key, one in options.items()} == {
        key: essentials(one) for key, one in arguments.items()
    }


def test_the_action_group_is_the_modules_that_take_the_connection_options(documented):
    group = yaml.safe_load((ROOT / "meta/runtime.yml").read_text())["action_groups"]["etcd"]
    assert sorted(group) == [name for name in MODULES if "transport" in documented[name]["options"]]


def test_each_playbook_is_an_entry_point():
    playbooks = {path.stem for path in ROOT.glob("playbooks/*.yml")}
    assert set(specs("etcd")) == {"main", *playbooks} == {path.stem for path in ROOT.glob("roles/etcd/tasks/[!_]*")}


def test_the_argument_specs_are_the_options():
    options = {variable_of(item.name): getattr(Options(), item.name) for item in dataclasses.fields(Options)}
    options |= {"etcd_backup_dir": Schedule.folder}
    assert set(VARIABLES) == {*options, *SECRETS}
    for name, kind in SECRETS.items():
        assert (set(VARIABLES[name]), VARIABLES[name]["type"]) == ({"description", "type"}, kind)
    for name, default in options.items():
        unset = default in ("", (), {}) or name.endswith("_port") or name in ("etcd_timeout", "etcd_backup_keep")
        assert VARIABLES[name].get("default") == (None if unset else default), name
        assert VARIABLES[name]["type"] == ("str" if isinstance(default, str) and name != "etcd_group" else "raw"), name
    choices = {name: option["choices"] for name, option in VARIABLES.items() if "choices" in option}
    assert choices == {one.name: [*one.choices, ""] for one in OPTION_VARIABLES.values() if one.choices}


def test_a_variable_reads_the_same_everywhere():
    for spec in (*specs("etcd").values(), *specs("kube_apiserver").values()):
        assert spec["options"] == {name: VARIABLES[name] for name in spec["options"]}


@pytest.mark.parametrize(
    "given",
    [
        dict.fromkeys(VARIABLES, ""),
        {"etcd_allow_downtime": "true", "etcd_remove": "a, b", "etcd_bootstrap_size": "3", "etcd_version": 3.5},
        {"etcd_settings": "ETCD_LOG_LEVEL: debug", "etcd_restore_confirm": 1234, "etcd_auth_password": 1234},
    ],
    ids=["blank", "text", "other-types"],
)
def test_validation_takes_what_a_survey_gives(given):
    assert ArgumentSpecValidator(VARIABLES).validate(given).error_messages == []


def test_the_argument_specs_are_fresh():
    done = subprocess.run([sys.executable, ROOT / "tools/argument_specs.py", "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_changed_declaration_makes_the_argument_specs_stale_until_they_are_written(tmp_path):
    for folder in ("plugins", "roles", "tools"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    (declarations,) = tmp_path.glob("plugins/**/role_variables.py")
    declarations.write_text(declarations.read_text().replace(" 730,", " 731,"))
    tool = [sys.executable, tmp_path / "tools/argument_specs.py"]

    done = subprocess.run([*tool, "--check"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (1, "roles/etcd/meta/argument_specs.yml is stale. Run `make docs`.\n")

    subprocess.run(tool, check=True)
    written = yaml.safe_load((tmp_path / "roles/etcd/meta/argument_specs.yml").read_text())["argument_specs"]
    assert written["status"]["options"]["etcd_cert_days"]["default"] == 731


def test_the_reference_is_fresh():
    done = subprocess.run([sys.executable, ROOT / "tools/reference.py", "--check"], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_changelog_has_this_version():
    version = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]
    assert version in yaml.safe_load((ROOT / "changelogs/changelog.yaml").read_text())["releases"]
    assert f"## v{version}\n" in (ROOT / "CHANGELOG.md").read_text().replace("\\", "")
