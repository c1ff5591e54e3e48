"""The rules of the code's structure that import-linter and mypy cannot see."""

import ast
import importlib
import re
from collections import Counter

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._base.packing import pack, unpack
from ansible_collections.quorate.etcd.plugins.module_utils._model.lock import LockClaim, LockGuard
from ansible_collections.quorate.etcd.plugins.module_utils._model.operations.base import ControllerOperation, Operation
from ansible_collections.quorate.etcd.plugins.module_utils._model.operations.member import (
    Configure,
    StartMember,
    WriteRecord,
)
from ansible_collections.quorate.etcd.plugins.module_utils._model.record import Record, Removal
from ansible_collections.quorate.etcd.plugins.module_utils._model.request import Request
from ansible_collections.quorate.etcd.plugins.module_utils._operations.step import table
from ansible_collections.quorate.etcd.plugins.plugin_utils._engine.handlers.table import CONTROLLER_HANDLERS
from ansible_collections.quorate.etcd.plugins.plugin_utils._planning.catalog import JOBS
from lab.checkout import ROOT

PLUGINS = "ansible_collections.quorate.etcd.plugins"
SOURCES = {path.relative_to(ROOT): ast.parse(path.read_text()) for path in ROOT.glob("plugins/**/*.py")}


def nodes(kind, folder="plugins"):
    trees = (tree for path, tree in SOURCES.items() if path.is_relative_to(folder))
    return [node for tree in trees for node in ast.walk(tree) if isinstance(node, kind)]


def operations():
    for path in ROOT.glob("plugins/module_utils/_model/operations/*.py"):
        module = importlib.import_module(f"{PLUGINS}.module_utils._model.operations.{path.stem}")
        own = (value for value in vars(module).values() if getattr(value, "__module__", "") == module.__name__)
        yield from (kind for kind in own if issubclass(kind, Operation) and path.stem != "base")


def test_no_class_name_is_used_twice():
    counts = Counter(node.name for node in nodes(ast.ClassDef))
    # Ansible looks for these two by name.
    assert {name for name, count in counts.items() if count > 1} == {"ActionModule", "ModuleDocFragment"}


def test_no_text_is_run_as_code():
    called = {getattr(node.func, "id", getattr(node.func, "attr", "")) for node in nodes(ast.Call)}
    assert "isinstance" in called
    assert not called & {"eval", "exec", "get_type_hints"}


def test_one_file_makes_tls_contexts():
    makers = [path.name for path in SOURCES if re.search(r"ssl\.(SSLContext|create_\w+)\(", (ROOT / path).read_text())]
    assert makers == ["tls.py"]


def test_the_engine_knows_no_job_by_name():
    texts = {node.value for node in nodes(ast.Constant, "plugins/plugin_utils/_engine")}
    assert not texts & set(JOBS)
    assert not [
        node
        for node in nodes(ast.Compare, "plugins/plugin_utils")
        if re.search(r"\bjob(_name)? (==|!=|in) ", ast.unparse(node))
    ]


def test_every_refusal_has_a_code():
    calls = [
        (f"{path}:{node.lineno}", {keyword.arg for keyword in node.keywords})
        for path, tree in SOURCES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "Refusal"
    ]
    assert calls
    assert [place for place, keywords in calls if "code" not in keywords] == []


def test_each_job_is_one_file_or_one_folder():
    entries = (ROOT / "plugins/plugin_utils/_planning/jobs").iterdir()
    assert set(JOBS) == {path.stem for path in entries if path.name != "__pycache__"}


def test_no_folder_has_more_than_24_files():
    counts = Counter(path.parent for path in SOURCES)
    assert {folder: count for folder, count in counts.items() if count > 24} == {}


def test_each_operation_is_frozen_and_has_one_handler():
    kinds = set(operations())
    on_controller = {kind for kind in kinds if issubclass(kind, ControllerOperation)}
    assert all(kind.__dataclass_params__.frozen for kind in kinds)
    assert set(CONTROLLER_HANDLERS) == on_controller
    assert all(table.handler_of(kind) for kind in kinds - on_controller)
    assert set(table.HANDLERS.handlers) == kinds - on_controller


@pytest.mark.parametrize(
    "value",
    [
        WriteRecord("etcd", Record("a1", 2, (Removal("b2", "n", "h", ("http://h:2380",)),))),
        Configure({"": "", "module_utils._model.lock.Lock": {"token": "x"}, "ETCD_NAME": None}),
        Request((StartMember(),), guard=LockGuard("etcd", LockClaim("token", "{{ holder }}", 4.5))),
    ],
)
def test_what_is_packed_comes_back_the_same(value):
    assert unpack(type(value), pack(value)) == value


@pytest.mark.parametrize("label", ["module_utils._base.command.run", "module_utils._base.errors.QuorateError"])
def test_nothing_but_a_dataclass_is_unpacked(label):
    with pytest.raises(TypeError, match="is no dataclass"):
        unpack(object, f'{{"{label}": {{}}}}')
