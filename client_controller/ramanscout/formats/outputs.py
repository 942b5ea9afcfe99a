"""The one way to write a file: whole or not at all, and never over a measurement."""

import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ramanscout.errors import InputError
from ramanscout.formats.identify import hdf5_format, identify

StrPath = str | os.PathLike[str]
SOFTWARE = "RamanScout"
"""Written into images, so that a later run knows them from a microscope's."""
_RESULT_HEADER = re.compile(
    r"(row,col,[^,]*_|index,.*(confidence|PC 1)|(class|finding|table|pixels_measured),.*,)|.*,PC 1"
)
"""How the tables that we derive begin. A table of typed labels does not."""


def check_output(path: StrPath, inputs: Iterable[StrPath] = ()) -> Path:
    """Refuse a path that is one of ``inputs`` or holds a measurement.

    Writers call this themselves. Commands call it first too, to fail before the work.
    """
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if not path.exists():
        return path
    if any(Path(source).exists() and path.samefile(source) for source in inputs):
        raise InputError(f"{path} is an input, and is never overwritten. Choose another name.")
    if _may_be_measurement(path):
        raise InputError(
            f"{path} exists and may hold a measurement, which is never overwritten. "
            "Choose another name, or delete the file."
        )
    return path


@contextmanager
def atomic_write(path: StrPath, *, protect: bool = True) -> Iterator[Path]:
    """Give a temporary path to write; it becomes ``path`` if the block ends well.

    The temporary name keeps the suffix, from which libraries choose a format.
    ``protect=False`` is for a caller that knows the file to be its own, as a scan does.
    """
    path = check_output(path) if protect else Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _may_be_measurement(path: Path) -> bool:
    """Judge by content, and in doubt say yes. Results that we derived may be replaced."""
    from ramanscout.formats.images import image_software

    if not path.stat().st_size:
        return False
    match identify(path):
        case "hdf5":
            return not hdf5_format(path).startswith("ramanscout-")
        case "image":
            return not image_software(path).startswith((SOFTWARE, "Matplotlib"))
        case "text":
            return _may_be_spectra(path)
        case kind:
            return kind != "document"


def _may_be_spectra(path: Path) -> bool:
    """Any table of numbers may be, even one that we cannot read, unless it is a result's."""
    from ramanscout.formats.text_dialect import is_data, is_number

    with path.open(encoding="utf-8-sig", errors="replace") as file:
        lines = file.read(100_000).split("\n")
    if _RESULT_HEADER.match(lines[0]) and not any(map(is_number, lines[0].split(","))):
        return bool(re.search("shift|wave|counts", lines[0], re.IGNORECASE))
    return "\0" in lines[0] or any(map(is_data, lines))
