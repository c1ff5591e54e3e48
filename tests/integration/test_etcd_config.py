"""etcd's configuration in every form, against real systemd and real etcd."""

import json
import random
import shlex
from pathlib import Path

import pytest
from lab import etcd as lab_etcd
from lab import handbuilt, programs, wait_until

MODULE_UTILS = Path(__file__).parents[2] / "plugins/module_utils"
UNIT = "/etc/systemd/system/etcd.service"
VENDOR_UNIT = "/lib/systemd/system/etcd.service"
DROP_IN = "/etc/systemd/system/etcd.service.d/override.conf"
ENV = "/etc/etcd/etcd.conf"
YAML = "/etc/etcd/etcd.yml"
SCRIPT = "/usr/local/bin/etcd"
# A lone member elects itself at once.
QUICK = "ETCD_HEARTBEAT_INTERVAL=10\nETCD_ELECTION_TIMEOUT=50\n"

# Calls the module's functions on the host, at a tenth of the cost of a playbook.
DRIVER = """
import json, sys
from module_utils._member.config.discover import discover
from module_utils._member.config.edit import apply_edits, plan_edits, revert_edits
from module_utils._member.config.task import edit_config
from module_utils._base.errors import QuorateError
from module_utils._base.plain import to_plain

def apply_and_revert(settings):
    setup = discover()
    edits = plan_edits(setup, settings)
    apply_edits(setup, edits)
    between = discover()
    revert_edits(setup, edits)
    return between

def answer(name, arguments):
    try:
        return to_plain(globals()[name](**arguments))
    except QuorateError as error:
        return {"error": str(error)}

json.dump([answer(*call) for call in json.load(sys.stdin)], sys.stdout)
"""
UNPACK = """
import json, pathlib, sys
for name, text in json.load(sys.stdin).items():
    pathlib.Path(name).parent.mkdir(parents=True, exist_ok=True)
    pathlib.Path(name).write_bytes(text.encode("utf-8", "surrogateescape"))
"""


@pytest.fixture(scope="module")
def booted(lab):
    (host,) = lab.hosts("etcd1", etcd="3.5")
    sources = {f"/srv/module_utils/{path.relative_to(MODULE_UTILS)}": path for path in MODULE_UTILS.rglob("*.py")}
    put(host, {name: path.read_text() for name, path in sources.items()} | {"/srv/driver.py": DRIVER})
    return host


@pytest.fixture
def host(booted):
    yield booted
    booted.run(
        "systemctl stop 'etcd*' 'kv*'; systemctl reset-failed; rm -rf /etc/systemd/system/etcd* /etc/systemd/system/kv*"
        f" {VENDOR_UNIT} /usr/lib/systemd/system/etcd.service /etc/etcd /etc/default/etcd /etc/kubernetes /var/lib/etcd"
        f" /usr/bin/etcd* {SCRIPT}; systemctl daemon-reload"
    )


def put(host, files):
    host.run(["python3", "-c", UNPACK], input=json.dumps(files))


def calls(host, batch):
    return json.loads(host.run(["python3", "/srv/driver.py"], input=json.dumps(batch)).stdout)


def call(host, name, **arguments):
    return calls(host, [(name, arguments)])[0]


def service(*lines):
    return "\n".join(["[Service]", "Type=notify", "NotifyAccess=all", "WorkingDirectory=/var/lib/etcd", *lines, ""])


def install(host, files, version="3.5", start="etcd"):
    put(host, files)
    host.run(
        f"mkdir -p /var/lib/etcd; ln -sf {programs.on_host(programs.etcd(version))}/etcd /usr/bin/etcd;"
        f"[ ! -e {SCRIPT} ] || chmod +x {SCRIPT}; systemctl daemon-reload" + (start and f"; systemctl start {start}")
    )


def member_name(host):
    return lab_etcd.members(host, endpoint="http://127.0.0.1:2379")[0].name


def seen_by_systemd(host, paths):
    """Each file's ETCD_ variables. Every file is a unit of its own, as one unit would merge them."""
    run = "systemd-run --quiet --pipe --collect --property=EnvironmentFile=-{} env -0 </dev/null; printf '\\0END\\0'"
    output = host.run("(" + "\n".join(run.format(shlex.quote(path)) for path in paths) + ") >/srv/seen")
    assert output.stderr == ""
    blocks = host.read("/srv/seen").split("\0END\0")[:-1]
    return [dict(item.split("=", 1) for item in block.split("\0") if item.startswith("ETCD_")) for block in blocks]


