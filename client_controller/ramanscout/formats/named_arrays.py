"""All of a set of spectra but its counts, as the named arrays that NPZ and NeXus files hold."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.grids import on_pixels, raster_pixels
from ramanscout.formats.limits import MAX_CLASSES, check_limit
from ramanscout.formats.stamps import check_format
from ramanscout.spectra.dataset import Block, Overview, Spectra

FORMAT, VERSION = "ramanscout-spectra", 1
_FIELDS = (
    "axis", "axis_unit", "shape", "pixels", "positions_um", "pixel_size_um", "exposure_s",
    "laser_nm", "saturation", "labels", "groups",
)  # fmt: skip


def to_arrays(data: Spectra) -> dict[str, NDArray[Any]]:
    notes = {
        name: value for name, value in data.metadata.items() if name not in ("format", "items")
    }
    found = {name: getattr(data, name) for name in _FIELDS} | {
        "format": FORMAT,
        "format_version": VERSION,
        "class_names": data.class_names if data.labels is not None else None,
        "overview": data.overview.image if data.overview else None,
        "overview_extent_um": data.overview.extent_um if data.overview else None,
        "metadata": json.dumps(notes, default=str),
    }
    return {name: np.asarray(value) for name, value in found.items() if value is not None}


def from_arrays(
    block: Block, shape: tuple[int, ...], arrays: dict[str, Any], source: object
) -> Spectra:
    """``shape`` is that of the spectra as stored. Arrays of other names become metadata."""
    if "format" in arrays:
        stamps = {name: arrays.pop(name).item() for name in ("format", "format_version")}
        check_format(stamps, FORMAT, VERSION, source)
    unit: Any = str(arrays.pop("axis_unit", "cm-1" if "axis" in arrays else "pixel"))
    data = Spectra(block, arrays.pop("axis", np.arange(1, shape[-1] + 1)).astype(float), unit)
    if len(shape) == 3:
        data = replace(data, shape=(shape[0], shape[1]), pixels=raster_pixels((shape[0], shape[1])))
    if "pixels" in arrays:
        data = on_pixels(data, arrays.pop("pixels"))
        rows, cols = arrays.pop("shape", data.shape)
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
