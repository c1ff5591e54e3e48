"""The handlers of the operations that need the controller, by the type of the operation."""

from __future__ import annotations

from . import accounts, backups, borrowed_files, certificates, password_reset, trials

CONTROLLER_HANDLERS = {
    **accounts.HANDLERS.handlers,
    **backups.HANDLERS.handlers,
    **borrowed_files.HANDLERS.handlers,
    **certificates.HANDLERS.handlers,
    **password_reset.HANDLERS.handlers,
    **trials.HANDLERS.handlers,
}
