"""NumPy's NPZ and NPY: maps, labelled spectra and bare arrays."""

import json
import math
import shutil
import struct
import tempfile
import weakref
import zipfile
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.blocks import EAGER_BYTES, file_rows
from ramanscout.formats.faults import require_bytes
from ramanscout.formats.grids import on_pixels, raster_pixels
from ramanscout.formats.limits import (
    MAX_CLASSES,
    MAX_IN_MEMORY_BYTES,
    MAX_INFLATED_BYTES,
    check_limit,
)
from ramanscout.formats.outputs import check_format
from ramanscout.spectra.dataset import Block, Overview, Spectra

NPZ_FORMAT, NPZ_VERSION = "ramanscout-spectra", 1
_SPECTRA_KEYS = ("spectra", "intensity")


def read_npy(path: Path) -> Spectra:
    """A bare array has no axis, so its bands are numbered."""
    block, shape = _stored_spectra(path, 0)
    return _spectra(block, shape, {})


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
    if "format" in arrays:
        stamps = {name: arrays.pop(name).item() for name in ("format", "format_version")}
        check_format(stamps, NPZ_FORMAT, NPZ_VERSION, path)
    return _spectra(block, shape, arrays)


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


def _spectra(block: Block, shape: tuple[int, ...], arrays: dict[str, NDArray[Any]]) -> Spectra:
    unit: Any = str(arrays.pop("axis_unit", "cm-1" if "axis" in arrays else "pixel"))
    data = Spectra(block, arrays.pop("axis", np.arange(1, shape[-1] + 1)).astype(float), unit)
    if len(shape) == 3:
        data = replace(data, shape=shape[:2], pixels=raster_pixels((shape[0], shape[1])))
    elif "pixels" in arrays:
        data = on_pixels(data, arrays.pop("pixels"))
        rows, cols = arrays.pop("shape", data.shape)  # type: ignore[misc]
        data.shape = (int(rows), int(cols))
    if "labels" in arrays:
        names = tuple(map(str, arrays.pop("class_names", ())))
        data.labels, data.class_names = _classes(arrays.pop("labels").reshape(-1), names)
    if "groups" in arrays:
        groups = arrays.pop("groups").reshape(-1)
        if groups.dtype.kind not in "iu":
            arrays["group_names"], groups = np.unique(groups, return_inverse=True)
        data.groups = groups.astype(np.int64)
    _add_settings(data, arrays)
    data.metadata = json.loads(str(arrays.pop("metadata", "{}")))
    data.metadata |= {name: array.tolist() for name, array in arrays.items() if array.ndim < 2}
    return data


def _classes(
    labels: NDArray[Any], names: tuple[str, ...]
) -> tuple[NDArray[np.int64], tuple[str, ...]]:
    if labels.dtype.kind in "US":
        found, labels = np.unique(labels.astype(str), return_inverse=True)
        return labels, tuple(found.tolist())
    if (labels != np.round(labels)).any():
        raise InputError("its labels are not whole numbers. Give class indices, -1 for none.")
    labels = np.maximum(labels.astype(np.int64), -1)
    n_classes = int(labels.max()) + 1
    check_limit(n_classes, max(MAX_CLASSES, len(labels)), "classes")
    if names and n_classes > len(names):
        raise InputError(f"it has label {n_classes - 1} but {len(names)} class names. Name each.")
    return labels, names or tuple(f"class {label}" for label in range(n_classes))


def _add_settings(data: Spectra, arrays: dict[str, NDArray[Any]]) -> None:
    for name in ("laser_nm", "saturation"):
        if name in arrays:
            setattr(data, name, float(arrays.pop(name).item()))
    if "exposure_s" in arrays:
        exposure_s = arrays.pop("exposure_s").astype(float).reshape(-1)
        data.exposure_s = exposure_s if len(exposure_s) > 1 else float(exposure_s[0])
    if "pixel_size_um" in arrays:
        down, across = np.broadcast_to(arrays.pop("pixel_size_um"), 2)
        data.pixel_size_um = (float(down), float(across))
    if "positions_um" in arrays:
        data.positions_um = arrays.pop("positions_um").astype(float).reshape(len(data), -1)
    if "overview" in arrays:
        extent = arrays.pop("overview_extent_um", np.empty(0)).tolist()
        data.overview = Overview(arrays.pop("overview"), tuple(extent) or None)
