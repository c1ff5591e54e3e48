"""Every way of writing --etcd-servers gets the smallest right edit, or a refusal that names the line."""

import json
import os

import pytest
import yaml
from ansible_collections.quorate.etcd.plugins.module_utils._apiserver.observe import observe
from ansible_collections.quorate.etcd.plugins.module_utils._apiserver.source import discover
from ansible_collections.quorate.etcd.plugins.module_utils._apiserver.update import update
from ansible_collections.quorate.etcd.plugins.module_utils._base.errors import QuorateError
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

A, B, C = (f"https://192.0.2.{number}:2379" for number in (1, 2, 3))
OTHER = "https://192.0.2.9:2379"
POD = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: kube-apiserver\nspec:\n  containers:\n  - name: kube-apiserver\n"
UNIT = "[Unit]\nDescription=API\n[Service]\n"
JSON = {"kind": "Pod", "spec": {"containers": [{"command": ["kube-apiserver", "--etcd-servers=@", "--v=2"]}]}}
TLS = {"ca_file": "/etc/pki/etcd/ca.crt", "cert_file": "/etc/pki/etcd/c.crt", "key_file": "/etc/pki/etcd/c.key"}

# Each is a form and its files, the first of which is given as `path`. @ stands for the list.
FORMS = {
    "command": ("static_pod", POD + "    command:\n    - kube-apiserver\n    - --etcd-servers=@\n    - --v=2\n"),
    "args": ("static_pod", POD + "    args:\n      - --v=2\n      - --etcd-servers=@  # ours\n"),
    "double": ("static_pod", POD + '    command:\n    - kube-apiserver\n    - "--etcd-servers=@"\n'),
    "single": ("static_pod", POD + "    command:\n    - kube-apiserver\n    - '--etcd-servers=@'\n"),
    "two items": ("static_pod", POD + "    command:\n    - kube-apiserver\n    - --etcd-servers\n    - @\n"),
    "flow": ("static_pod", POD + '    command: [kube-apiserver, "--etcd-servers=@", --v=2]\n'),
    "json": ("static_pod", json.dumps(JSON, indent=2) + "\n"),
    "json on one line": ("static_pod", json.dumps(JSON) + "\n"),
    "sh -c": (
        "static_pod",
        POD + "    command:\n    - sh\n    - -c\n    - exec kube-apiserver --etcd-servers=@ >/log\n",
    ),
    "sh -c block": (
        "static_pod",
        POD + "    command:\n    - sh\n    - -c\n    - |\n      kube-apiserver \\\n        --etcd-servers='@' \\\n"
        "        --v=2\n",
    ),
    "old line": ("static_pod", POD + f"    args:\n    # - --etcd-servers={A}\n    - --etcd-servers=@\n"),
    "pod variable": (
        "static_pod",
        POD + "    args: ['--etcd-servers=$(E)']\n    env:\n    - name: E\n      value: @\n",
    ),
    "continued": ("unit", UNIT + "ExecStart=/bin/kube-apiserver \\\n  --etcd-servers=@ \\\n  --v=2\n"),
    "one line": ("unit", UNIT + f"#ExecStart=x --etcd-servers={A}\nExecStart=/bin/kube-apiserver --etcd-servers @\n"),
    "value quoted": ("unit", UNIT + 'ExecStart=/bin/kube-apiserver --etcd-servers="@" --v=2\n'),
    "underscore": ("unit", UNIT + "ExecStart=/bin/kube-apiserver --etcd_servers=@\n"),
    "Environment": ("unit", UNIT + 'Environment="E=@"\nExecStart=/bin/kube-apiserver --etcd-servers=${E}\n'),
    "drop-in": (
        "unit",
        UNIT + f"ExecStart=/bin/kube-apiserver --etcd-servers={A}\n",
        ("a.service.d/10.conf", "[Service]\nExecStart=\nExecStart=/bin/kube-apiserver --etcd-servers=@\n"),
    ),
    "unit variable": (
        "env_file",
        UNIT + "EnvironmentFile=DIR/env\nExecStart=/bin/kube-apiserver --etcd-servers=${E}\n",
        ("env", f"# etcd\nE={A}\nE=@\n"),
    ),
    "KUBE_ETCD_SERVERS": (
        "env_file",
        UNIT + "EnvironmentFile=-DIR/env\nExecStart=/bin/kube-apiserver \\\n\t$KUBE_ETCD_SERVERS \\\n\t$KUBE_ARGS\n",
        ("env", '# \uc124\uc815\nKUBE_ETCD_SERVERS="--etcd-servers=@"\nKUBE_ARGS=""\n'),
    ),
    "env file alone": ("env_file", '# API\nKUBE_APISERVER_OPTS="--v=2 \\\n--etcd-servers=@ \\\n--profiling=false"\n'),
    "args file": ("args_file", "--cert-dir=${SNAP_DATA}/certs\n--etcd-servers='@'\n--v=2\n"),
    "bare args file": ("args_file", "--etcd-servers=@\n--v=2\n"),
    "wrapper script": (
        "args_file",
        UNIT + "ExecStart=DIR/start.sh\n",
        ("start.sh", '#!/bin/sh\nE="@"\nexec kube-apiserver \\\n  --etcd-servers=$E \\\n  "$MORE"\n'),
    ),
    "k3s": ("k3s", 'token: hunter2\ndatastore-endpoint: "@"\ntls-san:\n  - a\n'),
    "k3s env file": ("k3s", "K3S_TOKEN=hunter2\nK3S_DATASTORE_ENDPOINT='@'\n"),
    "k3s unit": (
        "k3s",
        UNIT + "ExecStart=/bin/k3s \\\n  server \\\n\t'--config=DIR/c' \\\n\t'--datastore-endpoint=@' \\\n\n",
    ),
}
ENDINGS = {
    "lf": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "no final newline": lambda text: text.rstrip("\n"),
}
# systemd does not continue an env file's line before CRLF.
CASES = [(name, ending) for name in FORMS for ending in ENDINGS if (name, ending) != ("env file alone", "crlf")]


