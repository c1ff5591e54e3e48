"""etcd's release archive: fetch, verify, unpack, and swap the programs in."""

from __future__ import annotations

import os
import platform
import re
import shutil
import tarfile
import tempfile
import zlib
from contextlib import suppress
from typing import IO

from ..._base.digest import sha256_of
from ..._base.errors import QuorateError
from ..._base.files import make_open_folder
from ..software import version_of

KNOWN_GOOD = "3.5.30"
_RELEASES = "https://github.com/etcd-io/etcd/releases/download"
_ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}
# etcd itself goes last, so that an interrupted swap is done again.
_PROGRAMS = ("etcdctl", "etcdutl", "etcd")


def official_url(version: str) -> str:
    machine = _ARCHITECTURES.get(platform.machine(), platform.machine())
    return f"{_RELEASES}/v{version}/etcd-v{version}-linux-{machine}.tar.gz"


def stage(source: str, checksum: str, folder: str) -> str:
    """Unpack a verified archive (a URL or a file) beside the programs in `folder`, and return its etcd's version."""
    with _open(source) as archive:
        wanted = checksum or _published_checksum(source)
        digest = sha256_of(archive)
        if digest != wanted:
            raise QuorateError(
                f"The archive has the SHA-256 {digest}, and {wanted} was expected. Nothing was installed. "
                "Check etcd_archive and etcd_archive_checksum."
            )
        archive.seek(0)
        _unpack(archive, folder)
    version = version_of(staged_path(folder))
    if not version:
        discard(folder)
        raise QuorateError(f"The archive has no etcd that runs on {platform.machine()}. Give another in etcd_archive.")
    return version


def staged_path(folder: str, program: str = "etcd") -> str:
    return f"{folder}/.{program}.staged"


def swap_in(binary: str) -> None:
    """Put the staged programs in place. The old etcd is kept for `swap_back`."""
    folder = os.path.dirname(binary)
    if os.path.exists(binary):
        with suppress(FileNotFoundError):
            os.unlink(_previous_path(binary))
        os.link(binary, _previous_path(binary))
    for program in _PROGRAMS:
        if os.path.exists(staged_path(folder, program)):
            os.replace(staged_path(folder, program), binary if program == "etcd" else f"{folder}/{program}")


def swap_back(binary: str) -> None:
    os.replace(_previous_path(binary), binary)


def discard(folder: str) -> None:
    for program in _PROGRAMS:
        with suppress(FileNotFoundError):
            os.unlink(staged_path(folder, program))


def _previous_path(binary: str) -> str:
    return f"{os.path.dirname(binary)}/.etcd.previous"


def _unpack(archive: IO[bytes], folder: str) -> None:
    make_open_folder(folder)
    discard(folder)
    try:
        with tarfile.open(fileobj=archive, mode="r|*") as tar:
            for entry in tar:
                program = os.path.basename(entry.name)
                content = tar.extractfile(entry) if entry.isfile() and program in _PROGRAMS else None
                if content:
                    with open(staged_path(folder, program), "wb") as file:
                        shutil.copyfileobj(content, file, 1 << 20)
                        os.fchmod(file.fileno(), 0o755)
                        file.flush()
                        os.fsync(file.fileno())
    except (tarfile.TarError, EOFError, zlib.error, OSError) as error:
        discard(folder)
        raise QuorateError(f"The archive cannot be unpacked into {folder}: {error}. Nothing was installed.") from None


def _open(source: str) -> IO[bytes]:
    if source.startswith("/"):
        return open(source, "rb")
    file = tempfile.TemporaryFile(dir="/var/tmp")  # noqa: SIM115
    _download(source, file)
    file.seek(0)
    return file


def _published_checksum(url: str) -> str:
    base, _, name = url.rpartition("/")
    with tempfile.TemporaryFile() as file:
        try:
            _download(f"{base}/SHA256SUMS", file)
        except QuorateError:
            file.truncate(0)
        file.seek(0)
        found = re.search(rf"^([0-9a-f]{{64}}) [ *]{re.escape(name)}\s*$", file.read().decode("latin-1"), re.MULTILINE)
    if not found:
        raise QuorateError(f"No SHA256SUMS beside the archive lists {name}. Give its SHA-256 in etcd_archive_checksum.")
    return found.group(1)


def _download(url: str, file: IO[bytes]) -> None:
    import http.client
    import urllib.request

    try:
        with urllib.request.urlopen(url, timeout=30) as response:
            shutil.copyfileobj(response, file, 1 << 20)
    except (OSError, http.client.HTTPException, ValueError) as error:
        raise QuorateError(
            f"{url.partition('?')[0]} cannot be downloaded: {error}. Without internet access, set etcd_archive to a "
            "mirror's URL or to a file on the controller."
        ) from None
