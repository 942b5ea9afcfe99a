"""Making each kind of calibration, on the instrument or from a file that it wrote."""

import uuid
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ramanscout.errors import InputError
from ramanscout.formats.reading import read, to_raman_shift
from ramanscout.instruments.rig import Rig
from ramanscout.scan.bright_field import bright_field
from ramanscout.scan.calibration import Calibration, Dark, Floats, Grid, Response, Shift
from ramanscout.scan.geometry import Geometry
from ramanscout.scan.plan import Plan
from ramanscout.scan.prepare import check_exposure, check_temperature, detector_axis
from ramanscout.spectra.calibration_grid import fit_grid
from ramanscout.spectra.calibration_response import fit_response, lamp_spectrum
from ramanscout.spectra.calibration_shift import fit_shift
from ramanscout.spectra.lone_rays import combine_frames

_MOST_FILE_SPECTRA = 1000


@dataclass(frozen=True)
class Measurement:
    """One mean spectrum on the uncorrected axis, in cm-1."""

    axis: Floats
    counts: Floats
    laser_nm: float | None
    frame_s: float | None

    @property
    def axis_ends(self) -> tuple[float, float]:
        return float(self.axis.min()), float(self.axis.max())


def from_file(path: Path, laser_nm: float | None) -> Measurement:
    """Several spectra in the file count as repeated frames."""
    data = read(path, laser_nm=laser_nm)
    try:
        data = to_raman_shift(data)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    frame_s = None if data.exposure_s is None else float(np.median(data.exposure_s))
    counts = np.median(data.block[:_MOST_FILE_SPECTRA], axis=0)
    return Measurement(data.axis, counts, data.laser_nm, frame_s)


def from_instrument(
    plan: Plan, calibration: Calibration, n_frames: int, *, dark: bool = False
) -> Measurement:
    """Measure at the middle of the plan's field, at its exposure."""
    volts = Geometry.of(plan, calibration).volts((np.array(plan.field.shape) - 1) / 2)
    with Rig(plan) as rig:
        detector = rig.describe()
        check_exposure(plan, detector)
        check_temperature(detector)
        axis, unit = detector_axis(plan, detector, Calibration())
        if unit != "cm-1" and not dark:
            raise InputError(f"The detector's axis is in {unit}. Set [spectrometer] laser_nm.")
        if not dark:
            rig.move(volts)
        frames = rig.acquire(uuid.uuid4().hex, plan.exposure.frame_s, n_frames, dark=dark).counts
    if detector.saturation and np.median(frames, axis=0).max() >= detector.saturation:
        raise InputError("The detector saturates. Shorten frame_s, or dim the source.")
    counts, _ = combine_frames(np.array(frames, np.float32))
    return Measurement(
        axis, counts.astype(float), plan.spectrometer.laser_nm, plan.exposure.frame_s
    )


def shift(measured: Measurement, material: str) -> Shift:
    return Shift(
        fit=fit_shift(measured.axis, measured.counts, material), axis_ends_cm=measured.axis_ends
    )


def dark(measured: Measurement) -> Dark:
    if measured.frame_s is None or not np.isfinite(measured.counts).all():
        raise InputError("The file gives no exposure time, or has gaps. Measure through a plan.")
    return Dark(frame_s=measured.frame_s, counts=measured.counts.tolist())


def response(
    measured: Measurement, calibration: Calibration, kelvin: float | None, curve: Path | None
) -> Response:
    """From a lamp of known colour temperature, or a standard with a certified curve."""
    axis = calibration.model_copy(update={"response": None}).correct_axis(measured.axis)
    if curve is not None:
        known, source = _certified(curve, axis), curve.name
    elif kelvin is not None and measured.laser_nm is not None:
        known, source = lamp_spectrum(axis, measured.laser_nm, kelvin), f"a lamp at {kelvin:g} K"
    else:
        raise InputError("A lamp's spectrum needs the laser line: laser_nm, or --laser-nm.")
    frame_s = measured.frame_s or (calibration.dark.frame_s if calibration.dark else 0.0)
    only_dark = Calibration(dark=calibration.dark)
    signal = measured.counts - only_dark.count_correction(frame_s, len(axis))[0]
    values = fit_response(axis, signal, known).tolist()
    return Response(source=source, axis_ends_cm=measured.axis_ends, values=values)


def grid(plan: Plan, calibration: Calibration, pitch_um: float) -> Grid:
    """Image a grid target over the plan's field, by the scale that is known so far."""
    if not 0 < pitch_um < np.inf:
        raise InputError("--pitch-um must be the positive distance between the grid's lines.")
    geometry = Geometry.of(plan, calibration)
    with Rig(plan) as rig:
        image = bright_field(rig, geometry, np.ones(plan.field.shape, bool))
    volts_per_pixel = geometry.volts_per_um * geometry.step_um
    um_per_volt = fit_grid(image.astype(float), pitch_um) @ np.linalg.inv(volts_per_pixel)
    return Grid(pitch_um=pitch_um, um_per_volt=um_per_volt.tolist())


def _certified(path: Path, axis: Floats) -> Floats:
    """The curve on ``axis``, and 0 where it is not certified."""
    curve = from_file(path, None)
    order = np.argsort(curve.axis)
    return np.interp(axis, curve.axis[order], curve.counts[order], left=0, right=0)
