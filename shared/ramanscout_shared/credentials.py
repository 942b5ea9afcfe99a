"""The files that ``ramanscout pair`` writes: a key, its certificate and the pair's authority."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

SERVER_NAME = "ramanscout-server"
"""The name in the server's certificate. The authority signed no other server, so the
spectrometer PC may change its address without a new pairing."""

SERVER_FILE = "spectrometer.pem"
CONTROLLER_FILE = "controller.pem"

_BLOCK = re.compile(rb"-----BEGIN ([A-Z ]+)-----.+?-----END \1-----", re.DOTALL)
_MAX_BYTES = 64 * 1024


class CredentialsError(ValueError):
    """A credentials file that cannot be used. The message never quotes the file."""


@dataclass(frozen=True)
class Credentials:
    path: Path
    key: bytes = field(repr=False)
    certificate: bytes
    authority: bytes


def role_line(file_name: str) -> bytes:
    """The line that says which PC a file is for, so that swapped files are caught by name."""
    return f"RamanScout credentials: {file_name}".encode()


def read_credentials(path: Path, file_name: str) -> Credentials:
    """Read ``path``, which must be what ``pair`` wrote as ``file_name``."""
    remedy = f"Use the {file_name} that 'ramanscout pair' wrote."
    try:
        with path.open("rb") as file:
            text = file.read(_MAX_BYTES)
    except OSError as error:
        raise CredentialsError(f"Cannot read {path}: {error.strerror}. {remedy}") from None
    blocks = list(_BLOCK.finditer(text))
    kinds = [block[1] for block in blocks]
    if role_line(file_name) not in text or kinds != [b"PRIVATE KEY", *[b"CERTIFICATE"] * 2]:
        raise CredentialsError(f"{path} does not hold this PC's credentials. {remedy}")
    return Credentials(path, *(block[0] + b"\n" for block in blocks))
