"""The operations that give an API server a client certificate and a CA file that fit the members'."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ....module_utils._model.members.cluster import client_endpoints
from ....module_utils._model.operations.apiserver import SwapInClientCertificate, WriteApiServerCa
from ....module_utils._model.operations.base import Operation
from ....module_utils._model.operations.controller import CertificateRequest, IssueCertificates
from ....module_utils._model.operations.tls import LetServiceRead
from ....module_utils._model.settings.tls_files import TlsFiles
from ..._analysis.core import pki
from ..._analysis.core.refusal import Refusal, RefusalCode
from ..._analysis.core.wording import listed
from ..._analysis.hosts.placement import Placement
from ..._analysis.hosts.world import Host
from ..._analysis.tls import trust
from ..._analysis.tls.apiserver_trust import cas_that_leave_clients, client_faults, is_plain, lacks_trust
from ..._analysis.tls.shared_ca import cas_of_other_clusters
from ..core import signing
from ..core.steps import Draft

# Files of our own, as a server's present CA file may be Kubernetes' own too. kubeadm's pod mounts this folder's parent.
FOLDER = "/etc/kubernetes/pki/quorate-etcd"
CLIENT_NAME = "kube-apiserver-etcd-client"


@dataclass
class NewCertificates:
    # The files that the server's flags are to name. It must restart for any of them.
    files: TlsFiles = field(default_factory=TlsFiles)
    operations: list[Operation] = field(default_factory=list)


def plan_new_certificates(draft: Draft, placement: Placement, host: Host) -> NewCertificates:
    new = NewCertificates()
    if not trust.client_bundle(placement):
        return new
    server = host.apiserver
    config_file = host.options.apiserver_config_file

    candidate = ""
    request = _request_if_due(draft, placement, host)
    if request:
        if request.cert_file == server.cert_file:
            # The running server would use it at once, so it is tried under another name.
            candidate = f"{server.cert_file}.new"
            request = replace(request, cert_file=candidate)
        else:
            new.files = TlsFiles(cert_file=request.cert_file, key_file=request.key_file)
        new.operations.append(IssueCertificates((request,), draft.world.options.cert_days, draft.world.earliest))
        new.operations.append(LetServiceRead((request.key_file,), server.user))

    ca_text = _ca_text_if_due(placement, host)
    if ca_text:
        new.files = replace(new.files, ca_file=f"{FOLDER}/ca.crt")
        new.operations.append(WriteApiServerCa(config_file, new.files.ca_file, ca_text))

    if candidate:
        endpoints = client_endpoints(draft.cluster)
        new.operations.append(SwapInClientCertificate(config_file, candidate, endpoints, new.files.ca_file))
    return new


def _request_if_due(draft: Draft, placement: Placement, host: Host) -> CertificateRequest | None:
    world = draft.world
    signer = trust.find_signer(trust.client_bundle(placement), world, placement)
    faults = client_faults(world, placement, host)
    if signer and (faults or trust.is_due(host.apiserver.cert_pem, signer, world)):
        signing.borrow(draft, [signer])
        return _request(placement, host, signer)
    # A server that gets in over TLS as it is can go on like that.
    gets_in = host.apiserver.cluster_id == placement.cluster.id and not is_plain(host, placement)
    if faults and not gets_in:
        raise Refusal(
            f"{host.name}: The API server's etcd client certificate {listed(faults)}, and no member has the CA's key "
            "to issue one. Give it a valid one, or give the cluster's CA in etcd_ca_cert and etcd_ca_key.",
            code=RefusalCode.ACCESS_AT_RISK,
        )
    return None


def _request(placement: Placement, host: Host, signer: trust.Signer) -> CertificateRequest:
    """A certificate that this cluster's CA issued for the server alone is renewed where it is."""
    server = host.apiserver
    old = trust.first_of(server.cert_pem)
    # With authentication on, the common name is the user.
    name = old.common_name if old and old.common_name else CLIENT_NAME
    request = CertificateRequest(
        f"{FOLDER}/client.crt",
        f"{FOLDER}/client.key",
        signer.ca.pem,
        name,
        host.name,
        (),
        ("clientAuth",),
        signer.chain,
    )
    of_members = {trust.first_of(chain) for placed in placement.members for chain in trust.own_chains(placed)}
    if not old or old in of_members or not server.cert_is_own:
        return request
    if not server.key_matches or not pki.issuer_of(server.cert_pem, trust.client_bundle(placement)):
        return request
    usages = tuple(dict.fromkeys((*old.usages, "clientAuth")))
    return replace(request, cert_file=server.cert_file, key_file=server.key_file, names=old.names, usages=usages)


def _ca_text_if_due(placement: Placement, host: Host) -> str:
    if not lacks_trust(placement, host) or _shares_a_members_file(placement, host):
        return ""
    leaving = cas_that_leave_clients(placement)
    cas = [ca for ca in pki.read_all(trust.client_bundle(placement)) if ca.fingerprint not in leaving]
    fits_members = all(pki.issuer_of(chain, pki.bundle_of(cas)) for chain in trust.server_chains(placement))
    if not fits_members and not leaving:
        # The members' own certificates are from a CA that they do not trust, so their file would not help.
        return ""
    others = [ca for ca in cas_of_other_clusters(host, placement).values() if ca.fingerprint not in leaving]
    return pki.bundle_of((*cas, *others))


def _shares_a_members_file(placement: Placement, host: Host) -> bool:
    """A rotation changes that file when the member on this host has its turn."""
    if not placement.record.unfinished_rotation:
        return False
    beside = (placed.host for placed in placement.members if placed.host.name == host.name)
    return any(host.apiserver.ca_file in trust.trusted_files(member) for member in beside)