KEYS = ["ETCD_NAME", "ETCD_INITIAL_CLUSTER", "ETCD_INITIAL_CLUSTER_STATE", "ETCD_DATA_DIR", "ETCD_PROXY"]
LINES = [
    *("K=v", 'K="v w"', "K='v\\w'", '  K = "v"  ', "K=", 'K="v"  #note', "K=v #note", 'K="a" "b"', "K=${A}", "K=v\\ "),
    *('K="a,\\\n  b"', "K=a,\\\nb", 'K="a\\nb\\"\\$"', "export K=v", '#K="v"', "; K=v", "#[Member]", "", "K", "K=é"),
    *("# 한국어", "# \udcc7\udcd1", "# note \\"),
]
BROKEN = ['K="open', "K='open", "K=v\\", "K=\udcff", "\0"]


def generated_case(seed):
    draw = random.Random(seed)
    lines = draw.choices(LINES, k=draw.randrange(9)) + draw.choices(BROKEN, k=seed % 5 == 0)
    draw.shuffle(lines)
    ending = draw.choice(["\n", "\n", "\r\n"])
    content = ending.join(line.replace("K", draw.choice(KEYS)) for line in lines)
    values = [None, "a,b", *("".join(draw.choices("ab,=\"'\\$`# %é;", k=draw.randrange(7))) for _ in range(3))]
    wanted = {key: draw.choice(values) for key in draw.sample(KEYS, 3)}
    return draw.choice(["", "", "", "\ufeff"]) + content + draw.choice(["", ending]), wanted


def test_systemd_sees_the_wanted_values_and_no_other_change(host):
    cases = {f"/etc/etcd/{seed}.env": generated_case(seed) for seed in range(80)}
    put(host, {path: content for path, (content, _) in cases.items()})
    batch = [("edit_config", {"service": "none", "config_file": path, "settings": cases[path][1]}) for path in cases]
    before = seen_by_systemd(host, cases)
    read = calls(host, [("discover", {"service": "none", "config_file": path}) for path in cases])
    first, second = calls(host, batch), calls(host, batch)
    for path, old, setup, one, two, new in zip(
        cases, before, read, first, second, seen_by_systemd(host, cases), strict=True
    ):
        content, wanted = cases[path]
        assert setup["settings"] == {key: value for key, value in old.items() if value}, content
        if "error" in one:
            assert f"{path}, line " in one["error"]
            assert host.read_bytes(path) == content.encode("utf-8", "surrogateescape")
        else:
            assert new == {key: value for key, value in (old | wanted).items() if value is not None}, content
            assert not two["changed"], content
    assert sum("error" in one for one in first) < len(cases) / 5


