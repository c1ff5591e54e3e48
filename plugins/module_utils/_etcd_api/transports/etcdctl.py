"""The etcdctl program, for members whose JSON gateway is off or cannot let us in."""

from __future__ import annotations

import base64
import functools
import json
import os
import re

from ..._base.command import run, which
from ..._base.errors import QuorateError
from ..._base.urls import parse_url
from ..._model.connection import Connection
from ..._model.releases import LEARNERS, MEMBER_LIST_HAS_CONSISTENCY
from ..._model.versions import minor
from ..wire.errors import EtcdError, UnusableTransportError, unframed
from ..wire.tls import tls_context
from ..wire.web import knock
from .transport import LOGIN_SECONDS, Message, Transport

_ENVIRONMENT = {"ETCDCTL_API": "3", "NO_PROXY": "*", "no_proxy": "*", "HTTPS_PROXY": "", "https_proxy": ""}
_PLAIN_COMMANDS = {
    "Cluster/MemberList": ["member", "list"],
    "KV/Txn": ["txn"],
    "Lease/LeaseLeases": ["lease", "list"],
    "Maintenance/Defragment": ["defrag"],
    "Maintenance/Status": ["endpoint", "status"],
}
# Some versions print no JSON for these, or crash when asked for it. Their replies hold nothing that we need.
_WITHOUT_JSON = (
    "Cluster/MemberPromote",
    "KV/Compact",
    "Maintenance/Defragment",
    "Maintenance/Downgrade",
    "Maintenance/MoveLeader",
)
_FAILURE = re.compile(r"^(?:Error: +(.+)|Failed to .*? \((.+)\))$", re.MULTILINE)
_LEARNER = "etcdserver: rpc not supported for learner"
_SNAPSHOT_SECONDS = 6 * 3600


class Etcdctl(Transport):
    name = "etcdctl"

    def __init__(self, connection: Connection, endpoint: str) -> None:
        self._program = which("etcdctl", connection.tools)
        if not self._program:
            raise UnusableTransportError(endpoint, "etcdctl is not installed")
        self._connection = connection
        self._endpoint = endpoint
        self._flags = [f"--endpoints={parse_url(endpoint)}"]
        if parse_url(endpoint).scheme == "https":
            tls_context(connection.tls_files)  # Names an unusable file more clearly than etcdctl does.
            files = {"cacert": connection.ca_cert, "cert": connection.client_cert, "key": connection.client_key}
            self._flags += [f"--{flag}={path}" for flag, path in files.items() if path]
        self._checked = False

    def call(self, method: str, request: Message, timeout: float) -> Message:
        self._check(timeout)
        if request.get("action") == "DEACTIVATE":
            self._refuse_to_disarm_others(request["alarm"], timeout)
        arguments = _arguments(method, request)
        if method.startswith("Auth/") and not method.endswith(("List", "Get")):
            if method == "Auth/UserAdd" and ":" in request["name"]:
                raise UnusableTransportError(self._endpoint, "etcdctl takes no colon in the name of a new user")
            self._run(arguments, timeout, new_password=request.get("password", ""))
            return {}
        if method == "Cluster/MemberList" and _version(self._program) >= MEMBER_LIST_HAS_CONSISTENCY:
            # etcdctl 3.5 lacks this, and lists members only with quorum.
            arguments = [*arguments, "--consistency=s"]
        if method in _WITHOUT_JSON:
            self._run(arguments, timeout)
            return {}
        output = self._run(["--write-out=json", *arguments], timeout, script=_txn_script(request))
        try:
            # A prompt for the password may come first.
            reply = json.loads(re.sub(r"^[^[{]*", "", output))
            # The commands under `endpoint` answer with a list, and name each reply after its method.
            return dict(reply[0][method.split("/")[1]] if arguments[0] == "endpoint" else reply)
        except (ValueError, LookupError, TypeError):
            raise EtcdError(self._endpoint, f"{self._program} printed no JSON", unanswered=True) from None

    def snapshot(self, path: str, timeout: float) -> None:
        self._check(timeout)
        # etcdctl's keep-alive notices a member that falls silent.
        self._run(["snapshot", "save", os.path.abspath(path)], _SNAPSHOT_SECONDS)

    def login(self, user: str, password: str, timeout: float) -> str:
        """etcdctl takes no token. It logs in for each call, from the moment that the client holds this stand-in."""
        if (user, password) != (self._connection.user, self._connection.password):
            self._run(["endpoint", "status"], timeout, (user, password))
        return self.name

    def close(self) -> None:
        """Nothing stays open between two calls."""

    def _check(self, timeout: float) -> None:
        if self._checked:
            return
        knock(self._endpoint, timeout)  # etcdctl would wait out its time-out on a closed port.
        if _version(self._program) < LEARNERS:
            found = re.search(r'"version":"([^"]+)"', self._run(["--write-out=json", "endpoint", "status"], timeout))
            if found and minor(found.group(1)) >= LEARNERS:
                raise UnusableTransportError(
                    self._endpoint, f"{self._program} is too old for etcd {found.group(1)}: it knows no learners"
                )
        self._checked = True

    def _refuse_to_disarm_others(self, kind: str, timeout: float) -> None:
        raised = self.call("Maintenance/Alarm", {"action": "GET"}, timeout).get("alarms") or ()
        if any(alarm.get("alarm") != {"NOSPACE": 1, "CORRUPT": 2}[kind] for alarm in raised):
            raise EtcdError(self._endpoint, f"etcdctl can only disarm all alarms at once, and not all are {kind}")

    def _run(
        self,
        arguments: list[str],
        timeout: float,
        login: tuple[str, str] | None = None,
        script: str = "",
        new_password: str = "",
    ) -> str:
        # etcdctl logs in while it dials.
        allowance = LOGIN_SECONDS if login or self.token else 0
        flags = [*self._flags, f"--dial-timeout={min(timeout, self._connection.timeout) + allowance:f}s"]
        flags.append(f"--command-timeout={timeout:f}s")
        # etcdctl asks twice for a new password, and then for its own.
        answers = f"{new_password}\n" * 2 if new_password else ""
        if login or self.token:
            user, password = login or (self._connection.user, self._connection.password)
            if ":" in user or re.search(r"[\r\n]", password):
                raise EtcdError(self._endpoint, "etcdctl takes no colon in a user and no line break in a password")
            # The password is typed at the prompt, because etcdctl logs one that it finds in a variable. move-leader
            # shows the prompt twice.
            flags.append(f"--user={user}")
            repeats = 1 if script else 3
            answers += f"{password}\n" * repeats
        try:
            done = run(
                [self._program, *flags, *arguments],
                check=False,
                env=_ENVIRONMENT,
                stdin=answers + script,
                timeout=timeout + allowance + 2,
            )
        except QuorateError as error:
            raise EtcdError(self._endpoint, str(error), unanswered=True) from None
        if done.returncode:
            raise self._failure(done.stderr)
        return done.stdout

    def _failure(self, stderr: str) -> EtcdError:
        if _LEARNER in stderr:  # etcdctl 3.4 retries this one until its time is up.
            return EtcdError(self._endpoint, _LEARNER)
        found = _FAILURE.search(stderr)
        if not found:
            return EtcdError(self._endpoint, f"etcdctl failed: {stderr.strip()[-300:]}", unanswered=True)
        text = found.group(1) or found.group(2)
        message = unframed(text)
        handshake = re.search(r"(?:x509|tls): [^\\\"]+", stderr)
        if handshake and handshake.group() not in message:
            message += f" ({handshake.group()})"
        broken = re.search(r"code = (Unavailable|Canceled|Internal)|dial |transport|connection|EOF", text)
        return EtcdError(self._endpoint, message, unanswered=bool(broken))


