"""Which cause restic's words give, and when a watched program is stopped."""

import os
import sys

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._backup import restic
from ansible_collections.quorate.etcd.plugins.module_utils._backup import restic_causes as causes
from ansible_collections.quorate.etcd.plugins.module_utils._base.command import CommandStoppedError, run_watched

RETRY = "Stat(<config/>) returned error, retrying after 404.5ms: "
NO_CONFIG = "Fatal: unable to open config file: {}\nIs there a repository at the following location?\n{}\n"
NAMES = ("etcd", "credentials", "timeout", "forbidden", "unauthorized", "signature", "unreachable", "x509")


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ("Stat: The specified bucket does not exist", causes.MISSING),
        ("stat /NAME/config: no such file or directory", causes.MISSING),
        ("Stat: The Access Key Id you provided does not exist in our records.", causes.DENIED),
        ("Stat: Access Denied.", causes.DENIED),
        ("unexpected HTTP response (401): 401 Unauthorized", causes.DENIED),
        ('Get "https://NAME/NAME": dial tcp: lookup NAME on 127.0.0.53:53: no such host', causes.UNREACHABLE),
        ('Get "https://NAME/NAME": x509: certificate signed by unknown authority', causes.UNREACHABLE),
        ("Stat: The specified bucket is not valid.", causes.UNKNOWN),
    ],
)
def test_the_names_of_the_host_and_the_bucket_decide_nothing(name, said, cause):
    location = f"s3:https://{name}/{name}"
    said = said.replace("NAME", name)
    assert causes.cause_of(NO_CONFIG.format(said, location), location) == cause


@pytest.mark.parametrize("location", ["/srv/access denied", "timed out/etcd", "sftp:store:wrong password"])
def test_a_folder_that_reads_like_a_cause_decides_nothing(location):
    said = NO_CONFIG.format(f"stat {location.rpartition(':')[2]}/config: no such file or directory", location)
    assert causes.cause_of(said, location) == causes.MISSING


def test_a_failure_that_restic_got_over_is_not_the_cause():
    passing = f"{RETRY}read: connection reset by peer\n"
    assert causes.cause_of(passing, "/srv") == causes.UNREACHABLE
    assert causes.cause_of(f"{passing}{RETRY}Stat: Access Denied.\n", "/srv") == causes.DENIED
    assert causes.cause_of(f"{passing}Fatal: ciphertext verification failed\n", "/srv") == causes.DAMAGED


@pytest.mark.parametrize(("silent_tries", "meaning"), [(2, "denies access"), (3, "does not open an SFTP session")])
def test_restic_is_asked_again_when_it_has_lost_the_words_of_ssh(tmp_path, monkeypatch, silent_tries, meaning):
    """The real restic loses them by chance."""
    (tmp_path / "restic").write_text(f"""#!/bin/sh
echo >>{tmp_path}/tries
[ $(wc -l <{tmp_path}/tries) -gt {silent_tries} ] && echo "subprocess ssh: Host key verification failed." >&2
echo "Fatal: unable to open repository: unable to start the sftp session, error: EOF" >&2
exit 1
""")
    (tmp_path / "restic").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    with pytest.raises(restic.ResticError, match=meaning):
        restic.snapshots(restic.Repository("sftp:store.test:/etcd", "secret"), "tag")


def test_a_watched_program_is_interrupted_once_it_has_said_enough(tmp_path):
    script = f"""
import sys, time
try:
    print("first", "enough", sep="\\n", file=sys.stderr, flush=True)
    time.sleep(600)
except KeyboardInterrupt:
    open({str(tmp_path / "cleaned-up")!r}, "w")
"""
    # A shell starts a background job with the interrupt ignored, and Python then leaves it so.
    script = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler){script}"
    with pytest.raises(CommandStoppedError) as raised:
        run_watched([sys.executable, "-c", script], lambda said: "enough" in said, env={}, timeout=600)
    assert raised.value.stderr == "first\nenough"
    assert (tmp_path / "cleaned-up").exists()


def test_a_watched_program_runs_to_its_end_or_to_the_time_out():
    done = run_watched(
        ["sh", "-c", "echo a; sleep 0.3; echo $B >&2; exit 3"], lambda _: False, env={"B": "b"}, timeout=60
    )
    assert (done.returncode, done.stdout, done.stderr) == (3, "a\n", "b\n")
    with pytest.raises(CommandStoppedError):
        run_watched(["sleep", "600"], lambda _: False, env={}, timeout=0.1)