BASE = (f"EnvironmentFile={ENV}", "ExecStart=/usr/bin/etcd")
DATA = "ETCD_DATA_DIR=/var/lib/etcd/data\n" + QUICK
# The files, the kind of place where the name `one` is written, and the file that has it.
FORMS = {
    "later env file": (
        {UNIT: service(*BASE, "EnvironmentFile=-/etc/etcd/%p.d/*"), ENV: DATA + "ETCD_NAME=x\n"}
        | {"/etc/etcd/etcd.d/name": "ETCD_NAME='one'\r\n"},
        "env_file",
        "/etc/etcd/etcd.d/name",
    ),
    "Environment=": ({UNIT: service(*BASE, 'Environment=A=1 "ETCD_NAME=one"'), ENV: DATA}, "environment", UNIT),
    "flag": ({UNIT: service(BASE[0], "ExecStart=/usr/bin/etcd \\", "  --name one"), ENV: DATA}, "flag", UNIT),
    "flag in a shell": (
        {UNIT: service(BASE[0], "ExecStart=/bin/sh -c 'cd /; /usr/bin/etcd --name=one; true'"), ENV: DATA},
        "flag",
        UNIT,
    ),
    "ETCD_OPTS": (
        {UNIT: service(BASE[0], "ExecStart=/usr/bin/etcd $ETCD_OPTS"), ENV: DATA + 'ETCD_OPTS="--name=one"\n'},
        "flag",
        ENV,
    ),
    "flag from a variable": (
        {UNIT: service(BASE[0], "ExecStart=/usr/bin/etcd --name ${ETCD_ME}"), ENV: DATA + "ETCD_ME=one\n"},
        "flag",
        ENV,
    ),
    "drop-in that resets": (
        {
            VENDOR_UNIT: service(*BASE),
            DROP_IN: "[Service]\nExecStart=\nExecStart=/usr/bin/etcd --name=one\n",
            ENV: DATA,
        },
        "flag",
        DROP_IN,
    ),
    "YAML": (
        {UNIT: service("Environment=ETCD_NAME=ignored", f"ExecStart=/usr/bin/etcd --config-file {ENV}")}
        | {ENV: "name: one # mine\ndata-dir: /var/lib/etcd/data\nheartbeat-interval: 10\nelection-timeout: 50\n"},
        "yaml",
        ENV,
    ),
    "env file behind a script": (
        {UNIT: service(BASE[0], f"ExecStart={SCRIPT}"), SCRIPT: '#!/bin/sh\n/usr/bin/etcd --max-wals=7 "$@"\n'}
        | {ENV: DATA + "ETCD_NAME=one\n"},
        "env_file",
        ENV,
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_setting_changes_where_it_is_in_force(host, form):
    files, kind, path = FORMS[form]
    install(host, files)
    name = 'two "$HOME" 100%'
    setup, outcome, owed, again = calls(
        host, [("discover", {}), ("edit_config", {"settings": {"ETCD_NAME": name}})] * 2
    )
    assert (setup["settings"]["ETCD_NAME"], setup["binary"]) == ("one", "/usr/bin/etcd")
    assert (setup["origins"]["ETCD_NAME"]["kind"], setup["origins"]["ETCD_NAME"]["path"]) == (kind, path)
    assert (setup["running"], setup["restart_keys"], setup["problems"]) == (setup["settings"], [], [])
    assert host.run(["cat", f"/proc/{setup['pid']}/comm"]).stdout == "etcd\n"
    assert [diff["header"] for diff in outcome["diffs"]] == [path]
    assert (owed["restart_keys"], owed["running"]["ETCD_NAME"], owed["reload_owed"]) == (["ETCD_NAME"], "one", False)
    assert (again["changed"], again["values"]["restart_required"]) == (False, True)

    host.run("systemctl restart etcd")
    assert member_name(host) == name
    restarted, _, removed = calls(
        host, [("discover", {}), ("edit_config", {"settings": {"ETCD_NAME": None}}), ("discover", {})]
    )
    assert restarted["restart_keys"] == []
    assert setup["settings"].items() - removed["settings"].items() == {("ETCD_NAME", "one")}
    assert "ETCD_NAME" not in removed["settings"]


def test_the_module_on_debians_package(lab, host):
    handbuilt.install(host, "debian")
    host.write("/etc/default/etcd", '#[Member]\nETCD_HEARTBEAT_INTERVAL="10"\nETCD_ELECTION_TIMEOUT="50"\n')
    host.run("chown root:etcd /etc/default/etcd; chmod 640 /etc/default/etcd; systemctl start etcd")
    host.run(["python3", "-c", "import os; os.setxattr('/etc/default/etcd', 'trusted.label', b'kept')"])
    original, setup = host.read("/etc/default/etcd"), call(host, "discover")
    assert (setup["settings"]["ETCD_NAME"], setup["user"], setup["restart_keys"]) == ("etcd1", "etcd", [])

    settings = {"ETCD_INITIAL_CLUSTER": ["a=http://a:2380", "b=http://b:2380"], "ETCDCTL_PASSWORD": "hunter2"}
    preview = lab.module(host, "quorate.etcd.etcd_config", settings=settings, check_mode=True, diff=True)
    assert 'ETCD_INITIAL_CLUSTER="a=http://a:2380,b=http://b:2380"' in preview["diff"][0]["after"]
    assert "hunter2" not in json.dumps(preview["diff"])
    assert host.read("/etc/default/etcd") == original

    result = lab.module(host, "quorate.etcd.etcd_config", settings=settings, backup=True)
    assert (result["changed_keys"], result["restart_required"]) == (sorted(settings), False)
    assert host.read(result["backup_file"]) == original
    assert host.run("stat --format=%U:%G:%a /etc/default/etcd").stdout == "root:etcd:640\n"
    assert (
        "kept"
        in host.run(["python3", "-c", "import os; print(os.getxattr('/etc/default/etcd', 'trusted.label'))"]).stdout
    )

    renamed = call(host, "edit_config", path="/etc/default/etcd", settings={"ETCD_NAME": "other"})
    assert ([diff["header"] for diff in renamed["diffs"]], renamed["values"]["restart_required"]) == (
        ["/etc/default/etcd"],
        True,
    )
    assert "Set it to an empty value" in call(host, "edit_config", settings={"ETCD_DATA_DIR": None})["error"]


def test_the_module_on_a_file_of_its_own(lab, host):
    install(host, {UNIT: service(*BASE), ENV: DATA}, start="")
    path, settings = "/etc/etcd/new/other.yml", {"ETCD_NAME": "a"}
    assert "`create: true`" in call(host, "edit_config", path=path, settings=settings)["error"]
    result = lab.module(
        host, "quorate.etcd.etcd_config", path=path, settings=settings, create=True, mode="0640", group="adm"
    )
    assert (result["changed"], result["path"], result["mode"], result["group"]) == (True, path, "0640", "adm")
    assert (host.read(path), host.read(ENV)) == ("name: a\n", DATA)


def test_the_rpms_wrapper_takes_its_variables(host):
    start = (
        '/bin/bash -c "GOMAXPROCS=$(nproc) /usr/bin/etcd --name=\\"${ETCD_NAME}\\" --data-dir=\\"${ETCD_DATA_DIR}\\""'
    )
    install(host, {VENDOR_UNIT: service(BASE[0], f"ExecStart={start}"), ENV: DATA}, version="3.3", start="")
    call(host, "edit_config", settings={"ETCD_NAME": "etcd0"})
    host.run("systemctl start etcd")
    setup = call(host, "discover")
    assert (host.read(ENV), member_name(host)) == (DATA + "ETCD_NAME=etcd0\n", "etcd0")
    assert (setup["origins"]["ETCD_NAME"]["kind"], setup["problems"], setup["restart_keys"]) == ("env_file", [], [])
    assert setup["doubled_keys"] == ["ETCD_DATA_DIR", "ETCD_NAME"]
    assert "would not have the wanted value" in call(host, "edit_config", settings={"ETCD_NAME": 'a"; id; "'})["error"]

    install(host, {}, version="3.4", start="")
    assert host.run("systemctl restart etcd", check=False).returncode
    wait_until(lambda: "conflicting environment variable" in host.journal(), "etcd 3.4 to refuse the wrapper")
    assert [problem["code"] for problem in call(host, "discover")["problems"]] == ["flag-and-variable"] * 2


def test_yaml_gets_the_types_that_etcd_accepts(host):
    unit = service(f"Environment=ETCD_CONFIG_FILE={YAML}", "ExecStart=/usr/bin/etcd")
    install(host, {UNIT: unit}, start="")
    settings = {
        "ETCD_NAME": "7",
        "ETCD_HEARTBEAT_INTERVAL": "10",
        "ETCD_ELECTION_TIMEOUT": "50",
        "ETCD_AUTO_COMPACTION_RETENTION": "1",
        "ETCD_GRPC_KEEPALIVE_TIMEOUT": "30s",
        "ETCD_LOG_OUTPUTS": "stderr",
        "ETCD_PROXY": "off",
        "ETCD_PEER_AUTO_TLS": "false",
        "ETCD_SOCKET_REUSE_PORT": "true",
    }
    call(host, "edit_config", settings=settings)
    host.run("systemctl start etcd")
    assert (member_name(host), call(host, "discover")["running"]) == ("7", settings)

    assert not call(host, "edit_config", settings={"ETCD_INITIAL_CLUSTER_STATE": "existing"})["values"][
        "restart_required"
    ]
    assert call(host, "apply_and_revert", settings={"ETCD_MAX_WALS": "9"})["restart_keys"] == ["ETCD_MAX_WALS"]
    assert call(host, "discover")["restart_keys"] == []
    host.run(f"systemctl restart etcd; echo 'max-wals: 3' >>{YAML}; touch --date=tomorrow {YAML}")
    assert call(host, "discover")["restart_keys"] == ["ETCD_CONFIG_FILE"]
    host.run("systemctl restart etcd")
    assert call(host, "discover")["restart_keys"] == []


def test_a_unit_that_reads_no_file_gets_a_drop_in(host):
    flags = "--data-dir=data --heartbeat-interval=10 --election-timeout=50 --enable-pprof"
    install(host, {UNIT: service(f"ExecStart=/usr/bin/etcd {flags}")}, start="")
    before = host.fingerprint()
    assert call(host, "apply_and_revert", settings={"ETCD_NAME": "one"})["config_file"] == "/etc/etcd/etcd.env"
    assert {path for path in host.fingerprint() if path.endswith((".env", ".conf"))} <= set(before)
    call(host, "edit_config", settings={"ETCD_NAME": "one", "ETCD_ENABLE_PPROF": False})
    host.run("systemctl start etcd")
    assert (member_name(host), host.read("/etc/etcd/etcd.env")) == ("one", "ETCD_NAME=one\n")
    assert call(host, "discover")["running"]["ETCD_ENABLE_PPROF"] == "false"


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({VENDOR_UNIT: service("ExecStart=/usr/bin/etcd --name=one")}, "etcd.service, line 5, a file outside /etc"),
        ({UNIT: service("Environment=N=1", "ExecStart=/usr/bin/etcd --name=n${N}")}, "line 6 is put together from $N"),
        ({UNIT: service("Environment=N=1", "ExecStart=/usr/bin/etcd --name=${N} --data-dir=${N}")}, "also change"),
        ({UNIT: service(f"ExecStart={SCRIPT}"), SCRIPT: "#!/bin/sh\nexec /usr/bin/etcd --name a"}, f"{SCRIPT}, line 2"),
        ({UNIT: service("ExecStart=/bin/sh -c '. /etc/x; exec /usr/bin/etcd'")}, "the unit reads no env file"),
        ({}, "There is no service etcd"),
    ],
)
def test_refuses_what_cannot_be_edited_safely(host, files, cause):
    install(host, files, start="")
    assert cause in call(host, "edit_config", settings={"ETCD_NAME": "two"})["error"]
    assert {path: host.read(path) for path in files} == files


