"""Our own files name their format and its version, and are opened only if both fit."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py

from ramanscout import __version__
from ramanscout.errors import InputError
from ramanscout.formats.outputs import StrPath, atomic_write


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
