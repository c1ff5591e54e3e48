"""The job `export`: a client certificate and the endpoints, for a new Kubernetes cluster or another client."""

from __future__ import annotations

from dataclasses import dataclass

from ....module_utils._base.urls import valid_urls
from ....module_utils._model.members.cluster import client_endpoints
from ....module_utils._model.operations.controller import ExportClientFiles
from ..._analysis.advice.advice import command
from ..._analysis.core import pki
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.world import World
from ..._analysis.tls import trust
from ..clients.apiserver_certificates import CLIENT_NAME
from ..core import signing
from ..core.guards import require_sound
from ..core.steps import Draft, Plan
from ..declaration.job import Job
from ..declaration.job_inputs import EarlierExport
from ..declaration.job_results import ExportedFiles, MemberTable

# No Kubernetes cluster has this name, as it holds a blank.
_APPLICATION = "an application"


@dataclass(frozen=True)
class _Subject:
    """Whom the client certificate is for."""

    common_name: str
    unit: str
    # The folder holds an export for the same unit. So the keys in etcd are those of the cluster that it was made for.
    is_repeated: bool


def plan(world: World, placement: Placement) -> Plan:
    options = world.options
    if not options.export_dir:
        raise Refusal(
            f"{options.group}: No folder was given. Set etcd_export_dir to a folder on the controller.",
            code=RefusalCode.BAD_INPUT,
        )
    require_sound(world, placement, "no-quorum", "member-down", "health-unknown", "unstarted-voter")
    if not placement.members:
        raise Refusal(
            f"{options.group}: No host of a member is in the play. Run again with them included.",
            code=RefusalCode.HOST_MISSING,
        )
    bundle = trust.client_bundle(placement)
    endpoints = client_endpoints(placement.cluster)
    if not bundle or not endpoints or any(url.scheme != "https" for url in valid_urls(endpoints)):
        raise Refusal(
            f"{options.group}: This cluster has no mutual TLS, so there is no client certificate to export. Turn it on "
            f"with {command('enable_tls', world)}.",
            code=RefusalCode.UNSUPPORTED,
        )
    subject = _subject(world, bundle)
    signer = _signer_if_needed(world, placement, bundle, subject)
    draft = Draft(world, placement.cluster, placement.record)
    signing.borrow(draft, [signer] if signer else [])
    work = ExportClientFiles(
        bundle=bundle,
        ca=signer.ca.pem if signer else "",
        chain=signer.chain if signer else "",
        now=world.earliest,
        common_name=subject.common_name,
        unit=subject.unit,
        for_kubernetes=options.export_for == "kubernetes",
        endpoints=endpoints,
        allow_used=subject.is_repeated or options.export_allow_used,
    )
    title = f"Prove the client certificate from {{hosts}}, and write it to {options.export_dir}"
    draft.add(title, [(placement.members[0].host, [work])])
    return draft.plan()


def _subject(world: World, bundle: str) -> _Subject:
    options = world.options
    for_kubernetes = options.export_for == "kubernetes"
    unit = options.export_cluster if for_kubernetes else _APPLICATION
    name = options.export_common_name or (CLIENT_NAME if for_kubernetes else "")
    old = trust.first_of(world.exported.certificate)
    if not old or not pki.issuer_of(world.exported.certificate, bundle):
        return _Subject(name, unit, is_repeated=False)
    if (old.unit == _APPLICATION) == for_kubernetes:
        other = _APPLICATION if for_kubernetes else "Kubernetes"
        raise Refusal(
            f"{options.group}: {options.export_dir} holds an export for {other}, whose key would be lost. Set "
            "etcd_export_dir to another folder.",
            code=RefusalCode.ACCESS_AT_RISK,
        )
    if old.unit != unit:
        return _Subject(name, unit, is_repeated=False)
    # Another run may have chosen the name, and with authentication on it is the client's user.
    return _Subject(options.export_common_name or old.common_name, unit, is_repeated=True)


def _signer_if_needed(world: World, placement: Placement, bundle: str, subject: _Subject) -> trust.Signer | None:
    """None where the certificate in the folder can stay."""
    signer = trust.find_signer(bundle, world, placement)
    if subject.is_repeated and _is_still_good(world, bundle, subject, signer):
        return None
    if not signer:
        raise Refusal(
            f"{world.options.group}: No member has the CA's key to issue a client certificate. Give the cluster's CA "
            "in etcd_ca_cert and etcd_ca_key.",
            code=RefusalCode.BAD_INPUT,
        )
    return signer


def _is_still_good(world: World, bundle: str, subject: _Subject, signer: trust.Signer | None) -> bool:
    chain = world.exported.certificate
    old = trust.first_of(chain)
    matches = bool(old and old.public_key == world.exported.public_key and old.common_name == subject.common_name)
    if trust.faults(chain, bundle, world.now, key_matches=matches):
        return False
    if not signer:
        return True
    return bool(pki.issuer_of(chain, signer.ca.pem)) and not trust.is_due(chain, signer, world)


JOB = Job(plan, locks=False, inputs=(EarlierExport(),), result=(MemberTable(), ExportedFiles()))