def files_of(name, folder, urls, ending="lf"):
    _, first, *more = FORMS[name]
    files = [("k3s.service" if name == "k3s unit" else "a.service" if "[Service]" in first else "a.yaml", first), *more]
    texts = {folder / path: text.replace("@", ",".join(urls)).replace("DIR", str(folder)) for path, text in files}
    return {path: ENDINGS[ending](text).encode() for path, text in texts.items()}


def lay_out(files):
    for path, content in files.items():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
    return str(next(iter(files)))


def on_disk(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def edit(folder, text, endpoints, name="a.yaml", **options):
    (folder / name).write_text(text)
    outcome = update(endpoints=endpoints, path=str(folder / name), rollout=False, **options)
    return (folder / name).read_text(), outcome


@pytest.mark.parametrize(("name", "ending"), CASES)
def test_only_the_list_changes(tmp_path, name, ending):
    path = lay_out(files_of(name, tmp_path, [A], ending))
    assert discover.find(path).form == FORMS[name][0]
    for urls in [A, B, C], [A, C], [C], [C, "https://[2001:db8::1]:2379"]:
        before = on_disk(tmp_path)
        assert update(endpoints=urls, path=path, rollout=False, check_mode=True).changed
        assert on_disk(tmp_path) == before
        outcome = update(endpoints=urls, path=path, rollout=False)
        assert on_disk(tmp_path) == files_of(name, tmp_path, urls, ending)
        assert (outcome.values["endpoints"], outcome.values["restarted"]) == (urls, False)
        assert "hunter2" not in repr(outcome)
        assert not update(endpoints=urls[::-1], path=path, rollout=False).changed


@pytest.mark.parametrize(("name", "ending"), CASES)
def test_certificate_flags_are_added_and_changed(tmp_path, name, ending):
    path = lay_out(files_of(name, tmp_path, [A], ending))
    for files in TLS, {**TLS, "ca_file": "/etc/pki/etcd/both.crt"}:
        assert update(endpoints=[A], path=path, rollout=False, **files).changed
        source = discover.find(path)
        assert (source.flags.endpoints, source.flags.tls_files) == ((A,), tuple(files.values()))
        assert not update(endpoints=[A], path=path, rollout=False, **files).changed
    if source.form == "static_pod":
        spec = yaml.safe_load((tmp_path / "a.yaml").read_bytes())["spec"]
        assert spec["volumes"] == [
            {"name": "etcd-client-1", "hostPath": {"path": "/etc/pki/etcd", "type": "Directory"}}
        ]
        mount = {"name": "etcd-client-1", "mountPath": "/etc/pki/etcd", "readOnly": True}
        assert spec["containers"][0]["volumeMounts"] == [mount]


@pytest.mark.parametrize(
    ("name", "line"),
    [("command", "    - {}\n"), ("double", '    - "{}"\n'), ("continued", "  {} \\\n"), ("bare args file", "{}\n")],
)
def test_a_new_flag_gets_a_line_like_its_neighbour(tmp_path, name, line):
    text = FORMS[name][1].replace("@", A)
    own = line.format(f"--etcd-servers={A}")
    edited, _ = edit(tmp_path, text, [A], ca_file=TLS["ca_file"])
    assert edited.startswith(text.replace(own, line.format(f"--etcd-cafile={TLS['ca_file']}") + own))


def test_a_mounted_file_is_named_as_the_pod_sees_it(tmp_path):
    mounts = "    volumeMounts: [{name: v, mountPath: /pki}]\n  volumes: [{name: v, hostPath: {path: /etc/pki}}]\n"
    text = POD + f"    args:\n    - --etcd-servers={A}\n" + mounts
    edited, _ = edit(tmp_path, text, [A], ca_file=TLS["ca_file"])
    assert edited == text.replace("args:\n", "args:\n    - --etcd-cafile=/pki/etcd/ca.crt\n")


def test_a_bare_flow_item_gets_quotes_with_its_first_comma(tmp_path):
    edited, _ = edit(tmp_path, POD + f"    args: [--etcd-servers={A}, --v=2]\n", [A, B])
    assert edited == POD + f'    args: ["--etcd-servers={A},{B}", --v=2]\n'


@pytest.mark.parametrize(
    ("head", "item", "separator", "tail"),
    [
        (POD + "    args:\n", "    - --etcd-servers={}", "\n", "\n"),
        (POD + "    args:\n", "    - --etcd-servers\n    - {}", "\n", "\n"),
        (POD + "    args: [", '"--etcd-servers={}"', ", ", "]\n"),
        (UNIT + "ExecStart=/bin/kube-apiserver \\\n", "  --etcd-servers={}", " \\\n", "\nRestart=always\n"),
        ('OPTS="', "--etcd-servers={}", " ", '"\n'),
    ],
)
@pytest.mark.parametrize(
    ("wanted", "written"), [([B, A], [A, B]), ([A], [A]), ([B], [B]), ([A, B, C], [A, f"{B},{C}"]), ([B, C], [C, B])]
)
def test_repeated_flags_add_up(tmp_path, head, item, separator, tail, wanted, written):
    def text(values):
        return head + separator.join(map(item.format, values)) + tail

    assert edit(tmp_path, text([A, B]), wanted)[0] == text(written)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ((A, f"/events#{A},/x#{OTHER}"), (f"{A},{B}", f"/events#{A};{B},/x#{OTHER}")),
        ((OTHER, f"/events#{A}"), (OTHER, f"/events#{A};{B}")),
        ((A, f"/events#{OTHER}"), (f"{A},{B}", f"/events#{OTHER}")),
    ],
)
def test_overrides_follow_their_own_cluster(tmp_path, before, after):
    text = POD + "    args:\n    - --etcd-servers={}\n    - --etcd-servers-overrides={}\n"
    assert edit(tmp_path, text.format(*before), [A, B], switch_cluster=True)[0] == text.format(*after)