def test_what_a_script_decides_is_read_from_the_process(host):
    script = '#!/bin/sh\nexport ETCD_NAME="$(hostname)"\nexec /usr/bin/etcd --max-wals "$((3 + 4))"\n'
    install(host, {UNIT: service(BASE[0], f"ExecStart={SCRIPT}"), SCRIPT: script, ENV: DATA + "ETCD_NAME=unused\n"})
    setup = call(host, "discover")
    assert (setup["settings"]["ETCD_NAME"], setup["settings"]["ETCD_MAX_WALS"]) == ("etcd1", "7")
    assert {key for key, origin in setup["origins"].items() if origin["locked"]} == {"ETCD_NAME", "ETCD_MAX_WALS"}
    assert call(host, "edit_config", settings={"ETCD_SNAPSHOT_COUNT": 5, "ETCD_MAX_WALS": 7})["changed"]
    assert call(host, "discover")["restart_keys"] == ["ETCD_SNAPSHOT_COUNT"]
    assert SCRIPT in call(host, "edit_config", settings={"ETCD_NAME": "two"})["error"]


@pytest.mark.parametrize("through_script", [False, True])
def test_dockers_env_file_gets_no_quotes(host, through_script):
    run = f"/usr/bin/docker run --rm --name etcd --env-file={ENV} -e ETCD_PROXY=off etcd:v3 /bin/etcd --max-wals 7"
    unit = service(f"ExecStart={SCRIPT if through_script else run}")
    install(host, {UNIT: unit, SCRIPT: f'#!/bin/bash\n{run} "$@"\n', ENV: "ETCD_NAME=one\n"}, start="")
    setup = call(host, "discover")
    assert setup["settings"] == {"ETCD_NAME": "one", "ETCD_PROXY": "off", "ETCD_MAX_WALS": "7"}
    assert (setup["wrapper"], setup["binary"]) == ("container", "")
    call(host, "edit_config", settings={"ETCD_CORS": "*", "ETCD_NAME": "a b"})
    assert host.read(ENV) == "ETCD_NAME=a b\nETCD_CORS=*\n"


