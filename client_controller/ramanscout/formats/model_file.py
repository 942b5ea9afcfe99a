"""Classifiers as HDF5: arrays as datasets, all else as JSON attributes, and no code."""

import json
from dataclasses import asdict, fields, is_dataclass
from typing import Any

import h5py
import numpy as np

from ramanscout.classify.discriminant import Boundaries, Discriminant
from ramanscout.classify.mixture import Mixture
from ramanscout.classify.model import Model
from ramanscout.errors import InputError
from ramanscout.formats.outputs import StrPath
from ramanscout.formats.stamps import check_format, create_hdf5, open_hdf5, stamp
from ramanscout.spectra.preprocessing import Preprocessing

FORMAT, VERSION = "ramanscout-model", 1

_PARTS = {"discriminant": Discriminant, "boundaries": Boundaries, "mixture": Mixture}
_ARRAYS = {
    "axis": ("f8", "all_bands"),
    "bands": ("i8", "bands"),
    "protected": ("?", "bands"),
    "class_counts": ("f4", "classes", "bands"),
    "class_spectra": ("f4", "classes", "bands"),
    "example_scores": ("f8", "examples", "dimensions"),
    "example_labels": ("i8", "examples"),
    "loadings": ("f4", "dimensions", "bands"),
    "intensity_loadings": ("f8", "dimensions"),
    "offsets": ("f8", "dimensions"),
    "noise_gains": ("f8", "classes", "classes"),
    "slopes": ("f8", "pairs", "dimensions"),
    "intercepts": ("f8", "pairs"),
    "support": ("f8", "support", "dimensions"),
    "support_classes": ("i8", "support"),
    "support_weights": ("f8", "support", "classes"),
    "bin_edges": ("i8", "edges"),
    "bin_weights": ("f8", "bins"),
    "basis": ("f8", "directions", "bins"),
    "means": ("f8", "classes", "coordinates"),
    "variances": ("f8", "classes", "directions"),
    "brightness_variances": ("f8", "classes"),
    "limits": ("f8", "limits"),
}
"""Each array's type and the names of its sizes. The kernels check no bounds, so loading must."""


def save_model(model: Any, target: StrPath | h5py.Group) -> None:
    """Store a Model, or a fitted LdaSvm or PcaLda, in a file or in an open group."""
    model = getattr(model, "model_", model)
    if not isinstance(model, Model):
        raise InputError("Only a fitted classifier can be saved. Call fit first.")
    if isinstance(target, h5py.Group):
        stamp(target, FORMAT, VERSION)
        _write(model, target)
    else:
        with create_hdf5(target, FORMAT, VERSION) as file:
            _write(model, file)


def load_model(source: StrPath | h5py.Group) -> Model:
    if not isinstance(source, h5py.Group):
        with open_hdf5(source, FORMAT, VERSION) as file:
            return load_model(file)
    check_format(source.attrs, FORMAT, VERSION, source.file.filename)
    sizes: dict[str, int] = {}
    try:
        model = _read(Model, source, sizes)
        _check(model, sizes)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"The model in {source.file.filename} is damaged ({error}). Train it again."
        ) from error
    return model


def _write(part: Any, group: h5py.Group) -> None:
    for field in fields(part):
        value = getattr(part, field.name)
        if field.name in _PARTS:
            _write(value, group.create_group(field.name))
        elif field.name in _ARRAYS:
            group.create_dataset(field.name, data=value)
        else:
            plain = asdict(value) if is_dataclass(value) and not isinstance(value, type) else value
            group.attrs[field.name] = json.dumps(plain, default=lambda array: array.tolist())


def _read(kind: type, group: h5py.Group, sizes: dict[str, int]) -> Any:
    values = {}
    for name in (field.name for field in fields(kind)):
        if name in _PARTS:
            values[name] = _read(_PARTS[name], group[name], sizes)
        elif name in _ARRAYS:
            dtype, *dimensions = _ARRAYS[name]
            for dimension, size in zip(dimensions, group[name].shape, strict=True):
                if sizes.setdefault(dimension, size) != size:
                    raise ValueError(f"{name} has the wrong number of {dimension}")
            values[name] = np.ascontiguousarray(group[name], dtype)
        else:
            values[name] = json.loads(group.attrs[name])
    if kind is Model:
        values["classes"] = np.array(values["classes"])
        values["class_names"] = tuple(values["class_names"])
        values["preprocessing"] = Preprocessing(**values["preprocessing"])
    return kind(**values)


def _check(model: Model, sizes: dict[str, int]) -> None:
    n_classes = sizes["classes"]
    expected = {
        "pairs": n_classes * (n_classes - 1) // 2,
        "edges": sizes["bins"] + 1,
        "directions": sizes["coordinates"] + 1,
        "limits": 2,
    }
    indices = (
        (model.bands, sizes["all_bands"]),
        (model.mixture.bin_edges, sizes["bands"] + 1),
        (model.discriminant.boundaries.support_classes, n_classes),
    )
    if (
        any(sizes[name] != size for name, size in expected.items())
        or any(((index < 0) | (index >= stop)).any() for index, stop in indices)
        or not len(model.classes) == len(model.class_names) == n_classes > 1
    ):
        raise ValueError("its parts do not fit together")
