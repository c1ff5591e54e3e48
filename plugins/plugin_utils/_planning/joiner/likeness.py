"""Making a joiner like the members: the files that their settings name are copied, and other differences are told."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.controller import BorrowFile, CopyFile
from ....module_utils._model.settings.own_settings import named_files, paths_in
from ....module_utils._model.settings.setting_keys import is_option, needs_restart
from ....module_utils._model.settings.tls_files import TLS_FILE_KEYS
from ....module_utils._model.setup import with_variables_in_force
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.hosts.shared_settings import is_personal
from ..._analysis.hosts.world import Host
from ..core.steps import Draft
from .joiner import Joiner
from .template import Template

# Every unit that runs etcd has its own of these.
_BASIC_DIRECTIVES = {
    *("Type", "NotifyAccess", "User", "Group", "Environment", "EnvironmentFile", "ExecStart"),
    *("Restart", "RestartSec", "TimeoutStartSec", "LimitNOFILE"),
}


def plan_named_files(draft: Draft, joiners: Sequence[Joiner], template: Template) -> dict[str, list[Operation]]:
    """Each joiner's operations. A file is copied if the members that have it all have the same."""
    work: dict[str, list[Operation]] = {joiner.host.name: [] for joiner in joiners}
    reasons = []
    for joiner in joiners:
        name = joiner.host.name
        digests = joiner.host.node.certificates.digests
        certificates = {joiner.values.get(key) for key in TLS_FILE_KEYS}
        for path, key in named_files(joiner.values).items():
            holders = [host for host in template.hosts if host.node.certificates.digests.get(path)]
            contents = {host.node.certificates.digests[path] for host in holders}
            # Only a file that one of etcd's options names is replaced. Any other variable may name a file of the
            # system, such as its store of CAs.
            replaces = is_option(key) and len(contents) == 1 and digests.get(path) not in contents
            if path in certificates or (path in digests and not replaces):
                continue
            theirs = [digest for host in template.hosts for digest in _digests_for(host, key)]
            if len(contents) == 1:
                draft.add_once(f"Read {path} from {{hosts}}", holders[0], BorrowFile(path))
                work[name].append(CopyFile(path))
            elif any(theirs):
                reasons.append(
                    f"{name}: {key} names {path}, which this host lacks. It is not copied, as that file is not the "
                    "same on all members. Put this host's own file there, and run again."
                )
            elif theirs:
                draft.warn(
                    f"{name}: {key} names {path}, which this host lacks. A folder or a large file is not copied."
                )
    if reasons:
        raise Refusal(*reasons, code=RefusalCode.HOST_NOT_READY)
    return work


def warn_of_differences(draft: Draft, joiners: Sequence[Joiner], template: Template) -> None:
    for joiner in joiners:
        for warning in _differences(joiner, template):
            draft.warn(f"{joiner.host.name}: {warning}")


def _differences(joiner: Joiner, template: Template) -> Iterator[str]:
    for setting in template.disputed:
        if needs_restart(setting.key) and setting.key not in joiner.host.options.settings:
            value = joiner.values.get(setting.key) or joiner.host.node.setup.settings.get(setting.key) or "no value"
            yield f"The members disagree on {setting.key}: {setting.dispute}. This host gets {value}."
    if len(template.hosts) == 1:
        for key, value in template.settings.items():
            if is_personal(value) and key in joiner.values:
                yield f"{key} holds the name or address of the only member, so this host gets {joiner.values[key]}."
    for lacking in joiner.lacks:
        yield f"The members have {lacking}, and this host does not get that. If it needs it, set it there yourself."
    theirs = {name for host in template.hosts for name in host.node.setup.unit_directives}
    directives = sorted(theirs - _BASIC_DIRECTIVES - set(joiner.host.node.setup.unit_directives))
    if directives:
        yield (
            f"The members' unit sets {listed(f'{name}=' for name in directives)}, and this host's does not. Add them "
            f"with `systemctl edit {joiner.host.node.setup.service}` there."
        )


def _digests_for(host: Host, key: str) -> list[str]:
    """The digests of the files that this setting names on a member. A path that does not exist there is left out."""
    value = with_variables_in_force(host.node.setup).get(key, "")
    digests = host.node.certificates.digests
    return [digests[path] for path in paths_in(value) if path in digests]
