"""The files that a run writes for its clusters: the report and the support bundle.

Each cluster has its own variables. Clusters that name the same file are put into it together.
"""

from __future__ import annotations

import io
import json
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime, timezone
from typing import Any, NamedTuple

from ..report.bundle_parts import folder_name
from ..report.cluster_report import ClusterReport
from ..report.report import REPORT_FORMAT
from . import page
from .overview import lines_of_clusters, overview_lines, state_of, worst_first

# It is given the name of a template, and its values.
Renderer = Callable[[str, Mapping[str, Any]], str]
_FOLDER_IN_BUNDLE = "etcd-bundle"


class ResultFile(NamedTuple):
    path: str
    content: str | bytes
    # What it is, as the start of a sentence, and the variable that has named it.
    title: str
    variable: str
    is_private: bool = False


def report_files(reports: Sequence[ClusterReport], render: Renderer) -> list[ResultFile]:
    files = []
    for path, its_reports in _by_path(reports, lambda report: report.options.report_file).items():
        is_page = path.lower().endswith((".html", ".htm"))
        content = _page(its_reports, render) if is_page else _json(its_reports)
        files.append(ResultFile(path, content, "The report", "etcd_report_file"))
    return files


def bundle_files(reports: Sequence[ClusterReport], render: Renderer) -> list[ResultFile]:
    files = []
    for path, its_reports in _by_path(reports, lambda report: report.options.inspect_bundle).items():
        texts = {"report.html": _page(its_reports, render), "report.json": _json(its_reports)}
        texts["report.txt"] = _text(its_reports)
        for report in its_reports:
            texts.update({f"{folder_name(report.group)}/{name}": text for name, text in report.attachments.items()})
        contents = {f"{_FOLDER_IN_BUNDLE}/{name}": text.encode() for name, text in texts.items()}
        archive = _zipped(contents) if path.lower().endswith(".zip") else _tarred(contents)
        files.append(ResultFile(path, archive, "The bundle", "etcd_inspect_bundle", is_private=True))
    return files


def _by_path(
    reports: Iterable[ClusterReport], path_of: Callable[[ClusterReport], str]
) -> dict[str, list[ClusterReport]]:
    by_path: dict[str, list[ClusterReport]] = {}
    for report in filter(path_of, reports):
        by_path.setdefault(path_of(report), []).append(report)
    return by_path


def _page(reports: Sequence[ClusterReport], render: Renderer) -> str:
    return render(page.TEMPLATE, page.page_values(reports))


def _json(reports: Sequence[ClusterReport]) -> str:
    if len(reports) == 1:
        content = _of_cluster(reports[0])
    else:
        clusters = [{"state": state_of(report).value, **_of_cluster(report)} for report in worst_first(reports)]
        content = {"clusters": clusters}
    return json.dumps({"format": REPORT_FORMAT, **content}, indent=2) + "\n"


def _of_cluster(report: ClusterReport) -> dict[str, Any]:
    if report.reasons:
        return {"group": report.group, "reasons": report.reasons}
    return {"group": report.group, **{key: value for key, value in report.data.items() if key != "undone"}}


def _text(reports: Sequence[ClusterReport]) -> str:
    lines = [*overview_lines(reports), *lines_of_clusters(reports)]
    return "".join(f"{line}\n" for line in lines)


def _zipped(contents: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def _tarred(contents: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in contents.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            entry.mtime = int(datetime.now(timezone.utc).timestamp())
            archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()
