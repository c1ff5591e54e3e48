"""The collection's use of restic, with the oldest and the newest restic, on a folder and on MinIO."""

import json
import os
import re
import secrets
import shutil
import subprocess
from dataclasses import replace

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._backup import restic
from ansible_collections.quorate.etcd.plugins.module_utils._backup.restic import Repository, ResticError
from lab import programs, store, wait_until
from support.backups import change_one_byte

pytestmark = pytest.mark.slow
TAG = "ours"


@pytest.fixture(params=programs.RESTIC_SUITES, autouse=True)
def version(request, monkeypatch):
    monkeypatch.setenv("PATH", f"{programs.restic(request.param).parent}:{os.environ['PATH']}")
    return request.param


@pytest.fixture(scope="module")
def minio(lab):
    (host,) = lab.hosts("store", etcd=None)
    host.run(f"mkdir -p {store.MINIO_DATA} && mount -t tmpfs -o size=64m small {store.MINIO_DATA}")
    return store.minio(host)


@pytest.fixture
def bucket(minio):
    """One that does not exist yet, and whose name has words that restic uses for other causes."""
    location = f"{minio.location}-credential-timeout-forbidden-{secrets.token_hex(3)}"
    return Repository(location, minio.password, minio.environment)


@pytest.fixture
def calls(monkeypatch):
    """What restic had printed each time that it was stopped, or ended."""
    printed, run_watched = [], restic.run_watched

    def noting(*arguments, **options):
        try:
            done = run_watched(*arguments, **options)
        except restic.CommandStoppedError as stopped:
            printed.append(stopped.stderr)
            raise
        printed.append(done.stderr)
        return done

    monkeypatch.setattr(restic, "run_watched", noting)
    return printed


def most_tries(calls):
    return max(said.count("retrying after") for said in calls)


def back_up(repository, folder, name):
    """Returns the ID of the new snapshot."""
    (folder / name).write_text(f"the content of {name}")
    restic.change(repository, ["backup", f"--tag={TAG}", f"--tag={name}", "--", name], cwd=str(folder))
    (snapshot,) = restic.snapshots(repository, name, skip_unreadable=True)
    return snapshot["id"]


def ids(repository, **options):
    return {snapshot["id"] for snapshot in restic.snapshots(repository, TAG, **options)}


def dumped(repository, restic_id, name, folder):
    with (folder / "dumped").open("wb") as file:
        restic.dump(repository, restic_id, name, file)
    return (folder / "dumped").read_text()


def failure(repository, **options):
    with pytest.raises(ResticError) as raised:
        restic.snapshots(repository, TAG, **options)
    return str(raised.value)


def test_a_missing_bucket_is_made_and_serves_backup_dump_and_prune(bucket, calls, tmp_path):
    assert f"{bucket.shown} does not exist (" in failure(bucket)
    assert restic.snapshots(bucket, TAG, create=True) == []
    assert most_tries(calls) <= 2
    older = back_up(bucket, tmp_path, "older")
    newer = back_up(bucket, tmp_path, "newer")
    assert ids(bucket) == {older, newer}

    restic.change(bucket, ["forget", "--prune", older])
    assert ids(bucket) == {newer}
    assert dumped(bucket, newer, "newer", tmp_path) == "the content of newer"
    assert "does not open with this password" in failure(replace(bucket, password="wrong"))
    assert "/other does not exist (" in failure(replace(bucket, location=f"{bucket.location}/other"))


@pytest.mark.parametrize(
    ("key", "named"), [("AWS_ACCESS_KEY_ID", "Access Key Id"), ("AWS_SECRET_ACCESS_KEY", "request signature")]
)
def test_a_wrong_key_is_named_at_once(bucket, calls, key, named):
    said = failure(replace(bucket, environment={**bucket.environment, key: "not-the-key"}), create=True)
    assert "denies access to this host" in said
    assert named in said
    assert "not-the-key" not in said
    assert most_tries(calls) <= 2


@pytest.mark.parametrize(
    ("right", "wrong", "meaning", "cause"),
    [
        (":9000", ":9", "cannot be reached", "connection refused"),
        ("http:", "https:", "cannot be reached", "HTTP response to HTTPS client"),
        ("/etcd", "/Not_Valid", "cannot be used", "bucket is not valid"),
    ],
    ids=["port", "scheme", "bucket"],
)
def test_a_wrong_location_gives_its_own_cause(bucket, calls, right, wrong, meaning, cause):
    said = failure(replace(bucket, location=bucket.location.replace(right, wrong)), create=True)
    assert f" {meaning} (" in said
    assert cause in said
    assert len(calls) == 1
    assert most_tries(calls) <= 4


