"""The README and the how-to pages, followed as a new user would, on lab hosts in place of the example addresses."""

import re
import subprocess

import pytest
from lab import etcd, handbuilt, reboots, release_site
from lab.checkout import ROOT
from support.clusters import assert_voters, boot, by_hand, use_own_tls
from support.pages import blocks, reader_of
from support.securing import as_user
from support.upgrades import CURRENT

PAGES = ("cluster", "status", "remove-and-replace", "maintenance", "upgrade", "export", "certificates")
PAGES += ("events", "inspect", "backup", "restore")


def test_every_link_leads_somewhere():
    for page in (
        ROOT / "README.md",
        ROOT / "tests/README.md",
        ROOT / "tests/lab/README.md",
        *ROOT.glob("docs/**/*.md"),
    ):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else ()
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_the_index_has_every_page_and_the_manual_is_short():
    pages = [page for page in ROOT.glob("docs/**/*.md") if page.parent.name != "reference"]
    index = ROOT / "docs/README.md"
    assert [
        page for page in pages if page != index and f"({page.relative_to(index.parent)})" not in index.read_text()
    ] == []
    assert sum(len(page.read_text().split()) for page in (ROOT / "README.md", *pages)) <= 24_000


@pytest.mark.slow
def test_the_readmes_playbook_joins_a_host_with_the_modules_alone(lab, tmp_path):
    *members, new = hosts = by_hand(lab, 3, spares=1)
    handbuilt.lay_out(new)
    (playbook,) = blocks("README.md", "yaml")
    playbook = playbook.replace("192.0.2.11", members[0].address).replace("192.0.2.14", new.address)
    assert "192.0.2." not in playbook
    (tmp_path / "join.yml").write_text(playbook)
    lab.playbook(tmp_path / "join.yml")
    assert_voters(hosts)


@pytest.mark.slow
@pytest.mark.long
def test_every_example_runs(lab, tmp_path):
    # These pages have tests of their own.
    others = {"kubeadm", "off-site-backups", "tls", "users", "patroni", "monitoring", "control-plane-files"}
    others |= {"readdress", "salvage", "undelete", "fleet"}
    assert {*PAGES, *others} == {page.stem for page in ROOT.glob("docs/how-to/*.md")}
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
    (clone / "patch.yml").write_text(*blocks("docs/how-to/maintenance.md", "yaml"))
    for page in PAGES:
        for script in blocks(f"docs/how-to/{page}.md", "sh"):
            if "CLUSTER_ID" in script:
                script = script.replace("CLUSTER_ID", etcd.status(hosts[0]).cluster_id)
                script = script.replace("SNAPSHOT", next((clone / "snapshots").iterdir()).name)
            with reboots.allowed(hosts):
                follow(script)
            if "state=stopped" in script:
                assert not any(host.main_pid() for host in hosts)
                follow("ansible-playbook -i inventory.ini quorate.etcd.cluster")
    assert_voters(hosts)


@pytest.mark.slow
@pytest.mark.long
def test_the_pages_on_securing_lead_from_http_to_users(lab, tmp_path):
    hosts, page, follow = by_hand(lab, 3), "docs/how-to/users.md", reader_of(lab, tmp_path)
    (tmp_path / "inventory.ini").write_text(
        "[etcd]\n" + "".join(f"{one.name} ansible_host={one.address}\n" for one in hosts)
    )
    (tmp_path / "access.yml").write_text(*blocks(page, "yaml"))
    (tmp_path / "vault.yml").write_text("{vault_etcd_root: first, vault_etcd_shop: second}\n")
    for script in (*blocks("docs/how-to/tls.md", "sh"), *blocks(page, "sh")):
        if "etcd_auth_reset_password" in script:
            with (tmp_path / "inventory.ini").open("a") as inventory:
                inventory.write("[etcd:vars]\netcd_auth_user=root\netcd_auth_password=reset\n")
        follow(script)
    use_own_tls(hosts)
    assert (tmp_path / "etcd-client/endpoints").read_text() == ",".join(
        f"https://{one.address}:2379" for one in hosts
    ) + "\n"
    assert {path.name for path in (tmp_path / "etcd-client").iterdir()} == {
        "ca.crt",
        "client.crt",
        "client.key",
        "endpoints",
    }
    shop = {"etcd_auth_user": "shop", "etcd_auth_password": "second"}
    assert [as_user(hosts[0], shop, "put", key, "1").returncode for key in ("/shop/a", "/settings/theme")] == [0, 1]

    def access(user, password, **variables):
        lab.playbook("access", vars={"etcd_auth_user": user, "etcd_auth_password": password, **variables})

    access("root", "reset", etcd_users=[{"name": "admin", "password": "third", "roles": ["root"]}])
    access("admin", "third", etcd_users=[{"name": "root", "password": "fourth"}])
    access("root", "fourth")
