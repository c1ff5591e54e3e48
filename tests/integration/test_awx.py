"""The example project through ansible-runner, with which AWX runs its jobs. No AWX server takes part."""

import base64
import json
import shutil
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import jinja2
import pytest
import yaml
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.core import pki
from lab import playbook
from lab.checkout import ROOT
from lab.shell import run
from support.clusters import OWN_TLS, apart_from_the_usual, assert_voters, boot, use_own_tls

PROJECT = ROOT / "examples/awx"
TEMPLATES = {one["name"]: one for one in yaml.safe_load((PROJECT / "objects/job_templates.yml").read_text())}
CREDENTIAL_TYPE = json.loads((PROJECT / "objects/credential_type.json").read_text())


@dataclass(frozen=True)
class Job:
    artifact: dict
    changed: dict
    # Every file that ansible-runner kept of the job.
    records: str


def questions(template):
    return {question["variable"]: question for question in template.get("survey_spec", {}).get("spec", ())}


def launch(folder, name, inventory, credential, **answers):
    """One job in a private directory of its own, which is gone afterwards. Unanswered questions arrive blank."""
    template = TEMPLATES[name]
    assert set(answers) <= set(questions(template))
    survey = {key: answers.get(key, question.get("default", "")) for key, question in questions(template).items()}
    injectors = CREDENTIAL_TYPE["injectors"]["extra_vars"]
    injected = {key: jinja2.Template(text).render(credential) for key, text in injectors.items()}
    shutil.copytree(PROJECT, folder / "project")
    (folder / "env").mkdir()
    (folder / "env/extravars").write_text(json.dumps({**survey, "awx_job_id": "1"}))
    (folder / "env/credential").write_text(json.dumps(injected))
    (folder / "env/cmdline").write_text(f"-vvv -e @{folder}/env/credential")

    runner = [Path(sys.executable).with_name("ansible-runner"), "run", folder, "--inventory", inventory]
    run(*runner, "--playbook", template["playbook"], env=playbook.environment(folder), timeout=900)

    events = [json.loads(path.read_text()) for path in folder.glob("artifacts/*/job_events/*.json")]
    (stats,) = [event["event_data"] for event in events if event["event"] == "playbook_on_stats"]
    records = "".join(path.read_text() for path in folder.glob("artifacts/**/*") if path.is_file())
    shutil.rmtree(folder)
    assert list(stats["artifact_data"]) == ["quorate_etcd"]
    return Job(stats["artifact_data"]["quorate_etcd"]["etcd"], stats["changed"], records)


def traces(key):
    """A line of a PEM key as it is, and in base64 at each of the three alignments."""
    line = key.splitlines()[2]
    return [line, *(base64.b64encode(line[shift : shift + 48].encode()).decode() for shift in range(3))]


def test_the_templates_cover_the_playbooks_and_ask_for_their_variables():
    specs = yaml.safe_load((ROOT / "roles/etcd/meta/argument_specs.yml").read_text())["argument_specs"]
    assert {one["playbook"] for one in TEMPLATES.values()} == {path.name for path in ROOT.glob("playbooks/*.yml")}
    for template in TEMPLATES.values():
        job = Path(template["playbook"]).stem
        (wrapper,) = yaml.safe_load((PROJECT / template["playbook"]).read_text())
        assert wrapper["ansible.builtin.import_playbook"] == f"quorate.etcd.{job}"
        assert set(questions(template)) <= set(specs[job]["options"])


@pytest.mark.slow
def test_jobs_share_nothing_but_the_inventory(lab, tmp_path):
    hosts = boot(lab, 3)
    use_own_tls(hosts)
    key = pki.new_key()
    credential = {"certificate": pki.new_ca(key, time.time()), "key": key}
    one, three = lab.inventory({"etcd": hosts[:1]}), lab.inventory()
    answers = {"etcd_settings": "ETCD_SNAPSHOT_COUNT=5000\n", "etcd_tls_names": "a.lab.test, b.lab.test"}

    founded = launch(tmp_path / "1", "etcd cluster", one, credential, etcd_bootstrap_size="1", **answers)
    lab.etcd.put(hosts[0], "precious", "data")
    grown = launch(tmp_path / "2", "etcd cluster", three, credential, **answers)
    report = launch(tmp_path / "3", "etcd status", three, credential)
    backup = launch(tmp_path / "4", "etcd backup", three, credential, etcd_backup_keep="2")

    assert_voters(hosts)
    assert lab.etcd.get(hosts[2], "precious") == "data"
    assert hosts[2].read(OWN_TLS.ca) == credential["certificate"]
    assert pki.read_all(hosts[2].read(OWN_TLS.cert))[0].covers("b.lab.test")
    assert hosts[2].environment()["ETCD_SNAPSHOT_COUNT"] == "5000"
    assert not any(host.exists("/etc/etcd/pki/ca.key") for host in hosts)

    urls = [f"https://{host.address}:2379" for host in hosts]
    assert (founded.artifact["endpoints"], sorted(grown.artifact["endpoints"])) == (urls[:1], urls)
    assert [member["id"] for member in report.artifact["members"]] == [m.id for m in lab.etcd.members(hosts[0])]
    assert apart_from_the_usual(report.artifact["findings"]) == []
    assert (report.artifact["spare_failures"], report.changed) == (1, {})
    snapshot = backup.artifact["snapshot"]
    assert lab[snapshot["host"]].run(["sha256sum", snapshot["path"]]).stdout.split()[0] == snapshot["sha256"]
    secrets = [trace for pem in (key, *(host.read(OWN_TLS.key) for host in hosts)) for trace in traces(pem)]
    for job in (founded, grown, report, backup):
        assert job.artifact["cluster_id"] == lab.etcd.status(hosts[0]).cluster_id
        assert [secret for secret in secrets if secret in job.records] == []


@pytest.mark.parametrize(("tls", "passes"), [("", True), ("sometimes", False)])
def test_validation_takes_vault_and_keeps_secrets(tmp_path, tls, passes):
    """The tag `always` selects the validation alone, which connects to no host."""
    environment, password = playbook.environment(tmp_path), tmp_path / "password"
    password.write_text("for the vault")
    values = {"etcd_auth_password": "Swordfish-1", "etcd_cert_days": "90", "etcd_transport": "gateway"}
    encrypt = [playbook.ansible_bin() / "ansible-vault", "encrypt_string", "--vault-password-file", password]
    encrypted = [run(*encrypt, "--name", name, value, env=environment).stdout for name, value in values.items()]
    plain = f"etcd_ca_key: Swordfish-2\netcd_tls: '{tls}'\netcd_version: 3.5\n"
    (tmp_path / "vars.yml").write_text("\n".join([*encrypted, plain]))
    (tmp_path / "hosts").write_text("[etcd]\none ansible_connection=local\n")
    (tmp_path / "site.yml").write_text("- {hosts: etcd, gather_facts: false, roles: [quorate.etcd.etcd]}\n")
    options = ["-i", tmp_path / "hosts", "-e", f"@{tmp_path}/vars.yml", "--vault-password-file", password, "-vvv"]

    command = [playbook.ansible_bin() / "ansible-playbook", tmp_path / "site.yml", "--tags", "always", "--check"]
    done = run(*command, *options, env=environment, check=False)

    assert (done.returncode == 0) == passes, done.stdout + done.stderr
    assert ("validation passed" if passes else "value of etcd_tls must be one of") in done.stdout
    assert "Swordfish" not in done.stdout + done.stderr
