"""Following the commands of a page, as its reader would."""

import re
import subprocess

from lab.checkout import ROOT


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def reader_of(lab, folder, **variables):
    """Gives a function that runs a script in this folder. A variable that is None is not set."""
    # A user's own SSH configuration stands in ~/.ssh.
    given = {**lab.environment(), "ANSIBLE_SSH_ARGS": f"-F {lab.ssh.config}", **variables}
    environment = {name: value for name, value in given.items() if value is not None}

    def follow(script):
        done = subprocess.run(
            ["sh", "-ec", script], cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert done.returncode == 0, script + done.stdout + done.stderr

    return follow
