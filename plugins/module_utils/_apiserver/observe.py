"""What this host's API server knows of etcd. It changes nothing."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from dataclasses import replace

from .._base.errors import QuorateError
from .._base.masking import printable
from .._formats.flags import last_flag_value
from .._model.findings import Problem
from .._model.kubernetes.apiserver import STOPPED, ApiServer, Outage
from .._model.settings.setting_keys import key_of
from .._model.settings.setting_values import without_secrets
from .._runtime import systemd
from .source import discover
from .source.flag_source import FlagSource
from .source.flags import public

# Endpoints are asked all at once, and only a silent one takes this long.
_PROBE_SECONDS = 2
_KUBEADMS_CERTIFICATE = "/etc/kubernetes/pki/apiserver.crt"
_KUBEADMS_MANIFEST = "/etc/kubernetes/manifests/kube-apiserver.yaml"
_UNIT = "kube-apiserver.service"


def observe(path: str = "") -> ApiServer:
    """Return an empty ApiServer on a host that has none. What cannot be read is reported in `problems`."""
    try:
        source = discover.find(path)
        return _observed(source) if source else ApiServer(outage=_outage_without_files())
    except (QuorateError, OSError) as error:
        fix = "Correct that, or name the file that holds --etcd-servers."
        return ApiServer(problems=(Problem("unreadable-apiserver", printable(str(error)), fix),))


def _outage_without_files() -> Outage | None:
    if systemd.unit_file(_UNIT) and systemd.show(_UNIT).masked:
        hint = f"Its service is masked. Run `systemctl unmask {_UNIT} && systemctl start {_UNIT}` there."
        return Outage(STOPPED, start_hint=hint)
    # `kubeadm reset` deletes this certificate, so a host that has it is still a control plane node.
    if os.path.exists(_KUBEADMS_CERTIFICATE) and not os.path.exists(_KUBEADMS_MANIFEST):
        return Outage(STOPPED, start_hint=f"Its manifest is missing. Put it back as {_KUBEADMS_MANIFEST}.")
    return None


def described(source: FlagSource) -> ApiServer:
    """What the files alone say. Endpoints are as written, so they may hold a password."""
    overrides = tuple(urls for dummy, urls in source.flags.overrides)
    tls = source.tls
    return ApiServer(
        source.path, source.form, source.flags.endpoints, overrides, tls.ca_file, tls.cert_file, tls.key_file
    )


def shown(urls: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(_shown_url, urls))


def _shown_url(url: str) -> str:
    return printable(public(url))


def _observed(source: FlagSource) -> ApiServer:
    # Most hosts that are asked have no API server, and need not load these.
    from .._etcd_api.wire.tls import STRICTER_THAN_GO, key_matches
    from .condition import outage_of
    from .kubeadm import kubeadm
    from .other_clusters import served_certificates
    from .own_certificates import own_certificates, readable_certificates, serving_cert_file
    from .probe import identified, probe
    from .ready import readiness
    from .rollout import is_owed, is_running

    server = described(source)
    endpoints = sum(server.overrides, server.endpoints)
    server = identified(server, probe(endpoints, source.tls, source.health_key, _PROBE_SECONDS))
    outage = outage_of(source, wait=_may_get_ready(server))
    running = is_running(source)
    # The server may get through where this probe does not. Its own readiness includes a read from etcd.
    probe_failed = bool(server.refusals) or not server.sees_quorum
    if running and probe_failed:
        status, dummy = readiness(source)
        if status == 200:
            refusals = {url: cause for url, cause in server.refusals.items() if STRICTER_THAN_GO not in cause}
            server = replace(server, sees_quorum=server.sees_quorum or (server.cluster_id,), refusals=refusals)
    served = served_certificates(endpoints, source.tls, _PROBE_SECONDS) if server.overrides else {}
    by_kubeadm = kubeadm.made_by_kubeadm(source)
    if running and server.sees_quorum:
        server = _with_config_map(server, source)
    copy = kubeadm.KubeadmEndpoints.of(source.flags, server.aliases)
    return replace(
        server,
        endpoints=shown(server.endpoints),
        overrides=tuple(map(shown, server.overrides)),
        running=running,
        version=_version(source) if running else "",
        restart_owed=is_owed(source),
        kept_stopped=source.kept_stopped,
        user=source.user,
        # If its etcd does not answer, a request for the ConfigMap would only time out.
        kubeadm_stale=kubeadm.is_stale(source, copy, running and bool(server.cluster_id)),
        problems=source.problems,
        ca_pem=readable_certificates(server.ca_file),
        cert_pem=readable_certificates(server.cert_file),
        key_matches=key_matches(source.tls),
        cert_is_own=_cert_is_own(source),
        refusals={_shown_url(url): printable(cause) for url, cause in server.refusals.items()},
        outage=outage,
        made_by_kubeadm=by_kubeadm,
        port=source.port,
        advertise_address=last_flag_value(source.args, "advertise-address"),
        serving_cert_file=serving_cert_file(source),
        own_certificates=own_certificates(source, by_kubeadm),
        etcd_certificates={_shown_url(url): pem for url, pem in served.items()},
    )


def _may_get_ready(server: ApiServer) -> bool:
    """Whether etcd would let the server get ready. A socket or an SQL address is not probed, and is taken to work."""
    if server.cluster_id and not server.sees_quorum:
        return False
    return not any(server.are_all_dead(urls) for urls in server.endpoint_lists)


def _version(source: FlagSource) -> str:
    from .kube_api import as_anyone, request

    dummy, body = as_anyone(source, lambda login: request(source, login, "/version", timeout=_PROBE_SECONDS))
    found = re.search(r'"gitVersion":\s*"v?(\d+\.\d+\.\d+)', body)
    return found.group(1) if found else ""


def _with_config_map(server: ApiServer, source: FlagSource) -> ApiServer:
    from .kubeadm.config_map import edit_config_map
    from .kubeadm.etcd_local import external_endpoints, extra_args
    from .kubeadm.kubeadm import made_by_kubeadm

    with suppress(QuorateError):
        if made_by_kubeadm(source):
            text, dummy = edit_config_map(source, lambda text: text, write=False, timeout=_PROBE_SECONDS)
            args = {name: without_secrets(key_of(name), value) for name, value in extra_args(text).items()}
            return replace(server, kubeadm_etcd_args=args, kubeadm_endpoints=shown(external_endpoints(text)))
    return server


def _cert_is_own(source: FlagSource) -> bool:
    """A file that is mounted into a pod on its own keeps its old content there when it is replaced."""
    dummy, named, dummy = source.flags.tls_files
    uses = sum(arg.partition("=")[2] == named for arg in source.args if not arg.startswith("--etcd-keyfile="))
    return uses == 1 and (not source.runtime or bool(source.runtime.inside(os.path.dirname(source.tls.cert_file))))
