"""Following `status` through a salvage, and comparing a cluster's keys before and after."""

import json
import re

from support.advice import Command, commands_in, status


def all_keys(host):
    found = json.loads(host.etcdctl("get", "", "--prefix", "--write-out=json").stdout)["kvs"]
    return {one["key"]: (one.get("value"), one["mod_revision"], one.get("lease")) for one in found}


def checksums(host, folder):
    """Of the member's database, log and .snap files below the folder, by their names."""
    return host.run(f"cd {folder}/member && sha256sum snap/db snap/*.snap wal/*.wal", check=False).stdout


def ask_for_salvage(lab, error):
    """Run the command that the finding prints. Return what the run has said, and the command that it prints."""
    (asking,) = commands_in(error)
    assert "etcd_restore_confirm" not in asking.variables
    run = lab.start_command(asking.words[1:], check=False).wait()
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
