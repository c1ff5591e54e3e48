"""Clusters with mutual TLS whose certificates or listeners are unusual or broken."""

import time
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID
from lab import Tls, etcd, handbuilt, wait_until
from lab.shell import in_parallel
from support.clusters import OWN_TLS, boot

from .units import restart, set_to, start_in_vain, stop

PKI = "/etc/etcd/pki"
SERVER_CA = f"{PKI}/server-ca.crt"
APISERVER = Tls("/etc/kubernetes/etcd-ca.crt", f"{PKI}/apiserver.crt", f"{PKI}/apiserver.key")
_YEAR = timedelta(days=365)
_PEM = serialization.Encoding.PEM


def _name(common_name):
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _key_text(key):
    return key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()).decode()


class Authority:
    """A CA. With `like_cfssl`, its leaves have its own subject and no authority key ID, as one CSR file gives them."""

    def __init__(self, name="etcd-ca", like_cfssl=False):
        self._subject, self._like_cfssl = _name(name), like_cfssl
        self._key = ec.generate_private_key(ec.SECP256R1())
        self.key = _key_text(self._key)

    def certificate(self, lasts=10 * _YEAR, starts=-_YEAR, parent=None, for_servers=False):
        """With a parent, it is an intermediate CA's."""
        usage = x509.KeyUsage(True, False, False, False, False, True, True, False, False)
        extensions = [x509.BasicConstraints(True, None), usage]
        extensions += [x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH])] * for_servers
        return (parent or self)._sign(self._subject, self._key, lasts, extensions, starts)

    def issue(self, host, lasts=_YEAR, client=None):
        """A member's certificate and key or, with the common name `client`, a client's."""
        key = ec.generate_private_key(ec.SECP256R1())
        usages = [ExtendedKeyUsageOID.CLIENT_AUTH, *([] if client else [ExtendedKeyUsageOID.SERVER_AUTH])]
        extensions = [x509.BasicConstraints(False, None), x509.ExtendedKeyUsage(usages)]
        if not client:
            addresses = (host.address, "127.0.0.1")
            extensions.append(x509.SubjectAlternativeName([x509.IPAddress(ip_address(one)) for one in addresses]))
        if not self._like_cfssl:
            extensions.append(x509.AuthorityKeyIdentifier.from_issuer_public_key(self._key.public_key()))
        subject = self._subject if self._like_cfssl else _name(client or host.name)
        return self._sign(subject, key, lasts, extensions), _key_text(key)

    def _sign(self, subject, key, lasts, extensions, starts=-_YEAR):
        now = datetime.now(UTC)
        builder = x509.CertificateBuilder(
            self._subject, subject, key.public_key(), x509.random_serial_number(), now + starts, now + lasts
        )
        for extension in (*extensions, x509.SubjectKeyIdentifier.from_public_key(key.public_key())):
            builder = builder.add_extension(extension, isinstance(extension, x509.BasicConstraints | x509.KeyUsage))
        return builder.sign(self._key, hashes.SHA256()).public_bytes(_PEM).decode()


def give(host, name, pair):
    host.write(f"{PKI}/{name}.crt", pair[0])
    host.write(f"{PKI}/{name}.key", pair[1], mode=0o600)
    host.run(f"chown etcd {PKI}/{name}.key")


def cluster(lab, count, authority=None):
    """A hand-built cluster in Debian's layout that holds one key. Every host has the CA's key."""
    hosts, authority = boot(lab, count), authority or Authority()
    ca = authority.certificate()

    def lay_out(host):
        settings = {
            "ETCD_LISTEN_PEER_URLS": f"https://{host.address}:2380",
            "ETCD_INITIAL_ADVERTISE_PEER_URLS": f"https://{host.address}:2380",
            "ETCD_LISTEN_CLIENT_URLS": f"https://{host.address}:2379,https://127.0.0.1:2379",
            "ETCD_ADVERTISE_CLIENT_URLS": f"https://{host.address}:2379",
            "ETCD_INITIAL_CLUSTER": ",".join(f"{one.name}=https://{one.address}:2380" for one in hosts),
        }
        for prefix, name in (("ETCD", "server"), ("ETCD_PEER", "peer")):
            settings[f"{prefix}_CLIENT_CERT_AUTH"] = True
            settings[f"{prefix}_TRUSTED_CA_FILE"] = f"{PKI}/ca.crt"
            settings[f"{prefix}_CERT_FILE"] = f"{PKI}/{name}.crt"
            settings[f"{prefix}_KEY_FILE"] = f"{PKI}/{name}.key"
        handbuilt.lay_out(host, members=hosts, settings=settings)
        host.write(f"{PKI}/ca.crt", ca)
        host.write(f"{PKI}/ca.key", authority.key, mode=0o600)
        for name in ("server", "peer"):
            give(host, name, authority.issue(host))
        host.tls = OWN_TLS

    in_parallel(lay_out, hosts)
    handbuilt.start(*hosts)
    etcd.put(hosts[0], "precious", "data")
    return hosts


def add_api_server(lab, hosts, authority, lasts=_YEAR, wait=True):
    """It runs on the first host, with a client certificate of its own."""
    give(hosts[0], "apiserver", authority.issue(hosts[0], lasts, client="kube-apiserver"))
    hosts[0].write(APISERVER.ca, hosts[0].read(f"{PKI}/ca.crt"))
    return lab.kube.unit(hosts[0], [f"https://{host.address}:2379" for host in hosts], APISERVER, wait=wait)


def serve_http_on_its_own_port(hosts):
    """The client port speaks gRPC alone."""
    for host in hosts:
        set_to(host, "ETCD_LISTEN_CLIENT_HTTP_URLS", f"https://{host.address}:2381")
    restart(*hosts)


def serve_under_another_ca(hosts):
    """ETCD_TRUSTED_CA_FILE holds the CA of the clients and peers. The servers' CA lies beside it."""
    authority = Authority("server-ca")
    certificate = authority.certificate()
    for host in hosts:
        host.write(SERVER_CA, certificate)
        give(host, "server", authority.issue(host))
        host.tls = Tls(SERVER_CA, f"{PKI}/peer.crt", f"{PKI}/peer.key")
    restart(*hosts)


def let_the_ca_expire(hosts, authority):
    """The members run on over the connections that they have, and nobody can make a new one."""
    lasts = timedelta(seconds=12)
    certificate, end = authority.certificate(lasts), time.monotonic() + lasts.seconds + 1
    for host in hosts:
        host.write(f"{PKI}/ca.crt", certificate)
    restart(*hosts)
    wait_until(lambda: time.monotonic() > end, "the CA to expire")


def let_the_certificates_expire(host, authority):
    for name in ("server", "peer"):
        give(host, name, authority.issue(host, lasts=timedelta(days=-1)))


def delete_the_server_certificate(host):
    stop(host)
    host.run(f"rm {PKI}/server.crt")
    start_in_vain(host)
