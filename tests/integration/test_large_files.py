"""The parsers on files near the size limit."""

from ansible_collections.quorate.etcd.plugins.module_utils._member.config.static_pod import read_static_pod
from ansible_collections.quorate.etcd.plugins.module_utils._member.config.task import edit_config


def test_an_env_value_of_900_kb_is_read_and_kept(tmp_path):
    path, line = tmp_path / "etcd", f"ETCD_CORS={'a' * 900_000}\n"
    path.write_text(line)
    edit_config(settings={"ETCD_NAME": "a"}, path=str(path))
    assert path.read_text() == f"{line}ETCD_NAME=a\n"


def test_each_of_70000_flags_is_found_on_its_line(tmp_path):
    head = "kind: Pod\nspec:\n containers:\n - command:\n   - etcd\n"
    (tmp_path / "etcd.yaml").write_text(head + "".join(f"   - --f{number}\n" for number in range(70_000)))
    origins = read_static_pod(str(tmp_path / "etcd.yaml")).origins
    assert (len(origins), origins["ETCD_F69999"].line) == (70_000, 70_005)
