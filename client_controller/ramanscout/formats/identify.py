"""Tell a file's format from its first bytes, so that a renamed file still opens."""

import re
from pathlib import Path

import h5py

SCAN_FORMAT = "ramanscout-scan"

_SIGNATURES = {
    b"WDF1": "wdf",
    b"WIT_": "wip",
    b"MATLAB ": "mat",
    b"\x93NUMPY": "npy",
    b"PK\x03\x04": "npz",
    b"\x89PNG": "image",
    b"\xff\xd8\xff": "image",
    b"GIF8": "image",
    b"II*\0": "image",
    b"II+\0": "image",
    b"MM\0*": "image",
    b"MM\0+": "image",
}
_BY_SUFFIX = ("wdf", "wip", "mat", "npy", "npz", "spe", "spc")
"""SPE and SPC have no signature; the others' readers say best what is wrong with a file."""
_WORKBOOKS = ("xlsx", "xlsm", "xls", "ods")
WORKBOOK_REMEDY = "it is a spreadsheet's workbook. Save its sheet as CSV."
_JCAMP_LABEL = re.compile(rb"^\s*##\s*(JCAMP|XYDATA|XYPOINTS)", re.IGNORECASE | re.MULTILINE)


def identify(path: Path) -> str:
    """A key of ``reading.READERS``, or ``image``, ``workbook``, ``document`` or ``unknown``."""
    with path.open("rb") as file:
        head = file.read(8192)
    suffix = path.suffix.lower().removeprefix(".")
    if head.startswith(b"\x89HDF"):
        return "scan" if hdf5_format(path) == SCAN_FORMAT else "hdf5"
    if suffix in _WORKBOOKS and head.startswith((b"PK", b"\xd0\xcf")):
        return "workbook"
    for signature, kind in _SIGNATURES.items():
        if head.startswith(signature):
            return kind
    if suffix in _BY_SUFFIX:
        return suffix
    if b"<LSX_" in head:
        return "horiba_xml"
    if _JCAMP_LABEL.search(head) or suffix in ("jdx", "dx", "jcm"):
        return "jcamp"
    if re.match(rb"(\xef\xbb\xbf)?\s*(<[!?a-zA-Z]\w|\{|%PDF)", head):
        return "document"
    utf16 = head.startswith((b"\xff\xfe", b"\xfe\xff"))
    return "unknown" if b"\0" in head and not utf16 else "text"


def hdf5_format(path: Path) -> str:
    """The ``format`` attribute of an HDF5 file; empty if it has none or does not open."""
    try:
        with h5py.File(path, "r") as file:
            return str(file.attrs.get("format", ""))
    except OSError:
        return ""
