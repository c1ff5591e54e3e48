#!/usr/bin/env python
"""Run Ansible's sanity tests on a copy of the checkout, with no download.

For each test that needs Python packages, `ansible-test sanity` downloads a bootstrap and builds a virtual environment.
Here only the other tests run through ansible-test. For the rest, this tool starts the test's program from
ansible-core's own files, with the packages of requirements-dev.txt. Both kinds obey tests/sanity/ignore-X.Y.txt.
"""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import yaml
from ansible.constants import DOCUMENTABLE_PLUGINS
from ansible.release import __version__ as CORE_VERSION


def _folder_of(package: str) -> Path:
    return Path(importlib.util.find_spec(package).origin).parent


ROOT = Path(__file__).resolve().parents[1]
IGNORE_FILE = "tests/sanity/ignore-{}.{}.txt".format(*CORE_VERSION.split("."))
_BIN = Path(sys.executable).parent
_PYTHON_VERSION = f"{sys.version_info.major}.{sys.version_info.minor}"
_HOST_PYTHON_VERSION = "3.8"
_COLLECTION = "quorate.etcd"
_COLLECTION_FOLDER = "ansible_collections/quorate/etcd"
_ANSIBLE_TEST = _folder_of("ansible_test")
_PROGRAMS = _ANSIBLE_TEST / "_util/controller/sanity"
_LOCATED = re.compile(r"(?P<path>[^:]+):(?P<line>\d+):\d+: (?P<text>.*)")


class ProgramError(Exception):
    """A test's program has failed, or has printed something that is not a list of problems."""


@dataclass(frozen=True)
class Problem:
    path: str
    line: int
    text: str
    code: str = ""


@dataclass(frozen=True)
class Copy:
    """The collection in a scratch folder. The programs resolve links, so a link to the checkout would not do."""

    scratch: Path
    files: Sequence[str]

    @property
    def root(self) -> Path:
        return self.scratch / _COLLECTION_FOLDER

    def version(self) -> str:
        return yaml.safe_load((self.root / "galaxy.yml").read_text())["version"]

    def python_files(self, under: str = "") -> list[str]:
        return [path for path in self.files if path.startswith(under) and path.endswith(".py")]

    def plugins(self) -> dict[str, list[str]]:
        """The files of the plugins that have documentation, by their type."""
        found = {}
        for kind in DOCUMENTABLE_PLUGINS:
            paths = self.python_files("plugins/modules/" if kind == "module" else f"plugins/{kind}/")
            if paths:
                found[kind] = paths
        return found

    def start(self, *command: str | Path, paths: Iterable[str] = (), **variables: str) -> subprocess.CompletedProcess:
        """The program gets `paths` on its standard input, and none of the user's settings for Ansible."""
        environment = {
            "PATH": f"{_BIN}{os.pathsep}{os.environ['PATH']}",
            "HOME": str(self.scratch),
            "LC_ALL": "C.UTF-8",
            "ANSIBLE_COLLECTIONS_PATH": str(self.scratch),
            **variables,
        }
        given = "\n".join(paths)
        return subprocess.run(command, input=given, cwd=self.root, env=environment, capture_output=True, text=True)

    def output(self, *command: str | Path, statuses: Sequence[int] = (0,), **options: object) -> str:
        """As in ansible-test, any text on standard error is a failure."""
        done = self.start(*command, **options)
        if done.stderr or done.returncode not in statuses:
            raise ProgramError(f"{done.stdout}{done.stderr}The exit status was {done.returncode}.")
        return done.stdout


