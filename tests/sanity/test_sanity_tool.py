"""Each of the sanity tests that `make lint` runs can fail."""

import subprocess
import sys

import pytest
from lab.checkout import ROOT

(IGNORE_FILE,) = (str(path.relative_to(ROOT)) for path in ROOT.glob("tests/sanity/ignore-*.txt"))
MODULE = '''\
#!/usr/bin/python
# GNU General Public License v3.0 or later
DOCUMENTATION = """
module: sample
short_description: A sample
description: A sample.
author: Nobody (!UNKNOWN)
options:
  size:
    description: The size.
    type: int
    default: 1
"""
EXAMPLES = "- quorate.etcd.sample: {size: 3}"
from ansible.module_utils.basic import AnsibleModule

if __name__ == "__main__":
    AnsibleModule({"size": {"type": "int", "default": 2}})
'''
WRONG_DEFAULT = "validate-modules:doc-default-does-not-match-spec"


def sanity(folder, test, files):
    files = {
        "galaxy.yml": "{namespace: quorate, name: etcd, version: 1.0.0}\n",
        "changelogs/config.yaml": (ROOT / "changelogs/config.yaml").read_text(),
        "meta/runtime.yml": 'requires_ansible: ">=2.15.0"\n',
        **files,
    }
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    command = [sys.executable, ROOT / "tools/sanity.py", "--checkout", folder, "--test", test]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("test", "path", "text", "reported"),
    [
        ("ansible-doc", "plugins/modules/sample.py", 'DOCUMENTATION = "a: ["\n', "quorate.etcd.sample"),
        ("ansible-test", "plugins/module_utils/sample.py", "assert True\n", "raise AssertionError instead"),
        ("changelog", "changelogs/fragments/sample.yml", "surprises: [One.]\n", "invalid section: surprises"),
        ("import", "plugins/module_utils/sample.py", "import yaml\n", "No module named 'yaml'"),
        ("import", "plugins/plugin_utils/sample.py", "import pytest\n", "No module named 'pytest'"),
        ("pep8", "plugins/module_utils/sample.py", "size=1\n", "pep8:E225"),
        ("pylint", "plugins/module_utils/sample.py", "print(1)\n", "pylint:ansible-bad-function"),
        ("runtime-metadata", "meta/runtime.yml", "surprise: 1\n", "extra keys not allowed"),
        ("validate-modules", "plugins/modules/sample.py", MODULE, WRONG_DEFAULT),
        ("validate-modules", "plugins/callback/sample.py", 'DOCUMENTATION = "name: sample"\n', "invalid-documentation"),
        ("yamllint", "playbooks/sample.yml", "a: 1\na: 2\n", "yamllint:key-duplicates"),
    ],
    ids=lambda value: value.splitlines()[0],
)
def test_a_mistake_is_reported(tmp_path, test, path, text, reported):
    done = sanity(tmp_path, test, {path: text})
    assert (done.returncode, done.stderr) == (1, f"These sanity tests failed: {test}.\n")
    assert reported in done.stdout


def test_an_ignore_counts_only_while_it_is_needed(tmp_path):
    ignore = {IGNORE_FILE: f"plugins/modules/sample.py {WRONG_DEFAULT} # A reason.\n"}
    done = sanity(tmp_path, "validate-modules", {"plugins/modules/sample.py": MODULE, **ignore})
    assert (done.returncode, done.stdout) == (0, "validate-modules: passed\n")

    corrected = MODULE.replace("default: 1", "default: 2")
    done = sanity(tmp_path, "validate-modules", {"plugins/modules/sample.py": corrected, **ignore})
    assert done.returncode == 1
    assert f"no longer needs {WRONG_DEFAULT}" in done.stdout
