"""The job that docs/contributing.md shows works as it is printed."""

import importlib.util
import re
import textwrap

from ansible_collections.quorate.etcd.plugins.plugin_utils._planning import catalog
from lab.checkout import ROOT
from support.simulation.building import build, inject_faults, power_off
from support.simulation.playbook import play


def test_the_example_needs_its_file_and_one_entry_in_the_table(monkeypatch, tmp_path):
    (code,) = re.findall(r"```python\n(.*?) *```", (ROOT / "docs/contributing.md").read_text(), re.DOTALL)
    (tmp_path / "compact.py").write_text(textwrap.dedent(code))
    spec = importlib.util.spec_from_file_location(f"{catalog.__package__}.jobs.compact", tmp_path / "compact.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    monkeypatch.setitem(catalog.JOBS, "compact", module.JOB)

    assert play(build(3), "compact").titles == ["Compact the key history on node1"]
    assert play(inject_faults(build(3), node2=power_off, node3=power_off), "compact").end == "refused"
