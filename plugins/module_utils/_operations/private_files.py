"""Closing a member's files to its host's other users, and deleting the private keys of a host that is removed."""

from __future__ import annotations

import glob
import os
import re

from .._apiserver.source import discover as apiserver_discover
from .._apiserver.source.running import servers
from .._base.command import run
from .._base.errors import QuorateError
from .._base.outcome import Outcome, did
from .._base.process import find_processes
from .._member.config.discover import STATIC_POD, discover, etcd_units
from .._member.config.static_pod import read_static_pod
from .._member.data.datadir import find_data
from .._member.data.permissions import close_open_files
from .._member.tls.certificates import public_key
from .._model.operations.private_files import CloseOpenFiles, DeleteKeys
from .._model.services import short_name
from .._model.settings.tls_files import REPLACED
from .._model.setup import Setup, in_force
from .step.context import Context
from .step.table import handles

# How openssl prints the organization in the subject of a certificate that the collection has issued.
_OWN_SUBJECT = re.compile(r"(?m)^subject=.*\bO ?= ?quorate\.etcd\b")


@handles(CloseOpenFiles)
def close_files(context: Context, operation: CloseOpenFiles) -> Outcome:
    setup = context.local.setup()
    paths = close_open_files(setup, find_data(setup, context.local.data_dir), operation.backup_folder)
    return did(f"Closed {', '.join(paths)} to other users.") if paths else Outcome()


@handles(DeleteKeys)
def delete_keys(context: Context, operation: DeleteKeys) -> Outcome:
    of_etcds = _files_of_other_etcds(context.local.setup())
    in_use = {**of_etcds, **_files_of_api_servers()}
    to_delete = []
    warnings = []
    for path, cert_file in operation.own_keys.items():
        user = in_use.get(os.path.realpath(path))
        if user:
            warnings.append(f"{path} is not deleted, as {user} uses it.")
        elif _was_provided(path, cert_file):
            warnings.append(f"{path} is not deleted, as it is older than this collection's certificate for it.")
        else:
            to_delete.append(path)
    for path, ca_file in operation.ca_keys.items():
        # An etcd that trusts this CA file has its certificates renewed with the key beside it.
        user = in_use.get(os.path.realpath(path)) or of_etcds.get(os.path.realpath(ca_file))
        if user:
            warnings.append(f"{path} is not deleted, as {user} uses that CA.")
        else:
            to_delete += [copy for copy in (*_kept_copies(path), path) if public_key(copy) in operation.ca_public_keys]
    deleted = [path for path in dict.fromkeys(to_delete) if os.path.exists(path)]
    for path in deleted:
        _delete(path)
    outcome = did(f"Deleted {', '.join(deleted)}.") if deleted else Outcome()
    return outcome + Outcome(warnings=tuple(warnings))


def _delete(path: str) -> None:
    """If the path is a link, delete the key that it points to as well."""
    os.unlink(os.path.realpath(path))
    if os.path.islink(path):
        os.unlink(path)


def _kept_copies(path: str) -> list[str]:
    return sorted(glob.glob(f"{glob.escape(path)}{REPLACED}*"))


def _was_provided(key_file: str, cert_file: str) -> bool:
    """Whether the key came from the user, and not from this collection.

    A renewal keeps the key, and a copy of the certificate that it replaces. That copy shows where the key came from.
    """
    public_half = public_key(key_file)
    for earlier in _kept_copies(cert_file):
        shown = run(["openssl", "x509", "-noout", "-subject", "-pubkey", "-in", earlier], check=False).stdout
        if public_half in shown and not _OWN_SUBJECT.search(shown):
            return True
    return False


def _files_of_other_etcds(own: Setup) -> dict[str, str]:
    """The real path of each file that another etcd here names, with words for that etcd. It need not be running."""
    files = {}
    for process in find_processes("etcd"):
        if process.pid != own.pid:
            words = [*process.argv[1:], *(process.environment or {}).values()]
            files.update(_named_in(words, f"the etcd process {process.pid}"))
    others = {
        f"the etcd in {unit.name}": discover(unit.name) for unit in etcd_units() if short_name(unit.name) != own.service
    }
    if not own.static_pod and os.path.isfile(STATIC_POD):
        others[f"the etcd in {STATIC_POD}"] = read_static_pod(STATIC_POD)
    for user, setup in others.items():
        files.update(_named_in([*setup.settings.values(), *in_force(setup).values()], user))
    return files


def _files_of_api_servers() -> dict[str, str]:
    words = [word for process in servers() for word in process.argv[1:]]
    try:
        source = apiserver_discover.find()
    except QuorateError:
        # Its files cannot be read, so only its process can tell.
        source = None
    if source:
        words += [*source.args, source.tls.key_file]
    return _named_in(words, "kube-apiserver")


def _named_in(words: list[str], user: str) -> dict[str, str]:
    """A word is a path, or a flag with a path as its value."""
    values = (word.partition("=")[2] if word.startswith("-") else word for word in words)
    return {os.path.realpath(value): user for value in values if value.startswith("/")}
