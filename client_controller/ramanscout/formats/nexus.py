"""NeXus NXraman. What the definition has no place for goes in a collection of our own."""

import json
import math
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ramanscout import __version__
from ramanscout.errors import InputError
from ramanscout.formats.blocks import file_rows
from ramanscout.formats.grids import is_raster
from ramanscout.formats.limits import MAX_IN_MEMORY_BYTES, check_limit
from ramanscout.formats.named_arrays import from_arrays, to_arrays
from ramanscout.formats.outputs import StrPath, atomic_write
from ramanscout.formats.vendors.common import credible_laser, spectral_axis, um_per
from ramanscout.spectra.dataset import Block, Spectra

_DEFINITION_URL = "https://manual.nexusformat.org/classes/applications/NXraman.html"
_AXES = {"cm-1": ("raman_shift", "1/cm"), "nm": ("wavelength", "nm"), "pixel": ("pixel", "")}
_OWN = "ramanscout"


def write_nexus(path: StrPath, data: Spectra) -> None:
    """A map in raster order becomes a cube; anything else stays a list, in its own order."""
    with atomic_write(path) as temporary, h5py.File(temporary, "w") as file:
        file.attrs.update(NX_class="NXroot", default="entry", creator=f"RamanScout {__version__}")
        entry = _group(file, "entry", "NXentry")
        entry.attrs["default"] = "data"
        entry["definition"] = "NXraman"
        entry["definition"].attrs.update(version="v2025.11", URL=_DEFINITION_URL)
        entry["title"] = name = Path(data.source).stem or "spectra"
        entry["experiment_type"] = "Raman spectroscopy"
        kind = "Raman imaging" if data.shape else "non-resonant Raman spectroscopy"
        entry["raman_experiment_type"] = kind
        _group(entry, "sample", "NXsample")["name"] = name
        _write_instrument(_group(entry, "instrument", "NXinstrument"), data)
        _write_data(_group(entry, "data", "NXdata"), data)
        own = _group(entry, _OWN, "NXcollection")
        for key, array in to_arrays(data).items():
            is_text = array.dtype.kind == "U"
            own[key] = json.dumps(array.tolist()) if is_text else array


def _group(parent: h5py.Group, name: str, nx_class: str) -> h5py.Group:
    group = parent.create_group(name)
    group.attrs["NX_class"] = nx_class
    return group


def _field(group: h5py.Group, name: str, value: Any, units: str) -> None:
    group[name] = value
    if units:
        group[name].attrs["units"] = units


def _write_instrument(instrument: h5py.Group, data: Spectra) -> None:
    """The definition requires these, so what the file does not say is marked as unknown."""
    instrument["scattering_configuration"] = "unknown"
    beam = _group(instrument, "beam_incident", "NXbeam")
    _field(beam, "wavelength", data.laser_nm or np.nan, "nm")
    beam["parameter_reliability"] = "nominal"
    detector = _group(instrument, "detector_spectrometer", "NXdetector")
    detector["detector_channel_type"] = "multichannel"
    if data.exposure_s is not None:
        _field(detector, "count_time", np.atleast_1d(data.exposure_s).astype(float), "s")


def _write_data(group: h5py.Group, data: Spectra) -> None:
    axis_name, units = _AXES[data.axis_unit]
    _field(group, axis_name, data.axis, units)
    cube = data.shape if is_raster(data) else None
    leading = dict(zip("yx", cube, strict=True)) if cube else {"spectrum": len(data)}
    steps = data.pixel_size_um if cube else None
    for dimension, (name, size) in enumerate(leading.items()):
        _field(
            group,
            name,
            np.arange(size) * (steps[dimension] if steps else 1.0),
            "um" if steps else "",
        )
    names = [*leading, axis_name]
    group.attrs.update(signal="intensity", axes=names)
    group.attrs.update({f"{name}_indices": np.uint32(index) for index, name in enumerate(names)})
    shape = (*leading.values(), len(data.axis))
    signal = group.create_dataset("intensity", shape, data.block[:1].dtype)
    signal.attrs["units"] = "counts"
    line = cube[1] if cube else 1
    for rows, counts in data.chunks(line * max(2048 // line, 1)):
        signal[rows.start // line : rows.stop // line] = counts.reshape(-1, *shape[1:])


def read_nexus(path: Path) -> Spectra:
    with h5py.File(path, "r") as file:
        entry = _child(file, "NXentry")
        group = entry and _child(entry, "NXdata")
        if entry is None or group is None or "signal" not in group.attrs:
            what = file.attrs.get("format", "HDF5")
            raise InputError(f"it is a {what} file, but no scan or NeXus file of spectra.")
        signal = group[_text(group.attrs["signal"])]
        block = _block(path, signal)
        if _OWN in entry:
            arrays = {key: _array(dataset) for key, dataset in entry[_OWN].items()}
            return from_arrays(block, block.shape, arrays, path)
        return _foreign(entry, group, block, signal.shape)


def _text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def _array(dataset: h5py.Dataset) -> NDArray[Any]:
    check_limit(dataset.nbytes, MAX_IN_MEMORY_BYTES, "bytes in one array")
    return np.array(json.loads(dataset[()]) if dataset.dtype == object else dataset[()])


def _child(parent: h5py.Group, nx_class: str) -> h5py.Group | None:
    names = [_text(parent.attrs.get("default", "")), *parent]
    children = (parent.get(name) for name in names if name)
    return next((c for c in children if c and _text(c.attrs.get("NX_class")) == nx_class), None)


def _block(path: Path, signal: h5py.Dataset) -> Block:
    rows = (math.prod(signal.shape[:-1]), signal.shape[-1])
    if (offset := signal.id.get_offset()) is not None and Path(signal.file.filename) == path:
        return file_rows(path, offset, rows, signal.dtype)
    return _array(signal).reshape(rows)


def _foreign(entry: h5py.Group, group: h5py.Group, block: Block, shape: tuple[int, ...]) -> Spectra:
    """NXraman from other software: bands last, after any dimensions of place."""
    *places, bands = (group.get(_text(name)) for name in np.atleast_1d(group.attrs["axes"]))
    if bands is None:
        raise InputError("its data name no spectral axis. Export it again with one.")
    label = _text(bands.attrs.get("units", "")) or bands.name.rpartition("/")[2]
    arrays = dict(zip(("axis", "axis_unit"), spectral_axis(_array(bands), label), strict=True))
    data = from_arrays(block, shape, arrays, "")
    if (laser := entry.get("instrument/beam_incident/wavelength")) is not None:
        data.laser_nm = credible_laser(float(np.ravel(laser)[0]))
    if len(places) == 2 and all(p is not None and len(p) > 1 for p in places):
        down, across = (
            float(abs(p[1] - p[0])) * um_per(_text(p.attrs.get("units", ""))) for p in places
        )
        data.pixel_size_um = (down, across)
    return data
