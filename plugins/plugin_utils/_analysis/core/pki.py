"""Reading and signing certificates, on the controller."""

from __future__ import annotations

import datetime
import functools
import ipaddress
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from ....module_utils._base.errors import QuorateError
from ....module_utils._base.pem import certificate_blocks
from ....module_utils._base.urls import is_ip, normal_host

try:
    from cryptography import x509
    from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec, padding, rsa
    from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

    _USAGES = {"serverAuth": ExtendedKeyUsageOID.SERVER_AUTH, "clientAuth": ExtendedKeyUsageOID.CLIENT_AUTH}
    _ANY_USAGE = x509.ObjectIdentifier("2.5.29.37.0")
except ImportError:
    # ansible-core depends on cryptography. Only its sanity test imports this file without it.
    pass

ORGANIZATION = "quorate.etcd"
DAY = 86400
_CA_DAYS = 3650
# This text is in the subject of a CA that replaces one whose key only some hosts had.
_KEY_NOT_COPIED = "key is not copied"
# Clients' clocks may run behind the hosts'.
_BACKDATE = 3600


@dataclass(frozen=True)
class Certificate:
    fingerprint: str
    pem: str
    public_key: str
    common_name: str
    unit: str
    # This collection made it, as a CA whose key every member keeps.
    spreads: bool
    is_ca: bool
    names: tuple[str, ...]
    usages: tuple[str, ...]
    not_before: float
    not_after: float
    parsed: Any = field(compare=False, repr=False)

    @property
    def is_generated(self) -> bool:
        """Whether it is a CA that this collection has made."""
        return self.spreads or self.unit == _KEY_NOT_COPIED

    def covers(self, host: str) -> bool:
        return covers(self.names, host)

    def out_of_date(self, now: float) -> str:
        """Why it is not valid at this time, or an empty string. It completes "The certificate ..."."""
        if self.not_before > now:
            return f"is not valid before {minute_of(self.not_before)}"
        return f"expired on {day_of(self.not_after)}" if self.not_after <= now else ""

    def is_due(self, now: float, renew_days: int, signer: Certificate | None = None) -> bool:
        """Whether it is near expiry, and one from `signer` would last longer."""
        near = self.not_after - now <= renew_days * DAY
        return near and (not signer or signer.not_after > self.not_after + DAY)

    def signed_by(self, issuer: Certificate) -> bool:
        if self.parsed.issuer != issuer.parsed.subject:
            return False
        key = issuer.parsed.public_key()
        digest = self.parsed.signature_hash_algorithm
        scheme: tuple[Any, ...] = ()
        if isinstance(key, rsa.RSAPublicKey):
            scheme = (getattr(self.parsed, "signature_algorithm_parameters", None) or padding.PKCS1v15(), digest)
        elif isinstance(key, ec.EllipticCurvePublicKey):
            scheme = (ec.ECDSA(digest),)
        try:
            key.verify(self.parsed.signature, self.parsed.tbs_certificate_bytes, *scheme)
        except (InvalidSignature, TypeError):
            return False
        return True


@functools.lru_cache(maxsize=256)
def read_all(text: str) -> tuple[Certificate, ...]:
    """The certificates in PEM text. One that is damaged is left out."""
    found = []
    for block in certificate_blocks(text):
        try:
            found.append(_certificate(x509.load_pem_x509_certificate(block.encode())))
        except (ValueError, UnsupportedAlgorithm):
            continue
    return tuple(found)


def issuer_of(chain: str, bundle: str) -> Certificate | None:
    """The CA in `bundle` that the first certificate of `chain` leads to."""
    links = read_all(chain)
    for position, link in enumerate(links):
        if position and not links[position - 1].signed_by(link):
            break
        for ca in read_all(bundle):
            if link == ca or link.signed_by(ca):
                return ca
    return None


def covers(names: Collection[str], host: str) -> bool:
    if host in names:
        return True
    dummy, dummy, domain = host.partition(".")
    return not is_ip(host) and f"*.{domain}" in names


def normal_name(name: str) -> str:
    """One spelling for a name in a certificate: an address, a DNS name, or a wildcard such as *.example.com."""
    if name.strip().startswith("*."):
        domain = name.strip().removeprefix("*.")
        if not is_ip(domain):
            return f"*.{normal_host(domain)}"
    return normal_host(name)


def bundle_of(certificates: Iterable[Certificate]) -> str:
    return "".join(dict.fromkeys(certificate.pem for certificate in certificates))


def day_of(moment: float) -> str:
    return _time(moment).strftime("%Y-%m-%d")


def minute_of(moment: float) -> str:
    return _time(moment).strftime("%Y-%m-%d %H:%M UTC")


def new_key() -> str:
    key = ec.generate_private_key(ec.SECP256R1())
    pem = key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return pem.decode()


def public_half(key: str) -> str:
    return _public_pem(_private(key).public_key())


def new_ca(key: str, now: float, *, spreads: bool = True) -> str:
    """Each CA has a name of its own, so that two can share a bundle."""
    private = _private(key)
    name = _name(f"etcd CA {x509.random_serial_number():x}"[:20], "" if spreads else _KEY_NOT_COPIED)
    builder = _builder(name, name, private.public_key(), now, now + _CA_DAYS * DAY, ca=True)
    return _signed(builder, private)


