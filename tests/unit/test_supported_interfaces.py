"""The collection uses Ansible only in supported ways. What cannot be done so is in one file, and only reads."""

import ast

import pytest
from lab.checkout import ROOT

INTERNALS = "ansible_internals.py"
SOURCES = {path.relative_to(ROOT): ast.parse(path.read_text()) for path in sorted(ROOT.glob("plugins/**/*.py"))}

# What Ansible's guide for developers lets plugins and modules import.
PUBLIC_MODULES = (
    "ansible.constants",
    "ansible.errors",
    "ansible.module_utils",
    "ansible.plugins.action",
    "ansible.plugins.callback",
    "ansible.utils.display",
)
# These begin with an underscore, and are the interface of an action plugin or of a module all the same.
PLUGIN_INTERFACE = {
    "_connection",
    "_diff",
    "_execute_module",
    "_loader",
    "_make_tmp_path",
    "_remove_tmp_path",
    "_task",
    "_templar",
    "_transfer_file",
}
# Python's own named tuples have these.
OF_PYTHON = {"_asdict", "_fields", "_replace"}
# The names under which the code holds an object of Ansible's.
ANSIBLE_OBJECTS = {"action", "_action", "ansible_task", "included_file", "module", "task_vars"}
FORKING = {"fork", "forkpty", "multiprocessing", "ProcessPoolExecutor"}


def imported(node):
    """The full name of each thing that this statement imports, by the name that it gets."""
    if isinstance(node, ast.Import):
        return {name.asname or name.name.partition(".")[0]: name.name for name in node.names}
    if isinstance(node, ast.ImportFrom) and not node.level:
        return {name.asname or name.name: f"{node.module}.{name.name}" for name in node.names}
    return {}


def from_ansible(tree):
    names = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            names.update({name: full for name, full in imported(node).items() if full.partition(".")[0] == "ansible"})
    return names


def names_in(expression):
    return {getattr(node, "id", None) or getattr(node, "attr", None) for node in ast.walk(expression)}


def is_self(node):
    return isinstance(node, ast.Name) and node.id in ("self", "cls")


def forks(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and node.attr in FORKING:
            yield ast.unparse(node)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            yield from (full for full in imported(node).values() if FORKING & set(full.split(".")))


def defined_names(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) and is_self(node.value):
            yield node.attr


OWN_NAMES = {name for tree in SOURCES.values() for name in defined_names(tree)}


def private_uses(tree):
    imports = from_ansible(tree)
    for full in imports.values():
        if not full.startswith(PUBLIC_MODULES) or "._" in full:
            yield full
    own_in_file = set(defined_names(tree))
    for node in ast.walk(tree):
        if not isinstance(node, ast.Attribute) or not node.attr.startswith("_") or node.attr.endswith("__"):
            continue
        # A base class of ours may be in another file.
        own = OWN_NAMES if is_self(node.value) and not imports else own_in_file
        if node.attr not in own and node.attr not in PLUGIN_INTERFACE | OF_PYTHON:
            yield ast.unparse(node)


def assignments_to_ansible(tree):
    """It follows an object of Ansible's through the variables to which it is assigned, but not through calls."""
    imports = from_ansible(tree)
    # In a file that does not import Ansible, `_connection` is a connection to etcd.
    interface = PLUGIN_INTERFACE if imports else PLUGIN_INTERFACE - {"_connection"}
    foreign = ANSIBLE_OBJECTS | interface | set(imports)
    inherited = PLUGIN_INTERFACE if "ActionBase" in imports else set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and is_object_of(node.value, foreign):
            foreign |= {target.id for target in node.targets if isinstance(target, ast.Name)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("setattr", "delattr"):
            yield ast.unparse(node)
        if not isinstance(node, ast.Attribute | ast.Subscript) or isinstance(node.ctx, ast.Load):
            continue
        if names_in(node.value) & foreign or getattr(node, "attr", "") in inherited:
            yield ast.unparse(node)


def is_object_of(expression, foreign):
    """Whether it is one of these objects, a new one of these classes, or an attribute of either."""
    if isinstance(expression, ast.Attribute):
        return expression.attr in foreign or is_object_of(expression.value, foreign)
    if isinstance(expression, ast.Call):
        return getattr(expression.func, "id", "") in foreign
    return getattr(expression, "id", "") in foreign


def found_by(check):
    found = {str(path): list(check(tree)) for path, tree in SOURCES.items()}
    return {path: places for path, places in found.items() if places}


def test_nothing_forks():
    assert found_by(forks) == {}


def test_nothing_assigns_to_an_object_of_ansibles():
    assert found_by(assignments_to_ansible) == {}


def test_one_file_uses_ansibles_private_interfaces():
    found = found_by(private_uses)
    assert [path.rpartition("/")[2] for path in found] == [INTERNALS], found


@pytest.mark.parametrize(
    ("check", "source"),
    [
        (forks, "import os\nos.fork()"),
        (forks, "from os import fork"),
        (forks, "import multiprocessing"),
        (assignments_to_ansible, "ansible_task.loop = [None]"),
        (assignments_to_ansible, "self._task.args['key'] = 1"),
        (assignments_to_ansible, "from ansible.plugins.action import ActionBase\nself._task = None"),
        (assignments_to_ansible, "setattr(thing, 'loop', None)"),
        (assignments_to_ansible, "from ansible.utils.display import Display\nDisplay().verbosity = 0"),
        (assignments_to_ansible, "from ansible.utils.display import Display\nqueue = Display().q\nqueue.send = 0"),
        (private_uses, "from ansible import context"),
        (private_uses, "from ansible.module_utils._internal import thing"),
        (private_uses, "self._connection._shell"),
        (private_uses, "from ansible.plugins.callback import CallbackBase\nself._dump_results()"),
    ],
)
def test_the_checks_find_what_they_look_for(check, source):
    assert list(check(ast.parse(source)))
