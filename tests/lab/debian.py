"""Packages from any Debian suite, through the machine's own mirror and without touching its apt state."""

from __future__ import annotations

import hashlib
import os
import shutil
import tempfile
from pathlib import Path

from .shell import LabError, run

KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"


def mirror() -> str:
    if named := os.environ.get("QUORATE_DEBIAN_MIRROR"):
        return named
    found = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Origin: Debian", "Label: Debian").stdout.split()
    if not found:
        raise LabError("apt knows no Debian mirror. Run `apt-get update`, or set QUORATE_DEBIAN_MIRROR.")
    return found[0]


def download(suite: str, packages: list[str], folder: Path, needed_on: Path | None = None) -> list[Path]:
    """Put the suite's current packages in ``folder``. apt checks their signatures.

    With ``needed_on``, a root file system, their dependencies come too, as far as that lacks them.
    """
    with tempfile.TemporaryDirectory() as scratch:
        state = Path(scratch)
        (state / "lists" / "partial").mkdir(parents=True)
        (state / "sources.list").write_text(f"deb [signed-by={KEYRING} target=Packages] {mirror()} {suite} main\n")
        settings = {
            "Dir::Etc::SourceList": state / "sources.list",
            "Dir::Etc::SourceParts": "-",
            "Dir::Etc::Preferences": "-",
            "Dir::Etc::PreferencesParts": "-",
            "Dir::State::Lists": state / "lists",
            "Dir::State::Status": needed_on / "var/lib/dpkg/status" if needed_on else "/dev/null",
            "Dir::Cache": state,
            "APT::Sandbox::User": "root",
            "Acquire::Retries": 3,
        }
        # The machine's hooks would refresh its own catalogues from these lists.
        (state / "apt.conf").write_text("#clear APT::Update;\n")
        apt = ["apt-get", "-c", state / "apt.conf", *(f"-o{key}={value}" for key, value in settings.items())]
        run(*apt, "update", "--error-on=any")
        if needed_on:
            (state / "archives" / "partial").mkdir(parents=True)
            options = ["--yes", "--download-only", "--no-install-recommends", "-oDebug::NoLocking=true"]
            run(*apt, f"-oDir::Cache::Archives={state}/archives", "install", *options, *packages)
            for package in state.glob("archives/*.deb"):
                shutil.move(package, folder / package.name.replace("%3a", "."))
        else:
            run(*apt, "download", *packages, cwd=folder)
    return [next(folder.glob(f"{package}_*.deb")) for package in packages]


def version(package: Path) -> str:
    return run("dpkg-deb", "--field", package, "Version").stdout.strip()


def extract_programs(packages: list[Path], folder: Path) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for package in packages:
            run("dpkg-deb", "--extract", package, scratch)
        for path in [*Path(scratch).glob("**/bin/*"), *Path(scratch).glob("**/sbin/*")]:
            path.rename(folder / path.name)


def backport(package: Path) -> None:
    """Let a newer suite's package install on the hosts, whose systemd does not know the ``u!`` of sysusers.d."""
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch) / "tree"
        run("dpkg-deb", "--raw-extract", package, tree)
        too_new = [path for path in tree.glob("usr/lib/sysusers.d/*") if "u! " in path.read_text()]
        for path in too_new:
            path.write_text(path.read_text().replace("u! ", "u "))
        if too_new:
            run("dpkg-deb", "--root-owner-group", "-Znone", "--build", tree, package)


def repack(package: Path, programs: Path, new_version: str, folder: Path) -> None:
    """Put a copy of the package into ``folder``, with these programs in place of its own."""
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch) / "tree"
        run("dpkg-deb", "--raw-extract", package, tree)
        for program in tree.glob("usr/bin/*"):
            if (programs / program.name).exists():
                shutil.copyfile(programs / program.name, program)
        (tree / "DEBIAN/md5sums").unlink(missing_ok=True)
        control = tree / "DEBIAN/control"
        control.write_text(control.read_text().replace(version(package), new_version))
        run("dpkg-deb", "--root-owner-group", "-Znone", "--build", tree, folder)


def write_index(folder: Path) -> None:
    """Turn a folder of packages into a flat apt repository."""
    entries = []
    for package in sorted(folder.glob("*.deb")):
        content = package.read_bytes()
        entries.append(
            run("dpkg-deb", "--field", package).stdout
            + f"Filename: ./{package.name}\nSize: {len(content)}\nSHA256: {hashlib.sha256(content).hexdigest()}\n"
        )
    (folder / "Packages").write_text("\n".join(entries))
    run("chmod", "-R", "a+rX", folder)