def issue(
    ca: Certificate,
    ca_key: str,
    public_key: str,
    *,
    common_name: str,
    unit: str,
    names: Iterable[str],
    usages: Iterable[str],
    days: float,
    now: float,
) -> str:
    subject = serialization.load_pem_public_key(public_key.encode())
    builder = _builder(_name(common_name, unit), ca.parsed.subject, subject, now, min(now + days * DAY, ca.not_after))
    builder = builder.add_extension(x509.ExtendedKeyUsage([_USAGES[usage] for usage in usages]), critical=False)
    ca_id = _extension(ca.parsed, x509.SubjectKeyIdentifier)
    if ca_id:
        builder = builder.add_extension(x509.AuthorityKeyIdentifier(ca_id.digest, None, None), critical=False)
    alternatives = [
        x509.IPAddress(ipaddress.ip_address(name)) if is_ip(name) else x509.DNSName(name)
        for name in dict.fromkeys(names)
    ]
    if alternatives:
        builder = builder.add_extension(x509.SubjectAlternativeName(alternatives), critical=False)
    return _signed(builder, _private(ca_key))


def _builder(
    subject: x509.Name, issuer: x509.Name, key: Any, now: float, until: float, ca: bool = False
) -> x509.CertificateBuilder:
    key_usage = x509.KeyUsage(
        digital_signature=True,
        content_commitment=False,
        key_encipherment=isinstance(key, rsa.RSAPublicKey),
        data_encipherment=False,
        key_agreement=False,
        key_cert_sign=ca,
        crl_sign=ca,
        encipher_only=False,
        decipher_only=False,
    )
    return (
        x509.CertificateBuilder(issuer, subject, key, x509.random_serial_number())
        .not_valid_before(_time(now - _BACKDATE))
        .not_valid_after(_time(until))
        .add_extension(x509.BasicConstraints(ca, None), critical=True)
        .add_extension(key_usage, critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key), critical=False)
    )


def _signed(builder: x509.CertificateBuilder, key: Any) -> str:
    digest = hashes.SHA256() if isinstance(key, (rsa.RSAPrivateKey, ec.EllipticCurvePrivateKey)) else None
    return builder.sign(key, digest).public_bytes(serialization.Encoding.PEM).decode()


def _name(common_name: str, unit: str) -> x509.Name:
    parts = (
        (NameOID.ORGANIZATION_NAME, ORGANIZATION),
        (NameOID.ORGANIZATIONAL_UNIT_NAME, unit),
        (NameOID.COMMON_NAME, common_name),
    )
    return x509.Name([x509.NameAttribute(kind, text[:64]) for kind, text in parts if text])


def _certificate(parsed: x509.Certificate) -> Certificate:
    def subject(kind: x509.ObjectIdentifier) -> str:
        return next((str(part.value) for part in parsed.subject.get_attributes_for_oid(kind)), "")

    def moment(name: str) -> float:
        value = getattr(parsed, f"{name}_utc", None) or getattr(parsed, name)
        return float(value.replace(tzinfo=datetime.timezone.utc).timestamp())

    alternatives = _extension(parsed, x509.SubjectAlternativeName) or ()
    usages = _extension(parsed, x509.ExtendedKeyUsage)
    constraints = _extension(parsed, x509.BasicConstraints)
    any_usage = not usages or _ANY_USAGE in usages
    unit = subject(NameOID.ORGANIZATIONAL_UNIT_NAME)
    return Certificate(
        fingerprint=parsed.fingerprint(hashes.SHA256()).hex(),
        pem=parsed.public_bytes(serialization.Encoding.PEM).decode(),
        public_key=_public_pem(parsed.public_key()),
        common_name=subject(NameOID.COMMON_NAME),
        unit=unit,
        spreads=subject(NameOID.ORGANIZATION_NAME) == ORGANIZATION and unit != _KEY_NOT_COPIED,
        is_ca=bool(constraints and constraints.ca),
        names=tuple(str(name.value).lower() for name in alternatives if _is_usable(name)),
        usages=tuple(name for name, usage in _USAGES.items() if any_usage or usage in usages),
        not_before=moment("not_valid_before"),
        not_after=moment("not_valid_after"),
        parsed=parsed,
    )


def _is_usable(name: x509.GeneralName) -> bool:
    """A client that dials an address looks among the IP names alone, so `DNS:192.0.2.2` covers nothing."""
    return isinstance(name, x509.IPAddress) or (isinstance(name, x509.DNSName) and not is_ip(name.value))


def _extension(parsed: x509.Certificate, kind: Any) -> Any:
    try:
        return parsed.extensions.get_extension_for_class(kind).value
    except x509.ExtensionNotFound:
        return None


def _private(key: str) -> Any:
    try:
        return serialization.load_pem_private_key(key.encode(), None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        raise QuorateError("The private key cannot be read. Give it as PEM text with no passphrase.") from None


def _public_pem(key: Any) -> str:
    return str(key.public_bytes(serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo).decode())


def _time(moment: float) -> datetime.datetime:
    return datetime.datetime.fromtimestamp(moment, datetime.timezone.utc)
