"""Credentials that let one controller and one spectrometer PC know each other."""

import datetime
import os
import secrets
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

from ramanscout.errors import InputError
from ramanscout_shared.credentials import CONTROLLER_FILE, SERVER_FILE, SERVER_NAME, role_line

# Instrument PCs are often offline with a wrong clock, and an expiry would end a scan for nothing.
_VALID_FROM = datetime.datetime(2000, 1, 1, tzinfo=datetime.UTC)
_VALID_UNTIL = datetime.datetime(2099, 12, 31, tzinfo=datetime.UTC)

_ROLES = {
    SERVER_FILE: (SERVER_NAME, ExtendedKeyUsageOID.SERVER_AUTH),
    CONTROLLER_FILE: ("ramanscout-controller", ExtendedKeyUsageOID.CLIENT_AUTH),
}


def write_pair(folder: Path) -> tuple[Path, Path]:
    """Write the spectrometer PC's file and the controller's, and give their paths.

    The authority's key is never stored, so no third certificate can ever join the pair.
    """
    for name in _ROLES:
        if (folder / name).exists():
            raise InputError(
                f"{folder / name} exists, and a PC may rely on it. Choose another --out folder."
            )
    folder.mkdir(parents=True, exist_ok=True)
    signer = ec.generate_private_key(ec.SECP256R1())
    issuer = _name(f"RamanScout pair {secrets.token_hex(8)}")
    authority = (
        _certificate(issuer, signer, issuer)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .sign(signer, hashes.SHA256())
    )
    for file_name, (name, usage) in _ROLES.items():
        key = ec.generate_private_key(ec.SECP256R1())
        certificate = (
            _certificate(_name(name), key, issuer)
            .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
            .add_extension(x509.ExtendedKeyUsage([usage]), critical=False)
            .add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
            .sign(signer, hashes.SHA256())
        )
        _write_secret(folder / file_name, key, certificate, authority)
    return folder / SERVER_FILE, folder / CONTROLLER_FILE


def _name(common_name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, common_name)])


def _certificate(
    subject: x509.Name, key: ec.EllipticCurvePrivateKey, issuer: x509.Name
) -> x509.CertificateBuilder:
    return (
        x509.CertificateBuilder(issuer, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(_VALID_FROM)
        .not_valid_after(_VALID_UNTIL)
    )


def _write_secret(path: Path, key: ec.EllipticCurvePrivateKey, *chain: x509.Certificate) -> None:
    pem = serialization.Encoding.PEM
    parts = [
        role_line(path.name) + b"\n",
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()),
        *(certificate.public_bytes(pem) for certificate in chain),
    ]
    with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.writelines(parts)
