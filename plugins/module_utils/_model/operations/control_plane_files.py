"""Operations that take the control plane's files from an API server's host into a backup."""

from __future__ import annotations

from dataclasses import dataclass

from .base import Operation


@dataclass(frozen=True)
class ReadControlPlaneFiles(Operation):
    """Gives them as `padded`, under the secret `pad`. `path` is the API server's, or empty to have it found."""

    path: str


@dataclass(frozen=True)
class HoldControlPlaneFiles(Operation):
    """Keep the secret `control_plane_files` in memory, for the backup that follows in the same call."""


@dataclass(frozen=True)
class ExamineSnapshot(Operation):
    """Warn of what a control plane would need beside this snapshot."""

    path: str