def test_taking_out_the_last_flag_does_not_swallow_the_next_line(tmp_path):
    text = UNIT + f"ExecStart=kube-apiserver --etcd-servers={A} \\\n# second\n  --etcd-servers={B}\nRestart=always\n"
    assert edit(tmp_path, text, [A])[0] == text.replace(f"--etcd-servers={B}", "")


def test_a_semicolon_does_not_end_a_shell_command(tmp_path):
    text = POD + "    command: [sh, -c, 'kube-apiserver --etcd-servers={} --etcd-servers-overrides=/events#{} --v=2']\n"
    assert edit(tmp_path, text.format(OTHER, A), [A, B])[0] == text.format(OTHER, f"{A}\\;{B}")


@pytest.mark.parametrize(
    "address",
    ["mysql://k3s:hunter2,x@tcp(db:3306)/k3s", "postgres://db/k3s?password=hunter2$a", "unix:///run/kine.sock"],
)
def test_sql_and_sockets_are_kept_and_their_passwords_hidden(tmp_path, address):
    text = f"datastore-endpoint: '{address}'\n"
    edited, outcome = edit(tmp_path, text, [A])
    seen = observe(str(tmp_path / "a.yaml"))
    assert (edited, outcome.changed, seen.form) == (text, False, "k3s")
    assert "so it is not changed" in outcome.notes[0]
    edited, switched = edit(tmp_path, text, [A], switch_cluster=True)
    assert edited == f"datastore-endpoint: '{A}'\n"
    assert "hunter2" not in repr((outcome, seen, switched))


