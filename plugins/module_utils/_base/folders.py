"""The collection's own folders on a managed host."""

from __future__ import annotations

# What ends with a reboot: locks, and notes on running processes.
RUN_FOLDER = "/run/quorate-etcd"
# What must outlive one: the members' record, and the API servers' rollback journals.
STATE_FOLDER = "/var/lib/quorate-etcd"
