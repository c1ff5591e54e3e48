"""The job `export`: a client certificate and the endpoints, for a new Kubernetes cluster or another client."""

from __future__ import annotations

from ....module_utils._base.urls import valid_urls
from ....module_utils._model.cluster import client_endpoints
from ....module_utils._model.operations.controller import ExportClientFiles
from ..._analysis import pki, trust
from ..._analysis.advice import command
from ..._analysis.placement import Placement
from ..._analysis.refusal import Refusal
from ..._analysis.world import World
from .. import signing
from ..apiservers import CLIENT_NAME
from ..guards import require_sound
from ..job import Job
from ..job_inputs import EarlierExport
from ..job_results import ExportedFiles, MemberTable
from ..steps import Draft, Plan

# No Kubernetes cluster has this name, as it holds a blank.
_APPLICATION = "an application"


def plan(world: World, placement: Placement) -> Plan:
    options, earlier = world.options, world.exported
    if not options.export_dir:
        raise Refusal(f"{options.group}: No folder was given. Set etcd_export_dir to a folder on the controller.")
    require_sound(world, placement, "no-quorum", "member-down", "health-unknown", "unstarted-voter")
    if not placement.members:
        raise Refusal(f"{options.group}: No host of a member is in the play. Run again with them included.")
    bundle, endpoints = trust.client_bundle(placement), client_endpoints(placement.cluster)
    if not bundle or not endpoints or any(url.scheme != "https" for url in valid_urls(endpoints)):
        raise Refusal(
            f"{options.group}: This cluster has no mutual TLS, so there is no client certificate to export. Turn it on "
            f"with {command('enable_tls', world)}."
        )
    signer, old = trust.find_signer(bundle, world, placement), trust.first_of(earlier.certificate)
    issuer = pki.issuer_of(earlier.certificate, bundle)
    for_kubernetes = options.export_for == "kubernetes"
    unit = options.export_cluster if for_kubernetes else _APPLICATION
    name = options.export_common_name or (CLIENT_NAME if for_kubernetes else "")
    if old and issuer and (old.unit == _APPLICATION) == for_kubernetes:
        other = _APPLICATION if for_kubernetes else "Kubernetes"
        raise Refusal(
            f"{options.group}: {options.export_dir} holds an export for {other}, whose key would be lost. Set "
            "etcd_export_dir to another folder."
        )
    # Another run may have chosen the name, and with authentication on it is the client's user.
    name = old.common_name if old and issuer and old.unit == unit and not options.export_common_name else name
    # The folder shows that the keys in etcd are those of the cluster that it was made for.
    repeated = bool(old and issuer and old.unit == unit)
    matching = bool(old and old.public_key == earlier.public_key and old.common_name == name)
    good = repeated and not trust.faults(earlier.certificate, bundle, world.now, key_matches=matching)
    if signer and (
        not pki.issuer_of(earlier.certificate, signer.ca.pem) or trust.is_due(earlier.certificate, signer, world)
    ):
        good = False
    if not good and not signer:
        raise Refusal(
            f"{options.group}: No member has the CA's key to issue a client certificate. Give the cluster's CA in "
            "etcd_ca_cert and etcd_ca_key."
        )
    draft = Draft(world, placement.cluster, placement.record)
    signing.borrow(draft, [signer] if signer and not good else [])
    work = ExportClientFiles(
        bundle=bundle,
        ca=signer.ca.pem if signer and not good else "",
        chain=signer.chain if signer and not good else "",
        now=world.earliest,
        common_name=name,
        unit=unit,
        for_kubernetes=for_kubernetes,
        endpoints=endpoints,
        allow_used=repeated or options.export_allow_used,
    )
    title = f"Prove the client certificate from {{hosts}}, and write it to {options.export_dir}"
    draft.add(title, [(placement.members[0].host, [work])])
    return draft.plan()


JOB = Job(plan, locks=False, inputs=(EarlierExport(),), result=(MemberTable(), ExportedFiles()))
