"""Following `status` through a salvage, and comparing a cluster's keys before and after."""

import json
import re

from support.advice import Command, commands_in, status


def all_keys(host):
    found = json.loads(host.etcdctl("get", "", "--prefix", "--write-out=json").stdout)["kvs"]
    return {one["key"]: (one.get("value"), one["mod_revision"], one.get("lease")) for one in found}


def checksums(host, database):
    """Of this database, and of the log and the .snap files that belong to it."""
    return host.run(f"cd $(dirname {database}) && sha256sum db *.snap ../wal/*.wal").stdout


def ask_for_salvage(lab, error):
    """Run the command that the finding prints. Return what the run has said, and the command that it prints."""
    (asking,) = commands_in(error)
    assert "etcd_restore_confirm" not in asking.variables
    run = lab.start_command(asking.words[1:]).wait(check=False)
    assert run.rc != 0, run.output
    printed = re.findall(r"To accept it, run `([^`]*)`", run.output)
    assert printed, run.output
    return run.output, Command.parse(printed[0])


def salvage_by_status(lab, *words_of_status):
    """Return what the confirmation has said."""
    error = status(lab).only_error("no-quorum")
    assert all(words in f"{error['cause']} {error['remedy']}" for words in words_of_status), error
    confirmation, accepting = ask_for_salvage(lab, error)
    accepting.run(lab)
    return confirmation
