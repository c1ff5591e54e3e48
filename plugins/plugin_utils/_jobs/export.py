"""The job `export`: a client certificate and the endpoints, for a new Kubernetes cluster."""

from __future__ import annotations

from ...module_utils._urls import valid_urls
from .. import _pki
from .._planner import trust
from .._planner.seating import Seating
from .._planner.steps import Draft, Plan, client_endpoints, op
from .._planner.world import Refusal, World
from .apiservers import CLIENT_NAME
from .guards import require_sound


def plan(world: World, seating: Seating) -> Plan:
    wishes, earlier = world.wishes, world.exported
    if not wishes.export_dir:
        raise Refusal(f"{wishes.group}: No folder is named. Set etcd_export_dir to a folder on the controller.")
    require_sound(world, seating, "no-quorum", "member-down", "unstarted-voter")
    if not seating.members:
        raise Refusal(f"{wishes.group}: No host of a member is in the play. Run again with them included.")
    bundle, endpoints = trust.client_bundle(seating), client_endpoints(seating.cluster)
    if not bundle or not endpoints or any(url.scheme != "https" for url in valid_urls(endpoints)):
        raise Refusal(
            f"{wishes.group}: Kubernetes installers need https endpoints and a client certificate, and this cluster "
            "has no mutual TLS. Restore a backup of it onto new hosts, which get TLS by default."
        )
    signer, old = trust.find_signer(bundle, world, seating), trust.first_of(earlier.certificate)
    issuer = _pki.issuer_of(earlier.certificate, bundle)
    # The folder shows that the keys in etcd are those of the cluster that it was made for.
    repeated = bool(old and issuer and old.unit == wishes.export_cluster)
    matching = bool(old and old.public_key == earlier.public_key)
    good = repeated and not trust.faults(earlier.certificate, bundle, world.now, key_matches=matching)
    if signer and (issuer != signer.ca or trust.is_due(earlier.certificate, signer, world)):
        good = False
    if not good and not signer:
        raise Refusal(
            f"{wishes.group}: No member has the CA's key to issue a client certificate. Give the cluster's CA in "
            "etcd_ca_cert and etcd_ca_key."
        )
    draft = Draft(world, seating.cluster, seating.record)
    trust.borrow(draft, [signer] if signer and not good else [])
    work = op(
        "controller.export",
        bundle=bundle,
        ca=signer.ca.pem if signer and not good else "",
        common_name=CLIENT_NAME,
        endpoints=endpoints,
        allow_used=repeated or wishes.export_allow_used,
    )
    title = f"Prove the client certificate from {{hosts}}, and write it to {wishes.export_dir}"
    draft.add(title, [(seating.members[0].host, [work])])
    return draft.plan()
