"""The README and the how-to pages, followed as a new user would, on lab hosts in place of the example addresses."""

import re
import subprocess

import pytest
from lab import etcd, release_site
from lab.checkout import ROOT
from support.clusters import assert_voters, boot, use_own_tls
from support.pages import blocks, reader_of
from support.upgrades import CURRENT

PAGES = ("cluster", "status", "remove-and-replace", "maintenance", "upgrade", "certificates", "backup-and-restore")


def test_every_link_leads_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/**/*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else ()
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


@pytest.mark.slow
def test_every_example_runs(lab, tmp_path):
    # These three pages have tests of their own.
    assert {*PAGES, "kubeadm", "monitoring", "off-site-backups"} == {
        page.stem for page in ROOT.glob("docs/how-to/*.md")
    }
    hosts, clone = boot(lab, 3), tmp_path / "clone"
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    (inventory,) = blocks("README.md", "ini")
    for number, host in enumerate(hosts, 11):
        inventory = inventory.replace(f"192.0.2.{number}", host.address)
    assert "192.0.2." not in inventory
    (clone / "inventory.ini").write_text(inventory)
    # The collection comes from the README's command alone.
    follow = reader_of(lab, clone, ANSIBLE_HOME=str(tmp_path), ANSIBLE_COLLECTIONS_PATH=None)
    with release_site.serving(tmp_path / "site", hosts, CURRENT):
        for script in blocks("README.md", "sh"):
            follow(script)
    use_own_tls(hosts)
    assert_voters(hosts)
    (clone / "site.yml").write_text(*blocks("docs/roles.md", "yaml"))
    follow("ansible-playbook -i inventory.ini site.yml")
    for page in PAGES:
        for script in blocks(f"docs/how-to/{page}.md", "sh"):
            if "CLUSTER_ID" in script:
                script = script.replace("CLUSTER_ID", etcd.status(hosts[0]).cluster_id)
                script = script.replace("SNAPSHOT", next((clone / "snapshots").iterdir()).name)
            follow(script)
    assert_voters(hosts)