def copy_checkout(checkout: Path, scratch: Path) -> Copy:
    """Files that are not committed yet are copied too, unless git ignores them."""
    command = ["git", "-c", "safe.directory=*", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    listed = subprocess.run(command, cwd=checkout, stdout=subprocess.PIPE, text=True, check=True).stdout
    files = sorted({path for path in listed.split("\0") if path and os.path.lexists(checkout / path)})
    copy = Copy(scratch, files)
    for path in files:
        (copy.root / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(checkout / path, copy.root / path, follow_symlinks=False)
    return copy


def _problems_in(output: str) -> list[Problem]:
    problems = []
    for line in output.splitlines():
        located = _LOCATED.fullmatch(line)
        if not located:
            raise ProgramError(output)
        problems.append(Problem(located["path"], int(located["line"]), located["text"]))
    return problems


def through_ansible_test(copy: Copy) -> list[Problem]:
    """Every test that needs no download. ansible-test applies the ignore file itself."""
    # Without this program, ansible-test skips its test and passes.
    if not shutil.which("shellcheck"):
        raise ProgramError("The program shellcheck is missing. Run `make setup`.")
    skipped = [f"--skip-test={name}" for name in _tests_that_download()]
    done = copy.start(_BIN / "ansible-test", "sanity", "--local", "--color=no", "--python", _PYTHON_VERSION, *skipped)
    if done.returncode:
        raise ProgramError(done.stdout + done.stderr)
    return []


def _tests_that_download() -> list[str]:
    names = {path.name.split(".")[1] for path in _ANSIBLE_TEST.glob("_data/requirements/sanity.*.txt")}
    # This one is for ansible-core's own repository.
    names.discard("integration-aliases")
    # A newer ansible-core may bring a test that would otherwise be skipped without a word.
    unknown = sorted(names - set(TESTS))
    if unknown:
        raise ProgramError(f"tools/sanity.py cannot run {', '.join(unknown)}. Add a function for each to TESTS.")
    return sorted(names)


def ansible_doc(copy: Copy) -> list[Problem]:
    for kind, paths in copy.plugins().items():
        names = [f"{_COLLECTION}.{Path(path).stem}" for path in paths]
        copy.output(_BIN / "ansible-doc", "--type", kind, *names)
        copy.output(_BIN / "ansible-doc", "--type", kind, "--json", *names)
    return []


def changelog(copy: Copy) -> list[Problem]:
    paths = [path for path in copy.files if path.startswith(("changelogs/config.yaml", "changelogs/fragments/"))]
    program = _PROGRAMS / "code-smell/changelog.py"
    # The program adds to PYTHONPATH, and fails if that is not set.
    return _problems_in(copy.output(sys.executable, program, paths=paths, PYTHONPATH=str(copy.scratch)))


def imports(copy: Copy) -> list[Problem]:
    """Each file must import with only the packages that ansible-test would give it."""
    # This test adds files, which the other tests must not see.
    own = Copy(copy.scratch / "import", copy.files)
    for path in copy.python_files("plugins/"):
        (own.root / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(copy.root / path, own.root / path)
    modules = own.python_files("plugins/modules/")
    host_files = own.python_files("plugins/module_utils/")
    controller_files = [path for path in own.python_files("plugins/") if path not in (*modules, *host_files)]
    all_host_files = _importer_of(own, host_files, "plugins/module_utils/all_files.py")
    all_controller_files = _importer_of(own, controller_files, "plugins/plugin_utils/all_files.py")
    return [
        *_import_files(own, "module", [*modules, all_host_files], ("ansible",)),
        *_import_files(own, "plugin", [all_controller_files], ("ansible", "jinja2", "markupsafe", "yaml")),
    ]


def _importer_of(copy: Copy, paths: Sequence[str], importer: str) -> str:
    """Write one file that imports all of these.

    For each file that it is given, the program compiles everything that the file imports again, which takes minutes.
    The order of imports cannot matter, because import-linter forbids cycles.
    """
    names = [f"{_COLLECTION_FOLDER}/{path}".removesuffix(".py").replace("/", ".") for path in paths]
    (copy.root / importer).parent.mkdir(parents=True, exist_ok=True)
    (copy.root / importer).write_text("".join(f"import {name}\n" for name in names))
    return importer


def _import_files(copy: Copy, kind: str, paths: Sequence[str], packages: Sequence[str]) -> list[Problem]:
    library = copy.scratch / f"import-{kind}"
    library.mkdir()
    for package in packages:
        (library / package).symlink_to(_folder_of(package))
    # Ansible reads Jinja's version from its metadata.
    for metadata in _folder_of("jinja2").parent.glob("[Jj]inja2-*.dist-info"):
        (library / metadata.name).symlink_to(metadata)
    output = copy.output(
        sys.executable,
        # This hides the packages of the virtual environment.
        "-S",
        _ANSIBLE_TEST / "_util/target/sanity/import/importer.py",
        paths=paths,
        statuses=(0, 10),
        PYTHONPATH=str(library),
        SANITY_TEMP_PATH=str(library),
        SANITY_IMPORTER_TYPE=kind,
        SANITY_COLLECTION_FULL_NAME=_COLLECTION,
        SANITY_EXTERNAL_PYTHON=sys.executable,
        SANITY_YAML_TO_JSON=str(_ANSIBLE_TEST / "_util/controller/tools/yaml_to_json.py"),
    )
    return _problems_in(output)


def pep8(copy: Copy) -> list[Problem]:
    ignored = re.findall(r"(?m)^[EW]\d+", (_PROGRAMS / "pep8/current-ignore.txt").read_text())
    options = ["--max-line-length=160", f"--config={os.devnull}", f"--ignore={','.join(ignored)}"]
    output = copy.output(sys.executable, "-m", "pycodestyle", *options, *copy.python_files(), statuses=(0, 1))
    return [Problem(found.path, found.line, found.text, found.text.split()[0]) for found in _problems_in(output)]


def pylint(copy: Copy) -> list[Problem]:
    """Only `plugins` is checked, because the tests would double the time."""
    plugins = _PROGRAMS / "pylint/plugins"
    output = copy.output(
        sys.executable,
        "-m",
        "pylint",
        f"--rcfile={_PROGRAMS / 'pylint/config/collection.cfg'}",
        f"--load-plugins={','.join(sorted(path.stem for path in plugins.glob('[!_]*.py')))}",
        f"--py-version={_HOST_PYTHON_VERSION}",
        f"--collection-name={_COLLECTION}",
        f"--collection-path={copy.root}",
        f"--collection-version={copy.version()}",
        "--output-format=json",
        *copy.python_files("plugins/"),
        # Each bit below 32 stands for a class of messages.
        statuses=range(32),
        PYTHONPATH=f"{plugins}{os.pathsep}{copy.scratch}",
        ANSIBLE_TEST_MODULES_PATH=f"{copy.root}/plugins/modules/",
        ANSIBLE_TEST_MODULE_UTILS_PATH=f"{copy.root}/plugins/module_utils/",
    )
    return [Problem(found["path"], found["line"], found["message"], found["symbol"]) for found in json.loads(output)]


def runtime_metadata(copy: Copy) -> list[Problem]:
    program = _PROGRAMS / "code-smell/runtime-metadata.py"
    return _problems_in(copy.output(sys.executable, program, paths=["meta/runtime.yml"]))


def validate_modules(copy: Copy) -> list[Problem]:
    program = _PROGRAMS / "validate-modules/validate.py"
    # The program finds the doc fragments only if `--collection` is an argument of its own.
    options = ["--format=json", "--arg-spec", "--collection", _COLLECTION_FOLDER]
    options += ["--collection-version", copy.version()]
    problems = []
    for kind, paths in copy.plugins().items():
        # One such file may hold several plugins, so ansible-test leaves these types out too.
        if kind in ("filter", "test"):
            continue
        output = copy.output(sys.executable, program, *options, f"--plugin-type={kind}", *paths, statuses=(0, 3))
        for path, report in json.loads(output).items():
            problems += [Problem(path, found["line"], found["msg"], found["code"]) for found in report["errors"]]
    return problems


def yamllint(copy: Copy) -> list[Problem]:
    paths = [path for path in copy.files if path.endswith((".yml", ".yaml"))]
    paths += [path for path in copy.python_files("plugins/") if not path.startswith("plugins/module_utils/")]
    messages = json.loads(copy.output(sys.executable, _PROGRAMS / "yamllint/yamllinter.py", paths=paths))["messages"]
    return [Problem(found["path"], found["line"], found["message"], found["code"]) for found in messages]


# The slowest comes first, so that the others run beside it.
TESTS: dict[str, Callable[[Copy], list[Problem]]] = {
    "pylint": pylint,
    "ansible-test": through_ansible_test,
    "import": imports,
    "pep8": pep8,
    "validate-modules": validate_modules,
    "ansible-doc": ansible_doc,
    "yamllint": yamllint,
    "changelog": changelog,
    "runtime-metadata": runtime_metadata,
}


def _ignores(copy: Copy, test: str) -> set[tuple[str, str]]:
    """The path and the code of each line `PATH TEST:CODE # REASON` that is for this test."""
    file = copy.root / IGNORE_FILE
    if not file.exists():
        return set()
    return set(re.findall(rf"(?m)^(\S+) {test}:(\S+)", file.read_text()))


def failures_of(test: str, copy: Copy) -> list[str]:
    try:
        problems = TESTS[test](copy)
    except ProgramError as error:
        return [str(error)]
    ignores = _ignores(copy, test)
    failures = []
    for problem in problems:
        if (problem.path, problem.code) not in ignores:
            name = f"{test}:{problem.code}" if problem.code else test
            failures.append(f"{problem.path}:{problem.line}: {name}: {problem.text}")
    for path, code in sorted(ignores - {(problem.path, problem.code) for problem in problems}):
        failures.append(f"{IGNORE_FILE}: {path} no longer needs {test}:{code}. Delete that line.")
    return failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--test", action="append", choices=TESTS, help="run only this test; may be repeated")
    parser.add_argument("--checkout", type=Path, default=ROOT, help="check this checkout instead")
    arguments = parser.parse_args()
    tests = list(dict.fromkeys(arguments.test or TESTS))
    failed = []
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(os.cpu_count()) as pool:
        copy = copy_checkout(arguments.checkout, Path(scratch).resolve())
        for test, failures in zip(tests, pool.map(lambda test: failures_of(test, copy), tests), strict=True):
            print(f"{test}: {'failed' if failures else 'passed'}", *failures, sep="\n", flush=True)
            if failures:
                failed.append(test)
    if failed:
        sys.exit(f"These sanity tests failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