def test_finds_the_unit_under_another_name(host):
    empty = call(host, "discover")
    assert (empty["unit_file"], empty["settings"]) == ("", {})
    preview = call(host, "edit_config", config_file=ENV, settings={"ETCD_NAME": "a"}, check_mode=True)
    assert (preview["diffs"][0]["after"], host.exists(ENV)) == ("ETCD_NAME=a\n", False)

    folder = "/etc/systemd/system"
    files = {
        f"{folder}/kv@.service": service(*BASE, "Environment=ETCD_NAME=%i-%H"),
        f"{folder}/etcd-gateway.service": service("ExecStart=/usr/bin/etcd gateway start"),
        f"{folder}/etcd-backup.service": service("ExecStart=/usr/bin/etcdctl snapshot save /etcd"),
        ENV: DATA + "ETCD_DISCOVERY_PASSWORD=hunter2\n",
    }
    install(host, files, start="kv@blue")
    setup = call(host, "discover")
    assert (setup["service"], setup["settings"]["ETCD_NAME"], setup["restart_keys"]) == ("kv@blue", "blue-etcd1", [])
    assert setup["pid"] == host.main_pid("kv@blue")
    assert "hunter2" not in json.dumps(setup)
    assert call(host, "discover", service="events")["unit_file"] == ""

    put(host, {f"{folder}/etcd-events.service": service("ExecStart=/usr/bin/etcd")})
    assert "etcd-events, kv@blue. Name one in `etcd_service`" in call(host, "discover")["error"]
    assert call(host, "edit_config", path=ENV, settings={"ETCD_MAX_WALS": 9})["values"]["restart_required"]


