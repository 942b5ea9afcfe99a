"""Trained samplers, as HDF5: a group named for the sampler holds the model's fields."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import numpy as np

from ramanscout.errors import InputError
from ramanscout.formats.outputs import StrPath, create_hdf5, open_hdf5
from ramanscout.sampling.slads import N_TERMS, SladsModel

if TYPE_CHECKING:
    from ramanscout.sampling.scout.network import ScoutModel

FORMAT, VERSION = "ramanscout-sampler", 1


def save_sampler_model(model: "SladsModel | ScoutModel", path: StrPath) -> None:
    with create_hdf5(path, FORMAT, VERSION) as file:
        if isinstance(model, SladsModel):
            file.create_group("slads").attrs.update(asdict(model))
        else:
            file["scout/onnx"] = np.frombuffer(model.onnx, np.uint8)


def load_sampler_model(path: StrPath) -> "SladsModel | ScoutModel":
    """The ``model`` for ``make_sampler``, from a file that ``train-sampler`` wrote."""
    with open_hdf5(path, FORMAT, VERSION) as file:
        if "scout" in file:
            from ramanscout.sampling.scout.network import ScoutModel

            return ScoutModel(file["scout/onnx"][()].tobytes())
        fields = file["slads"].attrs
        coefficients, errors, thresholds = (
            tuple(fields[name].tolist()) for name in ("coefficients", "errors", "thresholds")
        )
        if len(coefficients) != N_TERMS or not np.isfinite(coefficients).all():
            raise InputError(f"{path} is damaged: its coefficients are wrong. Train it again.")
        return SladsModel(
            coefficients, float(fields["c"]), bool(fields["continuous"]), errors, thresholds
        )
