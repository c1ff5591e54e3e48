"""Reading and editing the YAML file that etcd's --config-file names, comments kept."""

from __future__ import annotations

from ..._base.errors import QuorateError
from ..._formats import yaml_edit
from ..._formats.traced import Source
from ..._formats.yaml_edit import entry_of, set_path
from ..._formats.yaml_scan import YamlNode, scan
from .yaml_options import key_at, path_of, read_value, typed_value


def read_options(source: Source) -> dict[str, tuple[str, int]]:
    """Each option's value and line."""
    root = _root(source)
    if not root:
        return {}
    options = {}
    # Of a repeated key, the last entry counts.
    top_level = {key.value: value for key, value in root.entries}
    for name, node in top_level.items():
        for path, value in _values_under(name, node.plainly()):
            if "<<" in path or name == "<<":
                raise value.error("YAML merge keys (<<) are not handled. Write the values out.")
            if key := key_at(path):
                options[key] = (read_value(key, value.plainly()), value.line)
    return options


def _values_under(name: str, node: YamlNode) -> list[tuple[tuple[str, ...], YamlNode]]:
    """List each value with its path of keys: a section's entries, or else the top-level value itself."""
    if node.kind == "mapping":
        return [((name, key.value), value) for key, value in node.entries]
    return [((name,), node)]


def with_value(source: Source, key: str, value: str) -> str:
    path = path_of(key)
    typed = typed_value(key, value)
    return set_path(source.content, _root(source), path, typed)


def without(source: Source, key: str) -> str:
    """The file's text without the option. A repeated key goes each time."""
    *sections, name = path_of(key)
    root = _root(source)
    parent = root.get(*sections) if root else None
    return yaml_edit.remove_key(source.content, parent, name) if parent else source.content


def _root(source: Source) -> YamlNode | None:
    roots = [root for root in scan(source.content, source.path) if not root.is_null]
    if roots and (roots[0].kind != "mapping" or entry_of(roots[0], "apiVersion")):
        raise QuorateError(f"{source.path} does not hold etcd's options, one `name: value` a line. Check the path.")
    return roots[0].plainly() if roots else None