def test_reads_files_that_systemd_has_not_loaded(host):
    install(host, {VENDOR_UNIT: service(*BASE), ENV: DATA + "ETCD_NAME=one\n"})
    put(host, {DROP_IN: "[Service]\nExecStart=\nExecStart=/usr/bin/etcd --name=two\n"})
    setup = call(host, "discover")
    assert (setup["reload_owed"], setup["restart_keys"]) == (True, ["ETCD_NAME"])
    assert f"{ENV}, line 4, and as --name in {DROP_IN}, line 3" in setup["problems"][0]["cause"]
    put(host, {UNIT: service("ExecStart=/usr/bin/etcd")})
    assert call(host, "discover")["files"] == [UNIT, DROP_IN]
    host.run(f"rm {UNIT}; systemctl mask --now etcd")
    setup = call(host, "discover")
    assert (setup["masked"], setup["pid"], setup["settings"]["ETCD_NAME"]) == (True, 0, "two")


def test_kubeadms_static_pod_is_only_read(host):
    kubeadm = f"{programs.on_host(programs.kubernetes())}/kubeadm"
    config = (
        "apiVersion: kubeadm.k8s.io/v1beta4\nkind: InitConfiguration\n"
        f"localAPIEndpoint: {{advertiseAddress: {host.address}}}\n---\n"
        "apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nkubernetesVersion: v1.34.0\n"
    )
    host.write("/srv/kubeadm.yaml", config)
    host.run([kubeadm, "init", "phase", "etcd", "local", "--config=/srv/kubeadm.yaml"])
    setup = call(host, "discover")
    assert setup["static_pod"] == "/etc/kubernetes/manifests/etcd.yaml"
    assert setup["settings"]["ETCD_INITIAL_CLUSTER"] == f"etcd1=https://{host.address}:2380"
    assert "--name=etcd1" in host.read(setup["static_pod"]).splitlines()[setup["origins"]["ETCD_NAME"]["line"] - 1]
    assert "static pod" in call(host, "edit_config", settings={"ETCD_NAME": "a"})["error"]
    assert "error" in call(host, "edit_config", path=setup["static_pod"], settings={"ETCD_NAME": "a"})


def test_a_full_disk_leaves_every_file_as_it_was(host):
    files = {UNIT: service("EnvironmentFile=/mnt/env", "ExecStart=/usr/bin/etcd --name=one"), "/mnt/env": DATA}
    host.run("mount -t tmpfs -o size=4k tmpfs /mnt")
    install(host, files, start="")
    error = call(host, "edit_config", settings={"ETCD_NAME": "two", "ETCD_MAX_WALS": 9})["error"]
    assert "/mnt/env cannot be written and is unchanged: No space left on device" in error
    assert ({path: host.read(path) for path in files}, host.run("ls -A /mnt").stdout) == (files, "env\n")
