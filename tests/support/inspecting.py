"""Running `inspect`, following the commands that it prints, and reading its page and its bundle."""

import io
import json
import re
import tarfile
import threading
import zipfile
from contextlib import closing, contextmanager
from html.parser import HTMLParser

from lab import LabError
from support.advice import Command, Report
from support.gateway import Gateway


def inspect(lab, groups=None, *, args=(), **variables):
    """Run `inspect`, which must change nothing."""
    path = lab.workspace.scratch("report") / "report.json"
    run = lab.playbook("inspect", groups, vars={"etcd_report_file": str(path), **variables}, args=args)
    assert run.changed == 0, run.output
    return Report(json.loads(path.read_text()), run)


def causes(report, part):
    return [verdict["cause"] for verdict in report[part]["verdicts"]]


def speed_causes(report):
    return [(verdict["cause"], verdict["host"]) for verdict in report["speed"]["verdicts"]]


def printed_commands(remedy):
    """Each command, with the name of the host on which it is to be run, if the text gives one."""
    return re.findall(r"`([^`]+)`(?: on (\w+))?", remedy)


def follow(lab, commands):
    for line, host in commands:
        if host:
            lab[host].run(line)
        else:
            Command.parse(line).run(lab)


@contextmanager
def under_load(host, work, clients=1):
    """While the block runs, each client calls `work(gateway, number)` again and again."""
    done = threading.Event()

    def client():
        with closing(Gateway(host)) as gateway:
            for number in range(1_000_000):
                if done.is_set():
                    break
                try:
                    work(gateway, number)
                except LabError:
                    continue

    threads = [threading.Thread(target=client) for _ in range(clients)]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        done.set()
        for thread in threads:
            thread.join()


def files_in(content):
    """The texts in a bundle, by their paths."""
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return {name: archive.read(name).decode() for name in archive.namelist()}
    with tarfile.open(fileobj=io.BytesIO(content), mode="r:gz") as archive:
        return {entry.name: archive.extractfile(entry).read().decode() for entry in archive}


class Page(HTMLParser):
    """What a browser would make of a page: its elements, its attributes and its text."""

    def __init__(self, html):
        super().__init__()
        self.elements = set()
        self.attributes = set()
        self.text = ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.add(tag)
        self.attributes.update(attributes)

    def handle_data(self, data):
        self.text += data

    def assert_self_contained(self):
        assert not self.elements & {"script", "img", "link", "iframe", "object", "svg", "form"}
        names = {name for name, _ in self.attributes}
        plain = {"lang", "charset", "name", "content", "http-equiv", "class", "id", "data-label", "aria-hidden"}
        assert names <= plain | {"href", "style"}
        assert all(re.fullmatch(r"#cluster-\d+", value) for name, value in self.attributes if name == "href")
        assert all(re.fullmatch(r"width: [\d.]+%", value) for name, value in self.attributes if name == "style")
        assert not re.search(r"url\(|@import", self.text)
