"""The one way to write a file: whole or not at all, and never over a measurement."""

import os
import re
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py

from ramanscout import __version__
from ramanscout.errors import InputError
from ramanscout.formats.identify import hdf5_format, identify

StrPath = str | os.PathLike[str]
SOFTWARE = "RamanScout"
"""Written into images, so that a later run knows them from a microscope's."""
_RESULT_COLUMNS = ("row", "index", "class", "finding", "table", "pixels_measured")
"""How the tables that we derive begin."""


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


@contextmanager
def create_hdf5(
    path: StrPath, format_name: str, version: int, *, protect: bool = True
) -> Iterator[h5py.File]:
    """Write one of our HDF5 files atomically. Names are like ``ramanscout-model``."""
    with atomic_write(path, protect=protect) as temporary, h5py.File(temporary, "w") as file:
        stamp(file, format_name, version)
        yield file


def stamp(group: h5py.Group, format_name: str, version: int) -> None:
    group.attrs.update(format=format_name, format_version=version, written_by=__version__)


@contextmanager
def open_hdf5(path: StrPath, format_name: str, newest_version: int) -> Iterator[h5py.File]:
    """Open one of our HDF5 files to read. Damage met inside the block names the file."""
    if not Path(path).is_file():
        raise InputError(f"{path}: there is no such file. Check the name.")
    try:
        with h5py.File(path, "r") as file:
            check_format(file.attrs, format_name, newest_version, path)
            yield file
    except (OSError, KeyError) as error:
        raise InputError(
            f"{path} is damaged, or is not a {format_name} file ({error}). Use another copy."
        ) from error


def check_format(
    stamps: h5py.AttributeManager | dict, format_name: str, newest_version: int, source: object
) -> None:
    """Refuse another kind of file, and one from a newer RamanScout."""
    found, version = stamps.get("format"), stamps.get("format_version")
    if found != format_name or not str(version).isdigit():
        what = f"a {found} file" if found and found != format_name else "of another kind"
        raise InputError(f"{source} is {what}. Give a {format_name} file.")
    if int(str(version)) > newest_version:
        raise InputError(
            f"{source} has format version {version}, and this RamanScout reads up to "
            f"{newest_version}. Upgrade RamanScout."
        )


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
    header = lines[0].split(",")
    derived = (header[0] in _RESULT_COLUMNS and len(header) > 2) or "PC 1" in header
    if derived and not any(map(is_number, header)):
        return bool(re.search("shift|wave|counts", lines[0], re.IGNORECASE))
    return "\0" in lines[0] or any(map(is_data, lines))
