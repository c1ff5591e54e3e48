"""The collection as Galaxy takes it and as users install it."""

import json
import shlex
import sys
import tarfile
from pathlib import Path

import pytest
import yaml
from lab import namespaces, playbook
from lab.checkout import ROOT
from lab.shell import run
from support import releases
from support.clusters import assert_voters, boot, use_own_tls
from support.pages import blocks

BIN = Path(sys.executable).parent


def away_from_checkout(folder):
    """The environment of a user whose only collections are those in that folder."""
    return {
        **playbook.environment(folder),
        "ANSIBLE_COLLECTIONS_PATH": str(folder / "collections"),
        "ANSIBLE_COLLECTIONS_SCAN_SYS_PATH": "false",
        "PYTHONPATH": "",
    }


def install(source, folder):
    run(BIN / "ansible-galaxy", "collection", "install", source, env=away_from_checkout(folder), cwd=folder)
    return folder / "collections/ansible_collections/quorate/etcd"


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    folder = tmp_path_factory.mktemp("build")
    run(BIN / "ansible-galaxy", "collection", "build", ROOT, env=away_from_checkout(folder), cwd=folder)
    (path,) = folder.glob("quorate-etcd-*.tar.gz")
    return path


def test_the_tarball_holds_the_product_alone(tarball):
    with tarfile.open(tarball) as archive:
        paths = [Path(name) for name in archive.getnames()]
    assert {path.parts[0] for path in paths} == {
        *("CHANGELOG.md", "COPYING", "FILES.json", "MANIFEST.json", "README.md"),
        *("changelogs", "docs", "examples", "meta", "playbooks", "plugins", "roles"),
    }
    assert [path for path in paths if path.name.startswith((".", "__pycache__"))] == []
    sources = {path.relative_to(ROOT) for kind in ("py", "yml", "j2") for path in ROOT.glob(f"[pr]*/**/*.{kind}")}
    assert sources <= set(paths)
    assert Path("examples/prometheus/etcd.rules.yml") in paths


@pytest.mark.slow
@pytest.mark.long
def test_galaxy_imports_it_without_a_warning(tarball, tmp_path):
    with namespaces.machine_network():
        folder = run(sys.executable, ROOT / "tools/environment.py", "galaxy-importer").stdout.strip()
    environment = away_from_checkout(tmp_path)
    environment["PATH"] = f"{folder}:{environment['PATH']}"
    # `make lint` runs ansible-lint on the same files.
    environment["GALAXY_IMPORTER_RUN_ANSIBLE_LINT"] = "false"
    environment["GALAXY_IMPORTER_ANSIBLE_LOCAL_TMP"] = str(tmp_path / "tmp")

    log = run(f"{folder}/python", "-m", "galaxy_importer.main", tarball, env=environment, cwd=tmp_path).stdout

    assert [line for line in log.splitlines() if line.startswith(("WARNING", "ERROR"))] == []
    contents = json.loads((tmp_path / "importer_result.json").read_text())["docs_blob"]["contents"]
    documented = {entry["content_name"] for entry in contents if entry["doc_strings"] or entry["readme_html"]}
    assert documented >= {"etcd", "kube_apiserver", *(path.stem for path in ROOT.glob("plugins/modules/[!_]*.py"))}


def test_the_documentation_passes_antsibull(tarball, tmp_path):
    installed = install(tarball, tmp_path)
    checks = ["--plugin-docs", "--skip-rstcheck", "--validate-collection-refs=self"]
    run(BIN / "antsibull-docs", "lint-collection-docs", *checks, installed, env=away_from_checkout(tmp_path))
    run(BIN / "antsibull-changelog", "lint-changelog-yaml", "--strict", installed / "changelogs/changelog.yaml")


def product_in(root):
    paths = [path for folder in ("meta", "playbooks", "plugins", "roles") for path in (root / folder).rglob("*")]
    sources = [path for path in paths if path.suffix in (".py", ".yml", ".j2")]
    return {path.relative_to(root): path.read_bytes() for path in sources}


@pytest.mark.slow
@pytest.mark.parametrize("source", ["folder", "tarball"])
@pytest.mark.parametrize("version", releases.RELEASES)
def test_the_readmes_command_updates_a_release(version, source, tarball, tmp_path):
    installed = install(releases.unpack(version, tmp_path / "release"), tmp_path)
    assert product_in(installed) != product_in(ROOT)
    program, *arguments = shlex.split(blocks("README.md", "sh")[0])
    if source == "tarball":
        arguments[arguments.index(".")] = tarball

    run(BIN / program, *arguments, env=away_from_checkout(tmp_path), cwd=ROOT)

    wanted = yaml.safe_load((ROOT / "galaxy.yml").read_text())["version"]
    assert json.loads((installed / "MANIFEST.json").read_text())["collection_info"]["version"] == wanted
    assert product_in(installed) == product_in(ROOT)


@pytest.mark.parametrize("source", ["tarball", pytest.param("git", marks=pytest.mark.slow)])
def test_an_install_founds_a_cluster(lab, source, request, tmp_path):
    """The git URL gives the last commit, not the work tree."""
    if source == "git":
        run("git", "-c", "safe.directory=*", "clone", "--quiet", "--bare", ROOT, tmp_path / "etcd.git")
    install(f"git+file://{tmp_path}/etcd.git" if source == "git" else request.getfixturevalue("tarball"), tmp_path)
    hosts = boot(lab, 3)
    empty = tmp_path / "empty"
    empty.mkdir()
    command = [BIN / "ansible-playbook", "quorate.etcd.cluster", "-i", lab.inventory(), "-e", "etcd_bootstrap_size=3"]

    run(*command, env=away_from_checkout(tmp_path), cwd=empty, timeout=900)

    use_own_tls(hosts)
    assert_voters(hosts)
    assert list(empty.iterdir()) == []
