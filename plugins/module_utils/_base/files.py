"""Reading and replacing small configuration files without losing a byte."""

from __future__ import annotations

import contextlib
import errno
import os
import pwd
import stat
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Callable, Optional

from .errors import QuorateError
from .masking import masked
from .outcome import Diff

# Gives a file's text, or None if there is no such file.
Reader = Callable[[str], Optional[str]]

MAX_BYTES = 1 << 20
ALL_BUT_OWNER = stat.S_IRWXG | stat.S_IRWXO
_UTF16_AND_UTF32_BOMS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")


def read_text(path: str) -> str:
    """The file's text. Line endings, a BOM and bytes that are not UTF-8 all survive `write_file`."""
    text = read_optional(path)
    if text is None:
        raise QuorateError(f"{path} does not exist. Check the path.")
    return text


def read_optional(path: str) -> str | None:
    """As `read_text`, but None for a file that does not exist."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            raise QuorateError(f"{path} is not a regular file. Name the configuration file itself.")
        with open(path, "rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise QuorateError(f"{path} cannot be read: {error.strerror}. {_fix_for(error)}") from None
    if len(data) > MAX_BYTES:
        raise QuorateError(f"{path} is larger than 1 MiB, which is too much for a configuration file. Check the path.")
    # Without a BOM, UTF-16 shows as a zero in every second byte.
    if data.startswith(_UTF16_AND_UTF32_BOMS) or data[:8:2] == bytes(4) or data[1:8:2] == bytes(4):
        raise QuorateError(f"{path} is in UTF-16 or is not text. Save it as UTF-8, for example with `iconv -f UTF-16`.")
    return data.decode("utf-8", "surrogateescape")


def write_file(
    path: str, content: str | bytes, *, mode: int | None = None, owner: str = "", forbidden: int = 0
) -> bool:
    """Replace the file atomically, through symlinks, and say whether that changed it.

    An existing file keeps its owner, mode and extended attributes (ACL, SELinux label). A new one gets `mode`
    (default 0644) and `owner` with that user's group. The new content is never in a file whose mode has one of the
    `forbidden` bits.
    """
    data = content.encode("utf-8", "surrogateescape") if isinstance(content, str) else content
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    # kubelet and systemd skip names with a leading dot.
    temporary = os.path.join(folder, f".{os.path.basename(target)[:100]}.{os.urandom(4).hex()}.tmp")
    try:
        exists = os.path.exists(target)
        if exists and _has_content(target, data) and not os.stat(target).st_mode & forbidden:
            return False
        make_open_folder(folder)
        with open(os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
            stream.write(data)
            stream.flush()
            if exists:
                _copy_attributes(target, stream.fileno(), forbidden)
            else:
                if owner:
                    os.fchown(stream.fileno(), *_uid_and_gid(owner, path))
                os.fchmod(stream.fileno(), (0o644 if mode is None else mode) & ~forbidden)
            os.fsync(stream.fileno())
        os.replace(temporary, target)
    except OSError as error:
        raise QuorateError(f"{path} cannot be written and is unchanged: {error.strerror}. {_fix_for(error)}") from None
    finally:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
    _sync_folder(folder)
    return True


@dataclass(frozen=True)
class FileEdit:
    """A planned change to one file. `before` is None where the file does not exist yet."""

    path: str
    before: str | None
    after: str
    # The mode is used only if the file is new.
    mode: int | None = None

    def apply(self) -> bool:
        """Write the new text, unless somebody changed the file after it was read."""
        self._read_if_unchanged()
        return write_file(self.path, self.after, mode=self.mode)

    def revert(self) -> bool:
        """Put the old text back, or delete the file that `apply` made. Harmless if `apply` never ran."""
        current = self._read_if_unchanged()
        if self.before is not None:
            return write_file(self.path, self.before)
        if current is not None:
            os.unlink(os.path.realpath(self.path))
        return current is not None

    def diff(self) -> Diff:
        return Diff(self.path, masked(self.before or ""), masked(self.after))

    def _read_if_unchanged(self) -> str | None:
        current = read_optional(self.path)
        if current not in (self.before, self.after):
            raise QuorateError(f"Something else changed {self.path} during this run, so it was left alone. Run again.")
        return current


def _has_content(path: str, data: bytes) -> bool:
    found = os.stat(path)
    if not stat.S_ISREG(found.st_mode):
        raise QuorateError(f"{path} is not a regular file, so it is not replaced. Check the path.")
    if found.st_size != len(data):
        return False
    with open(path, "rb") as stream:
        return stream.read() == data


def make_open_folder(folder: str) -> None:
    """Create the folder and its parents so that the service's user can enter them, whatever the umask."""
    if not os.path.isdir(folder):
        make_open_folder(os.path.dirname(folder))
        os.makedirs(folder, exist_ok=True)
        os.chmod(folder, 0o755)


def _uid_and_gid(owner: str, path: str) -> tuple[int, int]:
    try:
        user = pwd.getpwuid(int(owner)) if owner.isdigit() else pwd.getpwnam(owner)
    except KeyError:
        raise QuorateError(f"{path} is to belong to the user {owner}, who does not exist. Create that user.") from None
    return user.pw_uid, user.pw_gid


def _copy_attributes(original: str, descriptor: int, forbidden: int) -> None:
    found = os.stat(original)
    os.fchown(descriptor, found.st_uid, found.st_gid)
    os.fchmod(descriptor, stat.S_IMODE(found.st_mode) & ~forbidden)
    # The kernel keeps these two itself: they are digests of the old content.
    left_out = ["security.ima", "security.evm"]
    if found.st_mode & forbidden:
        # An ACL includes the mode, and would bring the forbidden bits back.
        left_out.append("system.posix_acl_access")
    try:
        for name in os.listxattr(original):
            if name not in left_out:
                os.setxattr(descriptor, name, os.getxattr(original, name))
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise


def _sync_folder(folder: str) -> None:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _fix_for(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "Free some space and run again."
    if error.errno in (errno.EACCES, errno.EPERM):
        return "Run with `become: true`, and check that the file is not immutable."
    return "Check the path and its file system."


def reader(edits: Iterable[FileEdit] = (), base: Reader | None = None) -> Reader:
    """Reads files as they would be after `edits`. The others come from `base`, or else from the disk."""
    planned = {os.path.realpath(edit.path): edit.after for edit in edits}

    def read(path: str) -> str | None:
        real = os.path.realpath(path)
        if real == os.devnull:
            return None
        return planned[real] if real in planned else (base or read_optional)(path)

    return read
