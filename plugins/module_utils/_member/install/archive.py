"""etcd's release archive: fetch, verify, unpack, and swap the programs in."""

from __future__ import annotations

import glob
import os
import platform
import re
import shutil
import tarfile
import tempfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import IO

from ..._base.architecture import go_architecture
from ..._base.digest import sha256_of
from ..._base.errors import QuorateError
from ..._base.files import make_open_folder
from ..._base.masking import MASK
from ..._model.releases import whole_release
from ..._model.settings.tls_files import TlsFiles
from ..._model.versions import matches
from ..host.security_modules import restore_label
from ..host.software import version_of

FOLDER = "/usr/local/bin"
_RELEASES = "https://github.com/etcd-io/etcd/releases/download"
# etcd itself goes last, so that an interrupted swap is done again.
PROGRAMS = ("etcdctl", "etcdutl", "etcd")


def official_url(version: str) -> str:
    release = whole_release(version)
    if not release:
        raise QuorateError(
            f"No package offers etcd {version}, and its releases are not known here. Give a full version number in "
            "etcd_version, or an etcd_archive."
        )
    return f"{_RELEASES}/v{release}/etcd-v{release}-linux-{go_architecture()}.tar.gz"


def stage(source: str, checksum: str, wanted: str, folder: str) -> str:
    """Unpack a verified archive beside the programs in `folder`, and return its etcd's version.

    The source is a URL or a file. With none, it is the official archive of the wanted version.
    """
    source = source or official_url(wanted)
    with _open(source) as archive:
        expected = checksum or _published_checksum(source)
        digest = sha256_of(archive)
        if digest != expected:
            raise QuorateError(
                f"The archive has the SHA-256 {digest}, and {expected} was expected. Nothing was installed. "
                "Check etcd_archive and etcd_archive_checksum."
            )
        archive.seek(0)
        _unpack(archive, folder)
    version = version_of(staged_path(folder))
    if not version:
        discard(folder)
        raise QuorateError(f"The archive has no etcd that runs on {platform.machine()}. Give another in etcd_archive.")
    if not matches(version, wanted):
        discard(folder)
        raise QuorateError(f"The archive holds etcd {version}, not {wanted}. Make etcd_archive and etcd_version agree.")
    return version


def stage_copies(programs: Mapping[str, str], folder: str) -> None:
    """Stage programs that this host has already. They are given by their usual names."""
    make_open_folder(folder)
    discard(folder)
    for program, path in programs.items():
        if os.path.isfile(path):
            with open(path, "rb") as content:
                _write_staged(content, folder, program)


def previous_programs(binary: str) -> dict[str, str]:
    """Where the programs are kept that the last swap has replaced."""
    return {program: previous_path(path) for program, path in places(binary).items()}


def staged_path(folder: str, program: str = "etcd") -> str:
    return f"{folder}/.{program}.staged"


def is_staged(folder: str) -> bool:
    return os.path.exists(staged_path(folder))


def swap_in(binary: str) -> None:
    """Put the staged programs in place. The old ones are kept for `restore_previous`."""
    folder = os.path.dirname(binary)
    if not is_staged(folder):
        raise QuorateError(f"The etcd that was fetched is no longer in {folder}. Run again.")
    for program, path in places(binary).items():
        with suppress(FileNotFoundError):
            os.unlink(previous_path(path))
        if os.path.exists(staged_path(folder, program)):
            if os.path.lexists(path):
                os.link(path, previous_path(path), follow_symlinks=False)
            os.replace(staged_path(folder, program), path)
            restore_label(path)


def restore_previous(binary: str) -> None:
    if not os.path.exists(previous_path(binary)):
        raise QuorateError(f"The old etcd is no longer in {previous_path(binary)}. Put it there, and run again.")
    for path in places(binary).values():
        if os.path.lexists(previous_path(path)):
            os.replace(previous_path(path), path)


def refuse_if_in_use(binary: str, own_pid: int) -> None:
    for process in glob.glob("/proc/[0-9]*/exe"):
        with suppress(OSError):
            if process != f"/proc/{own_pid}/exe" and os.path.samefile(process, binary):
                raise QuorateError(
                    f"Another etcd on this host runs {binary}, and a new version would upgrade that etcd too. Upgrade "
                    "that cluster first, or leave etcd_version unset."
                )


