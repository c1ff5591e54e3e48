"""The demo, run as `make demo` runs it."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from lab import checkout, wait_until, workspace
from lab.cgroups import Cgroup
from lab.witness import Result


@contextmanager
def started(log):
    with log.open("w") as output:
        process = subprocess.Popen(
            [sys.executable, "-m", "demo"],
            env={**os.environ, "PYTHONPATH": str(checkout.ROOT / "tests")},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def leftovers(process):
    pattern = f"{process.pid}-*"
    cgroups = Cgroup.of_lab(pattern).path
    return [*workspace.ROOT.glob(pattern), *cgroups.parent.glob(cgroups.name)]


def test_ctrl_c_leaves_nothing_behind(tmp_path):
    log = tmp_path / "output"
    with started(log) as process:
        wait_until(lambda: "TASK [" in log.read_text() or process.poll() is not None, "the first playbook", 300)
        assert process.poll() is None, log.read_text()
        _, cgroup = leftovers(process)
        pids = [pid for procs in cgroup.glob("**/cgroup.procs") for pid in procs.read_text().split()]
        assert pids

        # As a terminal does it, and then as sudo repeats it.
        os.killpg(process.pid, signal.SIGINT)
        wait_until(lambda: "Removing the hosts" in log.read_text(), "the cleaning")
        os.killpg(process.pid, signal.SIGINT)

        assert process.wait(60) == 130, log.read_text()
    assert "Traceback" not in log.read_text()
    assert leftovers(process) == []
    wait_until(lambda: not any(Path("/proc", pid).exists() for pid in pids), "the lab's processes to end")


@pytest.mark.parametrize(
    ("missing", "found", "code", "text"),
    [
        ([], {"name": "made-before-growth"}, 0, ""),
        (["/witness/7"], {"name": "made-before-growth"}, 1, "/witness/7"),
        ([], None, 1, "no longer serves"),
    ],
)
def test_a_loss_decides_the_exit_code(missing, found, code, text):
    result = Result(acknowledged=9, missing=missing, longest_pause=0.1, foreign=[])
    script = f"import demo, sys; from demo import Result; demo.show = lambda lab: list(demo.faults({result}, {found}))"
    done = subprocess.run(
        [sys.executable, "-c", f"{script}; sys.exit(demo.main())"],
        env={**os.environ, "PYTHONPATH": str(checkout.ROOT / "tests")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == code, done.stderr
    assert text in done.stderr


@pytest.mark.slow
@pytest.mark.long
def test_grows_to_three_and_loses_nothing(tmp_path):
    log = tmp_path / "output"
    with started(log) as process:
        assert process.wait(900) == 0, log.read_text()
    output = log.read_text()
    assert sorted(re.findall(r" started . (etcd\d) .* false ", output)) == ["etcd1", "etcd2", "etcd3"]
    assert len(re.search(r"kube-apiserver uses: +(.*)", output)[1].split(", ")) == 3
    assert re.search(r"Writes acknowledged: +[1-9]\d+\nWrites missing: +0\n", output)
    assert leftovers(process) == []
