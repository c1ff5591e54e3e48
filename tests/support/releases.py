"""The releases whose clusters, files and playbooks the checkout has to go on serving."""

import re
import subprocess

import pytest
from lab import LabError, checkout, module

# Each version with its commit, the oldest first. A new release is one more entry.
RELEASES = {
    "1.0.0": "16a101fad2e78c979c02259b381fd021b21fee5b",
    "1.1.0": "d7910d26ef0f3b9741b83c0f797a104f822e2d32",
}
NEWEST = list(RELEASES)[-1]


def number(version):
    return tuple(int(part) for part in version.split("."))


def versions(since="1.0.0"):
    """The releases from this one on, as a test's parameters. `make test` has time for the newest alone."""
    chosen = [version for version in RELEASES if number(version) >= number(since)]
    return [pytest.param(version, marks=() if version == NEWEST else pytest.mark.slow) for version in chosen]


def unpack(version, folder):
    """Take a release from git's history into a folder for ANSIBLE_COLLECTIONS_PATH. Returns the collection's root."""
    commit, root = RELEASES[version], folder / "ansible_collections" / "quorate" / "etcd"
    # The lab runs as root, in a checkout that may be somebody else's.
    command = ["git", "-c", f"safe.directory={checkout.ROOT}", "-C", checkout.ROOT, "archive", commit]
    archive = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True)
    if archive.returncode:
        raise LabError(
            f"Release {version} is the commit {commit}, which git cannot read in {checkout.ROOT}: "
            f"{archive.stderr.decode().strip()}\n"
            "Use a clone with the whole history. In a shallow one, run `git fetch --unshallow`."
        )
    root.mkdir(parents=True)
    subprocess.run(["tar", "--extract", "--directory", root], input=archive.stdout, check=True)
    return root


class Release:
    """Runs a release's code on lab hosts, and proves for each run that no other code served it."""

    def __init__(self, lab, version, folder):
        self.lab, self.version, self.root = lab, version, unpack(version, folder)
        self._options = {"env": {"ANSIBLE_COLLECTIONS_PATH": str(folder)}, "args": ["-vvv"]}

    def playbook(self, name, groups=None, **options):
        run = self.lab.playbook(name, groups, **options, **self._options)
        self.assert_served(run)
        return run

    def start_playbook(self, name, groups=None, **options):
        """The same in the background. Give the ended run to `assert_served`."""
        return self.lab.start_playbook(name, groups, **options, **self._options)

    def module(self, host, name, /, **arguments):
        return module.result(self.playbook(self._task(name, arguments), {"target": [host]}))

    def start_module(self, host, name, /, **arguments):
        """The same in the background. Give the ended run to `assert_served`."""
        return self.start_playbook(self._task(name, arguments), {"target": [host]})

    def assert_served(self, run):
        """With -vvv, Ansible names the file of every task and module."""
        files = re.findall(r"(?m)^(?:task path:|Using module file) (.*)", run.output)
        ours = [path for path in files if re.search(r"/(roles|playbooks|plugins/modules)/", path)]
        assert any(path.startswith(f"{self.root}/plugins/modules/") for path in ours), run.output
        assert [path for path in ours if not path.startswith(f"{self.root}/")] == []

    def _task(self, name, arguments):
        path = self.lab.workspace.scratch("module") / "playbook.yml"
        path.write_text(module.playbook(name, arguments), encoding="utf-8")
        return path
