"""What a host shows of its member's future: the space that is left, and what would keep etcd from starting again."""

from __future__ import annotations

from dataclasses import dataclass

# etcd allocates its log in segments of 64 MB, one of them at every start, and grows its database in steps of 16 MiB.
# It exits if either fails.
LEAST_FREE_BYTES = 96 << 20
LEAST_FREE_INODES = 32


@dataclass(frozen=True)
class DiskSpace:
    """The file system below a data directory or a separate log directory."""

    folder: str
    # What etcd's user can still write.
    free_bytes: int
    # None where the file system has no fixed number of them.
    free_inodes: int | None = None
    # It is a tmpfs.
    is_in_memory: bool = False

    @property
    def shortage(self) -> str:
        """A sentence if etcd would exit as soon as it needs more space, or else an empty string."""
        if self.free_bytes < LEAST_FREE_BYTES:
            return f"The disk of {self.folder} has only {self.free_bytes >> 20} MiB free."
        if self.free_inodes is not None and self.free_inodes < LEAST_FREE_INODES:
            return f"The disk of {self.folder} has only {self.free_inodes} inodes free."
        return ""


@dataclass(frozen=True)
class StartProblem:
    """Why a member that serves now would not come back from a restart."""

    cause: str
    remedy: str
    # The setting that is at fault, if one is. A restart that changes it is the fix.
    key: str = ""


@dataclass(frozen=True)
class Outlook:
    # The data directory's comes first.
    disks: tuple[DiskSpace, ...] = ()
    start_problems: tuple[StartProblem, ...] = ()
