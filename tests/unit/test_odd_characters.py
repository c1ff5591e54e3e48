"""A tab, a no-break space or the like in YAML is named, with its line."""

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._apiserver.source.discover import find
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from ansible_collections.quorate.etcd.plugins.module_utils._formats.yaml_scan import scan
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inputs.accounts import desired_accounts
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inputs.options import options_from

MANIFEST = """\
apiVersion: v1
kind: Pod
metadata:
  name: kube-apiserver
spec:
  containers:
  - command:
    - kube-apiserver
    - --etcd-servers=http://127.0.0.1:2379
    - --secure-port=6443
    image: kube-apiserver
    name: kube-apiserver
  hostNetwork: true
""".splitlines()
BLANKS = {"\xa0": "no-break space", "\u2003": "em space", "\u3000": "ideographic space", "\udca0": "byte 0xA0"}


def with_line(number, line):
    return "\n".join([*MANIFEST[: number - 1], line, *MANIFEST[number:]]) + "\n"


def with_each_space_replaced(character):
    for number, line in enumerate(MANIFEST, 1):
        for at in (at for at, one in enumerate(line) if one == " "):
            yield number, with_line(number, line[:at] + character + line[at + 1 :])


@pytest.mark.parametrize("blank", BLANKS)
def test_an_odd_blank_in_place_of_any_space_is_named(blank):
    for number, text in with_each_space_replaced(blank):
        with pytest.raises(QuorateError, match=rf"Line {number} has .*{BLANKS[blank]}"):
            scan(text)


@pytest.mark.parametrize("indent", ["\t", "\t\t", " \t", "\t" * 8])
def test_a_tab_before_any_line_is_named(indent):
    for number, line in enumerate(MANIFEST, 1):
        if line.startswith(" "):
            with pytest.raises(QuorateError, match=rf"Line {number} has a tab .* replace it with spaces"):
                scan(with_line(number, indent + line.lstrip()))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("    \u2013 --secure-port=6443", r"Line 10 has an en dash \(U\+2013\) in column 5"),
        ("    \u200b- --secure-port=6443", "Line 10 has a zero width space .* invisible"),
        ("    - \xa0--secure-port=6443", "Line 10 has a no-break space"),
        ("    - --secure-port=6443\x1b", r"line 10: .* column 25 has a control character \(U\+001B\)"),
    ],
)
def test_the_api_servers_manifest_is_refused_with_the_cause(tmp_path, line, cause):
    path = tmp_path / "kube-apiserver.yaml"
    path.write_text(with_line(10, line))
    with pytest.raises(QuorateError, match=cause):
        find(str(path))


def test_text_may_hold_them():
    text = "# \xa0\ta\na: one\xa0two\tthree\nb: '\xa0'\nc: |\n  \xa0- d\n  \te\nf:\tg\n\t\nh: {\n\ti: j}\n"
    root = scan(text)[0]
    assert [root.text(key) for key in "abcf"] == ["one\xa0two\tthree", "\xa0", "\xa0- d\n\te\n", "g"]


@pytest.mark.parametrize("indent", ["\t", "\xa0\xa0"])
def test_a_surveys_text_is_refused_with_the_cause_and_without_its_password(indent):
    with pytest.raises(QuorateError, match=r"etcd_users: .*Line 2 has a (tab|no-break)") as error:
        desired_accounts({"etcd_users": f"- name: a\n{indent}password: hunter2"}.get)
    assert "hunter2" not in str(error.value)
    with pytest.raises(QuorateError, match=r"etcd_settings: .*Line 2 has a (tab|no-break)"):
        options_from({"etcd_settings": f"ETCD_MAX_WALS: 5\n{indent}ETCD_PRE_VOTE: true"}.get)