def test_a_full_store_is_named_at_once(minio, bucket, calls, tmp_path):
    restic.snapshots(bucket, TAG, create=True)
    minio.host.run(f"cat /dev/zero >{store.MINIO_DATA}/filler", check=False)
    try:
        with pytest.raises(ResticError, match="as a disk is full"):
            back_up(bucket, tmp_path, "file")
    finally:
        minio.host.run(f"rm {store.MINIO_DATA}/filler")
    assert most_tries(calls) <= 2


@pytest.mark.parametrize("name", ["credential/timeout", "wrong password/access denied"])
def test_the_words_in_a_path_decide_nothing(tmp_path, name):
    repository = Repository(str(tmp_path / name), "secret")
    assert f"{name} does not exist (" in failure(repository)
    assert restic.snapshots(repository, TAG, create=True) == []
    assert (tmp_path / name / "config").exists()


def test_an_unreadable_snapshot_is_named_and_both_repairs_work(tmp_path):
    repository = Repository(str(tmp_path / "repository"), "secret")
    restic.snapshots(repository, TAG, create=True)
    oldest, good, broken = (back_up(repository, tmp_path, name) for name in ("oldest", "good", "broken"))
    path = tmp_path / "repository/snapshots" / broken
    shutil.copy(path, tmp_path / "copy")
    path.chmod(0o600)
    change_one_byte(path, 40)

    said = failure(repository)
    assert "is damaged" in said
    assert re.findall(r"snapshots/\w+", said) == [f"snapshots/{broken}"]
    assert ids(repository, skip_unreadable=True) == {oldest, good}
    assert dumped(repository, good, "good", tmp_path) == "the content of good"
    later = back_up(repository, tmp_path, "later")
    with pytest.raises(restic.UnreadableSnapshotsError, match=f"snapshots/{broken}"):
        restic.change(repository, ["forget", "--prune", oldest])

    shutil.copy(tmp_path / "copy", path)
    assert ids(repository) == {good, broken, later}
    assert dumped(repository, broken, "broken", tmp_path) == "the content of broken"

    path.write_bytes(b"")
    assert f"snapshots/{broken}" in failure(repository)
    path.rename(tmp_path / "given-up")
    restic.change(repository, ["forget", "--prune", good])
    assert ids(repository) == {later}
    restic.change(repository, ["check", "--read-data"])


def test_damaged_data_is_called_damaged(tmp_path):
    repository = Repository(str(tmp_path / "repository"), "secret")
    restic.snapshots(repository, TAG, create=True)
    restic_id = back_up(repository, tmp_path, "file")
    for pack in tmp_path.glob("repository/data/*/*"):
        pack.chmod(0o600)
        change_one_byte(pack, 20)
    with pytest.raises(ResticError, match=r"is damaged .* Run `restic check`"):
        dumped(repository, restic_id, "file", tmp_path)


def test_the_lock_of_another_host_is_reported_and_the_advice_removes_it(minio, bucket, version, tmp_path, monkeypatch):
    monkeypatch.setattr(restic, "_LOCK_SECONDS", 1)
    restic.snapshots(bucket, TAG, create=True)
    earlier = back_up(bucket, tmp_path, "earlier")
    same = replace(minio, location=bucket.location)
    # Like pruning, this takes the exclusive lock. It then waits for a password that never comes.
    holder = f"sleep 600 | {programs.on_host(programs.restic(version))} --no-cache key passwd"
    login = [f"--setenv={key}={value}" for key, value in same.login.items()]
    minio.host.run(["systemd-run", "--collect", "--unit=holder", *login, "sh", "-c", holder])
    wait_until(lambda: same.restic("list", "locks"), "the lock")
    minio.host.run("systemctl kill --signal=KILL holder")

    with pytest.raises(ResticError, match="is locked") as raised:
        back_up(bucket, tmp_path, "later")
    assert dumped(bucket, earlier, "earlier", tmp_path) == "the content of earlier"

    advice = re.search(r"`(restic .*?)`", str(raised.value))[1].split()
    subprocess.run([*advice, "--no-cache"], env={"PATH": os.environ["PATH"], **same.login}, check=True)
    later = back_up(bucket, tmp_path, "later")
    assert {snapshot["id"] for snapshot in json.loads(same.restic("snapshots", "--json"))} == {earlier, later}