def test_without_dialling_the_member_urls_decide(tmp_path):
    text = "--etcd-servers={}\n"
    assert "not known" in edit(tmp_path, text.format(OTHER), [A])[1].warnings[0]
    assert edit(tmp_path, text.format(OTHER), [A], member_urls=[OTHER])[0] == text.format(A)
    assert not edit(tmp_path, text.format("http://127.0.0.1:2379"), [A], member_urls=[A])[1].changed
    with pytest.raises(QuorateError, match="switch_cluster"):
        edit(tmp_path, text.format(OTHER), [A], member_urls=[A, B])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (POD + "    args: ['--etcd-servers=$(UNSET)']\n", {}, "line 8: --etcd-servers is computed"),
        (POD + f"    args: &a ['--etcd-servers={A}']\n", {}, "line 8: YAML anchors"),
        ("kube-apiserver --etcd-servers=$(cat list)\n", {}, "line 1: --etcd-servers is computed"),
        (UNIT + "Environment=H=192.0.2.1\nExecStart=kube-apiserver --etcd-servers=http://${H}:1\n", {}, "put together"),
        (POD + "    args: [--v=2]\n", {}, "does not set --etcd-servers"),
        ("#" * (1 << 21), {}, "larger than 1 MiB"),
        (f"--etcd-servers={A}", {"endpoints": []}, "is empty"),
        (f"--etcd-servers={A}", {"endpoints": [f"{B} --v=9"]}, "not an etcd URL"),
        (f"--etcd-servers={A}", {"endpoints": [A, "http://192.0.2.2:2379"]}, "mixes http and https"),
        (f"--etcd-servers={A}", {"ca_file": "/a/b\n--v=9"}, "absolute path"),
        (f"--etcd-servers={A}", {"cert_file": "/a/b"}, "not both"),
        (f"--etcd-servers={A}", {"kubeadm_config": os.devnull}, "Correct kubeadm_config"),
        (POD + f"    args: ['--etcd-servers={A}']\n", {"ca_file": "/etc/ca.crt"}, "folder of their own"),
    ],
    ids=range(13),
)
def test_refusals_change_nothing(tmp_path, text, options, message):
    with pytest.raises(QuorateError, match=message):
        edit(tmp_path, text, **{"endpoints": [A, B], **options})
    assert (tmp_path / "a.yaml").read_text() == text


def test_a_second_file_for_the_pod_stops_the_edit(tmp_path):
    text = POD + f"    args: ['--etcd-servers={A}']\n"
    (tmp_path / ".hidden.yaml").write_text(text)
    (tmp_path / "other.yaml").write_text(text.replace("name: kube-apiserver", "name: other"))
    assert edit(tmp_path, text, [A, B])[1].changed
    (tmp_path / "a.yaml.1~").write_text(text)
    with pytest.raises(QuorateError, match=r"Move \S+a\.yaml\.1~ out of"):
        edit(tmp_path, text, [A, B])
    assert (tmp_path / "a.yaml").read_text() == text


@pytest.mark.parametrize(
    "text",
    [
        UNIT + "User=1001\nExecStart=kube-apiserver --etcd-servers=unix:///kine.sock\n",
        POD + "    args: ['--etcd-servers=unix:///kine.sock']\n  securityContext: {runAsUser: 1001}\n",
    ],
)
def test_the_user_who_reads_the_certificates_is_reported(tmp_path, text):
    (tmp_path / "file").write_text(text)
    assert observe(str(tmp_path / "file")).user == "1001"


def test_mode_and_symlink_stay(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    (tmp_path / "real").touch(0o640)
    edit(tmp_path, f"--etcd-servers={A}\n", [A, B], name="link")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o640


@settings(
    derandomize=True, deadline=None, max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(
    st.sampled_from([name for name in FORMS if "DIR" not in FORMS[name][1]]),
    st.lists(
        st.tuples(st.floats(0, 1), st.integers(0, 8), st.text("\n\r\t \\\"'#$&*,:;=-[]{}|%\0", max_size=3)), max_size=3
    ),
)
@example(name="args file", damage=[(0.75, 0, "\n")])
@example(name="env file alone", damage=[(1.0, 0, "::"), (0.5234375, 0, "\r\0")])
def test_a_damaged_file_is_edited_rightly_or_refused(tmp_path, name, damage):
    text = FORMS[name][1].replace("@", A)
    for where, length, new in damage:
        at = int(where * len(text))
        text = text[:at] + new + text[at + length :]
    try:
        _, outcome = edit(tmp_path, text, [A, B], switch_cluster=True, **TLS)
    except QuorateError:
        assert (tmp_path / "a.yaml").read_bytes() == text.encode()
    else:
        assert {A, B} == set(discover.find(outcome.values["path"]).flags.endpoints)
