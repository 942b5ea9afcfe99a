"""NumPy's NPZ and NPY: maps, labelled spectra and bare arrays."""

import math
import shutil
import struct
import tempfile
import weakref
import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.blocks import EAGER_BYTES, file_rows
from ramanscout.formats.faults import require_bytes
from ramanscout.formats.grids import is_raster
from ramanscout.formats.limits import (
    MAX_IN_MEMORY_BYTES,
    MAX_INFLATED_BYTES,
    check_limit,
)
from ramanscout.formats.named_arrays import from_arrays, to_arrays
from ramanscout.formats.outputs import StrPath, atomic_write
from ramanscout.spectra.dataset import Block, Spectra

_SPECTRA_KEYS = ("spectra", "intensity")


def read_npy(path: Path) -> Spectra:
    """A bare array has no axis, so its bands are numbered."""
    block, shape = _stored_spectra(path, 0)
    return from_arrays(block, shape, {}, path)


def read_npz(path: Path) -> Spectra:
    with zipfile.ZipFile(path) as archive:
        members = _members(archive)
        key = next((key for key in _SPECTRA_KEYS if key in members), None)
        if key is None:
            raise InputError(
                f"it has no array named 'spectra', only: {', '.join(members) or 'other files'}. "
                "Save it with numpy.savez(path, spectra=..., axis=...)."
            )
        block, shape = _member_spectra(path, archive, members.pop(key))
        arrays = {name: _load_member(archive, member) for name, member in members.items()}
    return from_arrays(block, shape, arrays, path)


def write_npz(path: StrPath, data: Spectra) -> None:
    """Uncompressed, so that it can be read in part. A map in raster order becomes a cube."""
    leading = data.shape if data.shape and is_raster(data) else (len(data),)
    descr = npy.dtype_to_descr(data.block[:1].dtype)
    header = {"descr": descr, "fortran_order": False, "shape": (*map(int, leading), len(data.axis))}
    with atomic_write(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        with archive.open("spectra.npy", "w", force_zip64=True) as file:
            npy.write_array_header_1_0(file, header)
            for _, counts in data.chunks():
                file.write(np.ascontiguousarray(counts).data.cast("B"))
        for name, array in to_arrays(data).items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                npy.write_array(file, array, allow_pickle=False)


def load_array(path: Path, keys: tuple[str, ...]) -> NDArray[Any]:
    """An NPY file's array; of an NPZ file the first of ``keys`` present, or the only one."""
    if not zipfile.is_zipfile(path):
        with path.open("rb") as file:
            return _load(file, path.stat().st_size)
    with zipfile.ZipFile(path) as archive:
        members = _members(archive)
        found = [key for key in keys if key in members] if len(members) != 1 else list(members)
        if not found:
            raise InputError(f"it has no array named {' or '.join(keys)}. Save one as NPY.")
        return _load_member(archive, members[found[0]])


def _members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    return {m.filename[:-4]: m for m in archive.infolist() if m.filename.endswith(".npy")}


def _header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    first = npy.read_magic(file) == (1, 0)
    shape, fortran, dtype = (npy.read_array_header_1_0 if first else npy.read_array_header_2_0)(
        file
    )
    if dtype.hasobject:
        raise InputError("it holds pickled objects, which are never loaded. Save plain arrays.")
    return shape, fortran, dtype


def _load(file: IO[bytes], size: int) -> NDArray[Any]:
    start = file.tell()
    shape, _, dtype = _header(file)
    n_bytes = math.prod(shape) * dtype.itemsize
    if n_bytes > size:
        raise InputError(f"it is truncated: its header claims an array of {shape}. Save it again.")
    check_limit(n_bytes, MAX_IN_MEMORY_BYTES, "bytes in one array")
    file.seek(start)
    return npy.read_array(file, allow_pickle=False)


def _load_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> NDArray[Any]:
    with archive.open(member) as file:
        return _load(file, member.file_size)


def _as_rows(shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[int, int]:
    if not 1 <= len(shape) <= 3 or dtype.kind not in "iuf" or 0 in shape:
        raise InputError(
            f"its spectra are {dtype} of shape {shape}. "
            "Save numbers as [spectra, bands] or [rows, cols, bands]."
        )
    return math.prod(shape[:-1]), shape[-1]


def _stored_spectra(path: Path, offset: int, size: int = 0) -> tuple[Block, tuple[int, ...]]:
    """Spectra from an uncompressed array of ``size`` bytes that starts at ``offset``."""
    size = size or path.stat().st_size
    require_bytes(path, offset + size, "an array")
    with path.open("rb") as file:
        file.seek(offset)
        shape, fortran, dtype = _header(file)
        rows = _as_rows(shape, dtype)
        if not fortran and math.prod(rows) * dtype.itemsize <= size:
            return file_rows(path, file.tell(), rows, dtype), shape
        file.seek(offset)
        return np.ascontiguousarray(_load(file, size)).reshape(rows), shape


def _member_spectra(
    path: Path, archive: zipfile.ZipFile, member: zipfile.ZipInfo
) -> tuple[Block, tuple[int, ...]]:
    if member.file_size <= EAGER_BYTES * 4 and member.compress_type != zipfile.ZIP_STORED:
        array = _load_member(archive, member)
        return np.ascontiguousarray(array).reshape(_as_rows(array.shape, array.dtype)), array.shape
    if member.compress_type == zipfile.ZIP_STORED:
        with path.open("rb") as file:
            file.seek(member.header_offset)
            name_and_extra = sum(struct.unpack("<26x2H", file.read(30)))
        return _stored_spectra(path, member.header_offset + 30 + name_and_extra, member.file_size)
    # Deflate has no random access, so a large array is unpacked to disk to keep memory flat.
    check_limit(member.file_size, MAX_INFLATED_BYTES, "bytes once unpacked")
    folder = tempfile.mkdtemp(prefix="ramanscout-")
    try:
        block, shape = _stored_spectra(Path(archive.extract(member, folder)), 0)
    except BaseException:
        shutil.rmtree(folder)
        raise
    weakref.finalize(block, shutil.rmtree, folder, ignore_errors=True)
    return block, shape