@functools.lru_cache(maxsize=None)
def _version(program: str) -> tuple[int, ...]:
    return minor(run([program, "version"], env=_ENVIRONMENT).stdout)


def _arguments(method: str, request: Message) -> list[str]:
    if method.startswith("Auth/"):
        from .etcdctl_accounts import account_arguments

        return account_arguments(method.split("/")[1], request)
    member = format(int(request.get("ID") or request.get("targetID") or 0), "x")
    peer_urls = "--peer-urls=" + ",".join(request.get("peerURLs", ()))
    if method == "KV/Range":
        return _get_arguments(request)
    if method == "Maintenance/Downgrade":
        return ["downgrade", "enable", request["version"]] if "version" in request else ["downgrade", "cancel"]
    commands = {
        **_PLAIN_COMMANDS,
        # etcdctl wants a name, which it never sends.
        "Cluster/MemberAdd": ["member", "add", "new", peer_urls, *(["--learner"] if request.get("isLearner") else [])],
        "Cluster/MemberPromote": ["member", "promote", member],
        "Cluster/MemberRemove": ["member", "remove", member],
        "Cluster/MemberUpdate": ["member", "update", member, peer_urls],
        "KV/Compact": ["compaction", "--physical", str(request.get("revision"))],
        "Maintenance/Alarm": ["alarm", "disarm" if request.get("action") == "DEACTIVATE" else "list"],
        "Maintenance/HashKV": ["endpoint", "hashkv", f"--rev={request.get('revision', 0)}"],
        "Maintenance/MoveLeader": ["move-leader", member],
    }
    return commands[method]


def _get_arguments(request: Message) -> list[str]:
    key, end = (os.fsdecode(base64.b64decode(request.get(name, ""))) for name in ("key", "range_end"))
    arguments = ["get", "--consistency=" + ("s" if request.get("serializable") else "l")]
    if request.get("revision"):
        arguments.append(f"--rev={request['revision']}")
    if request.get("count_only"):  # The reply counts all the keys, whatever the limit.
        arguments += ["--keys-only", "--limit=1"]
    if end == "\0":
        return [*arguments, "--prefix", ""]
    arguments += ["--", key]
    if end:
        arguments.append(end)
    return arguments


def _txn_script(request: Message) -> str:
    """What `etcdctl txn` reads, for the transactions that the collection sends. Empty for any other call."""
    if "compare" not in request:
        return ""
    lines = []
    for compare in request["compare"]:
        key = _quoted(compare["key"])
        if "mod_revision" in compare:
            lines.append(f'mod({key}) = "{int(compare["mod_revision"])}"')
        else:
            lines.append(f'version({key}) {"<" if compare.get("result") else "="} "0"')
    lines.append("")
    for operation in request["success"]:
        put = operation.get("request_put")
        if put:
            lines.append(f"put -- {_quoted(put['key'])} {_quoted(put['value'])}")
        else:
            lines.append(f"del -- {_quoted(operation['request_delete_range']['key'])}")
    return "\n".join(lines) + "\n\n\n"


def _quoted(encoded: str) -> str:
    """Every byte is escaped, as a key or a value may hold any."""
    digits = base64.b64decode(encoded).hex(" ")
    return '"\\x' + digits.replace(" ", "\\x") + '"' if digits else '""'
