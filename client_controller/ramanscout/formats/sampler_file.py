"""Trained samplers, as HDF5: a group named for the sampler holds the model's fields."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import h5py
import numpy as np

from ramanscout.errors import InputError
from ramanscout.formats.outputs import StrPath
from ramanscout.formats.stamps import create_hdf5, open_hdf5
from ramanscout.sampling.slads import N_TERMS, SladsModel

if TYPE_CHECKING:
    from ramanscout.sampling.scout.network import ScoutModel

    SamplerModel = SladsModel | ScoutModel

FORMAT, VERSION = "ramanscout-sampler", 1


def save_sampler_model(model: "SamplerModel", path: StrPath) -> None:
    with create_hdf5(path, FORMAT, VERSION) as file:
        write_sampler(model, file)


def load_sampler_model(path: StrPath) -> "SamplerModel":
    """The ``model`` for ``make_sampler``, from a file that ``train-sampler`` wrote."""
    with open_hdf5(path, FORMAT, VERSION) as file:
        return read_sampler(file)


def write_sampler(model: "SamplerModel", group: h5py.Group) -> None:
    if isinstance(model, SladsModel):
        group.create_group("slads").attrs.update(asdict(model))
    else:
        group["scout/onnx"] = np.frombuffer(model.onnx, np.uint8)


def read_sampler(group: h5py.Group) -> "SamplerModel":
    if "scout" in group:
        from ramanscout.sampling.scout.network import ScoutModel

        return ScoutModel(group["scout/onnx"][()].tobytes())
    fields = group["slads"].attrs
    coefficients, errors, thresholds = (
        tuple(fields[name].tolist()) for name in ("coefficients", "errors", "thresholds")
    )
    if len(coefficients) != N_TERMS or not np.isfinite(coefficients).all():
        raise InputError(f"The sampler in {group.file.filename} is damaged. Train it again.")
    return SladsModel(
        coefficients, float(fields["c"]), bool(fields["continuous"]), errors, thresholds
    )
