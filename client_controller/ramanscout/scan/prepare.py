"""Checking a plan against its files and the detector. Nothing here exposes the specimen."""

import importlib.metadata
import platform
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ramanscout.classify.model import Model
from ramanscout.errors import InputError, InstrumentError
from ramanscout.formats.images import read_grey, read_image
from ramanscout.formats.model_file import load_model
from ramanscout.formats.sampler_file import load_sampler_model
from ramanscout.instruments.spectrometer import Description
from ramanscout.sampling.registry import make_sampler
from ramanscout.scan.calibration import Calibration, load_calibration
from ramanscout.scan.geometry import Geometry
from ramanscout.scan.interpreter import Interpreter
from ramanscout.scan.outcome import new_sampler
from ramanscout.scan.plan import Plan
from ramanscout.scan.setup import Setup
from ramanscout.spectra.axes import raman_shift
from ramanscout.spectra.dataset import AxisUnit

_PACKAGES = ("ramanscout", "numpy", "numba", "onnxruntime", "h5py", "grpcio", "nidaqmx")


@dataclass(frozen=True)
class Inputs:
    """The files that a plan names. Loading them refuses all that needs no instrument."""

    plan: Plan
    calibration: Calibration
    model: Model | None
    sampler_model: Any
    images: dict[str, NDArray[Any]]

    @classmethod
    def load(cls, plan: Plan) -> Self:
        calibration = load_calibration(plan.calibration.file)
        Geometry.of(plan, calibration)
        if plan.field.guide == "photodiode" and plan.photodiode is None:
            raise InputError('guide = "photodiode" needs a [photodiode] table in the plan.')
        model = load_model(plan.classifier.model) if plan.classifier.model else None
        sampler = load_sampler_model(plan.sampling.weights) if plan.sampling.weights else None
        return cls(plan, calibration, model, sampler, _images(plan))

    def setup(self, detector: Description) -> Setup:
        """Refuses a detector that does not suit the plan, the calibration or the model."""
        check_exposure(self.plan, detector)
        check_temperature(detector)
        axis, unit = detector_axis(self.plan, detector, self.calibration)
        if self.model is not None and self.model.axis_unit != unit:
            raise InputError(
                f"The model's axis is in {self.model.axis_unit}, and the detector's in {unit}. "
                "Train on spectra from this detector; for nm, set [spectrometer] laser_nm."
            )
        setup = Setup(
            scan_id=uuid.uuid4().hex,
            plan=self.plan,
            calibration=self.calibration,
            axis=axis,
            axis_unit=unit,
            detector={k: v for k, v in vars(detector).items() if not k.startswith("axis")},
            class_names=self.model.class_names if self.model else (),
            versions={name: importlib.metadata.version(name) for name in _PACKAGES}
            | {"python": platform.python_version(), "ramanscout-server": detector.server_version},
            mask=self.images.get("mask"),
            guide=self.images.get("guide"),
            truth=self.images.get("truth"),
            sampler_model=self.sampler_model,
        )
        new_sampler(setup)
        rehearse(setup, self.model)
        return setup


def rehearse(setup: Setup, model: Model | None) -> None:
    """Read and sample made-up points, so that no kernel is compiled while the beam is on."""
    Interpreter(setup, model, lambda _: None).rehearse()
    name = "halton" if model is None else setup.plan.sampling.sampler
    sampler = make_sampler(name, shape=(8, 8), n_classes=2, target_error=0.1)
    for _ in range(24):
        row, col = sampler.ask()
        sampler.tell((row, col), int(row > col))
    sampler.estimate()


def detector_axis(
    plan: Plan, detector: Description, calibration: Calibration
) -> tuple[NDArray[np.float64], AxisUnit]:
    """The detector's axis, in Raman shift where that can be had, and calibrated."""
    axis, unit = detector.axis, detector.axis_unit
    if unit == "nm" and plan.spectrometer.laser_nm is not None:
        axis, unit = raman_shift(axis, plan.spectrometer.laser_nm), "cm-1"
    if unit == "cm-1":
        return calibration.correct_axis(axis), unit
    if calibration.shift is not None:
        raise InputError(f"The detector's axis is in {unit}. Set [spectrometer] laser_nm.")
    return axis, unit


def check_exposure(plan: Plan, detector: Description) -> None:
    frame_s = plan.exposure.frame_s
    if not detector.min_exposure_s <= frame_s <= detector.max_exposure_s:
        raise InputError(
            f"frame_s is {frame_s:g} s, but the detector takes {detector.min_exposure_s:g} to "
            f"{detector.max_exposure_s:g} s. Change it, and use frames for longer exposures."
        )
    n_frames = max(plan.least_frames, plan.exposure.max_frames or 0)
    if n_frames > detector.max_frames:
        raise InputError(
            f"The plan takes up to {n_frames} frames at a point, and the server allows "
            f"{detector.max_frames}. Take fewer and longer ones."
        )


def check_temperature(detector: Description) -> None:
    if detector.temperature_locked is False:
        raise InstrumentError(
            "The detector has not reached its set temperature, so its dark signal would drift. "
            "Wait until it has, or set a temperature that it can hold."
        )


def _images(plan: Plan) -> dict[str, NDArray[Any]]:
    images = {}
    for key in ("mask", "guide", "truth"):
        if isinstance(path := getattr(plan.field, key), Path):
            images[key] = _image(path, key, plan.field.shape)
    if "mask" in images and not images["mask"].any():
        raise InputError(f"The mask {plan.field.mask} is 0 everywhere. Mark what to scan.")
    return images


def _image(path: Path, key: str, shape: tuple[int, int]) -> NDArray[Any]:
    image = read_image(path, key="labels") if key == "truth" else read_grey(path, key)
    if image.shape[:2] != shape:
        raise InputError(
            f"The {key} {path} has {image.shape[0]} x {image.shape[1]} pixels, and the field "
            f"{shape[0]} x {shape[1]}. Give one on the field's grid."
        )
    if not np.isfinite(image).all() or image.ndim > 2:
        raise InputError(f"The {key} {path} must hold one finite number for each pixel.")
    return image.astype({"mask": bool, "guide": np.float32, "truth": np.int16}[key])
