"""What a support bundle leaves out of a log, its timeline, and the names in it and on the page."""

import json

import pytest
from ansible_collections.quorate.etcd.plugins.module_utils._member.inspection.diagnostics import masked_lines
from ansible_collections.quorate.etcd.plugins.module_utils._model.inspection.diagnostics import Diagnostics
from ansible_collections.quorate.etcd.plugins.module_utils._runtime.starts import Line
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.fleet.files import bundle_files
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.hosts.world import Host, World
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.inputs.options import Options
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.report.bundle_parts import bundle_parts
from ansible_collections.quorate.etcd.plugins.plugin_utils._analysis.report.cluster_report import ClusterReport
from ansible_collections.quorate.etcd.plugins.plugin_utils._engine.exports import render_page
from support.inspecting import Page, files_in


def shown(*texts, secrets=()):
    return [text for _, text in masked_lines([Line(0, text) for text in texts], secrets)]


def as_json(**fields):
    return json.dumps({"level": "warn", "ts": "now", **fields}, separators=(",", ":"))


@pytest.mark.parametrize(
    "line",
    [
        as_json(request='txn:<success:<request_txn:<success:<request_put:<key:"k" value:"a \\" MARKED" > > > >'),
        'request "header:<ID:1 > put:<key:\\"k\\" value:\\"MARKED\\" > " took too long (1s) to execute',
        as_json(request='ID:1 Method:"PUT" Path:"/1/k" Val:"MARKED" '),
        as_json(request='header:<ID:1 > authenticate:<name:"root" simple_token:"MARKED" > '),
        as_json(request='auth_user_add:<name:"a" hashedPassword:"MARKED" > '),
        as_json(msg="invalid auth token", token="MARKED.12"),
        "2020-01-01 10:00:00.1 W | auth: invalid auth token: MARKED.12",
        "2020-01-01 10:00:00.1 I | auth: deleting token MARKED.12 for user root",
        as_json(**{"variable-name": "ETCD_DISCOVERY_PASSWORD", "variable-value": "MARKED"}),
        as_json(**{"environment-variable": "ETCD_ANY_NAME=MARKED"}),
        "2020-01-01 10:00:00.1 W | pkg/flags: unrecognized environment variable ETCD_ANY_NAME=MARKED",
        as_json(msg="Running: ", args=["etcd", "--discovery-password=MARKED"]),
        "+ etcdctl --user root:MARKED member list",
        "dialling https://user:MARKED@proxy.example:3128",
        "+ echo the-known-MARKED",
    ],
)
def test_no_value_password_or_token_is_left_in_a_line(line):
    (text,) = shown(line, secrets=["the-known-MARKED"])
    assert "MARKED" not in text and text[:7] == line[:7]


def test_the_rest_of_a_line_that_the_journal_has_cut_is_left_out():
    first = as_json(request='put:<key:"k" value:"' + "v" * 50_000)[:49_152]
    after = as_json(msg="the next")
    assert shown(first, "MARKED" * 8192, 'MARKED" >"}', after)[1:] == [after]


def test_what_helps_a_diagnosis_stays():
    line = as_json(msg="apply request took too long", request='put:<key:"/a" value_size:12 > ', took="1.2s")
    assert shown(line, secrets=["", "a"]) == [line]


def test_the_timeline_corrects_a_wrong_clock_and_keeps_each_entry_on_its_line():
    hosts = (Host("a", clock_offset=0.3), Host("ahead", clock_offset=600))
    logs = {"a": ((10.0, "first"), (12.0, "third\n\x1b[2J")), "ahead": ((611.5, "second"),)}
    world = World("inspect", Options(), hosts, diagnostics={name: Diagnostics(log=log) for name, log in logs.items()})
    assert bundle_parts(world)["timeline.log"].splitlines() == [
        "# ahead: Its clock is +600 s off. The times on the left are corrected for that.",
        "1970-01-01T00:00:10.000Z a     first",
        "1970-01-01T00:00:11.500Z ahead second",
        r"1970-01-01T00:00:12.000Z a     third\n\x1b[2J",
    ]


@pytest.mark.parametrize("path", ["bundle.zip", "bundle.tar.gz"])
@pytest.mark.parametrize("name", ["..", "../../etc", '"><script>alert(1)</script>', "{{ 7 * 7 }} & `é`"])
def test_the_names_of_groups_and_hosts_stay_text_and_lead_out_of_no_folder(name, path):
    world = World("inspect", Options(), (Host(name),), diagnostics={name: Diagnostics()})
    options = Options(inspect_bundle=path)
    report = ClusterReport(name, options, reasons=(f"{name}: It is down.",), attachments=bundle_parts(world))
    (file,) = bundle_files([report], render_page)
    files = files_in(file.content)
    assert all(".." not in inside.split("/") and inside.count("/") <= 3 for inside in files)
    page = Page(files["etcd-bundle/report.html"])
    page.assert_self_contained()
    assert name in page.text
