"""`make setup` starts the lab with a bare Python."""

import subprocess
import sys

from lab import checkout


def test_the_lab_starts_without_any_library():
    bare = [sys.executable, "-S", "-m", "lab", "collections-path"]
    done = subprocess.run(bare, cwd=checkout.ROOT / "tests", capture_output=True, text=True)
    assert done.stdout.strip() == str(checkout.collections_path()), done.stderr