def discard(folder: str) -> None:
    for program in PROGRAMS:
        with suppress(FileNotFoundError):
            os.unlink(staged_path(folder, program))


def previous_path(path: str) -> str:
    return f"{os.path.dirname(path)}/.{os.path.basename(path)}.previous"


def places(binary: str) -> dict[str, str]:
    return {program: binary if program == "etcd" else f"{os.path.dirname(binary)}/{program}" for program in PROGRAMS}


def _unpack(archive: IO[bytes], folder: str) -> None:
    make_open_folder(folder)
    discard(folder)
    try:
        with tarfile.open(fileobj=archive, mode="r|*") as tar:
            for entry in tar:
                program = os.path.basename(entry.name)
                content = tar.extractfile(entry) if entry.isfile() and program in PROGRAMS else None
                if content:
                    _write_staged(content, folder, program)
    except (tarfile.TarError, EOFError, zlib.error, OSError) as error:
        discard(folder)
        raise QuorateError(f"The archive cannot be unpacked into {folder}: {error}. Nothing was installed.") from None


def _write_staged(content: IO[bytes], folder: str, program: str) -> None:
    with open(staged_path(folder, program), "wb") as file:
        shutil.copyfileobj(content, file, 1 << 20)
        os.fchmod(file.fileno(), 0o755)
        file.flush()
        os.fsync(file.fileno())


def _open(source: str) -> IO[bytes]:
    if source.startswith("/"):
        return open(source, "rb")
    file = tempfile.TemporaryFile(dir="/var/tmp")  # noqa: SIM115
    _download(source, file)
    file.seek(0)
    return file


def _published_checksum(url: str) -> str:
    """Whoever can alter a plain download can alter the sums too, so they count only if every hop was HTTPS."""
    # A query may hold a secret, and is for the archive alone.
    base, dummy, name = url.partition("?")[0].rpartition("/")
    with tempfile.TemporaryFile() as file:
        try:
            visited = _download(f"{base}/SHA256SUMS", file)
        except QuorateError:
            visited = []
            file.truncate(0)
        for hop in visited:
            if not hop.lower().startswith("https://"):
                raise QuorateError(
                    f"The SHA256SUMS beside the archive comes through {hop.partition('?')[0]}, without TLS, so it "
                    "proves nothing. Nothing was installed. Give the archive's SHA-256 in etcd_archive_checksum."
                )
        file.seek(0)
        found = re.search(rf"^([0-9a-f]{{64}}) [ *]{re.escape(name)}\s*$", file.read().decode("latin-1"), re.MULTILINE)
    if not found:
        raise QuorateError(f"No SHA256SUMS beside the archive lists {name}. Give its SHA-256 in etcd_archive_checksum.")
    return found.group(1)


def _download(url: str, file: IO[bytes]) -> list[str]:
    """Returns the URL, and each one to which the request was redirected."""
    import http.client
    import urllib.request

    from ..._etcd_api.wire.tls import tls_context

    visited = []

    class RequestRecorder(urllib.request.BaseHandler):
        def default_open(self, request: urllib.request.Request) -> None:
            visited.append(request.full_url)

    # From Python 3.13 the default context refuses a CA without keyUsage, which curl and apt accept.
    https = urllib.request.HTTPSHandler(context=tls_context(TlsFiles()))
    try:
        with urllib.request.build_opener(RequestRecorder, https).open(url, timeout=30) as response:
            shutil.copyfileobj(response, file, 1 << 20)
    except (OSError, http.client.HTTPException, ValueError) as error:
        raise QuorateError(
            f"{url.partition('?')[0]} cannot be downloaded: {_without_query(error, url)}. Without internet access, set "
            "etcd_archive to a mirror's https URL or to a copy of that file on the controller."
        ) from None
    return visited


def _without_query(error: Exception, url: str) -> str:
    """Python quotes a URL that it cannot use."""
    query = url.partition("?")[2]
    return str(error).replace(query, MASK) if query else str(error)
