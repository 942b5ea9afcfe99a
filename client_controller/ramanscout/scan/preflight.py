"""Trying a plan before a long scan."""

import shutil
import uuid
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ramanscout import __version__
from ramanscout.errors import InputError, RamanScoutError
from ramanscout.instruments.rig import Rig
from ramanscout.labels import UNKNOWN
from ramanscout.scan.calibration import load_calibration
from ramanscout.scan.exposure import FramePolicy
from ramanscout.scan.geometry import Geometry
from ramanscout.scan.interpreter import Frames, Interpreter
from ramanscout.scan.plan import Plan
from ramanscout.scan.prepare import Inputs, check_temperature
from ramanscout.spectra.axes import describe_axis

N_TRIAL_POINTS = 8
USUAL_SHARE = 0.15
"""Of the pixels: a guess for a scan that stops by itself."""
_BYTES_PER_COUNT = 2 * 8
"""At worst. While a scan closes, its counts are both in the journal and in the file."""


@dataclass(frozen=True)
class Finding:
    check: str
    ok: bool
    text: str


class Preflight:
    """Each check gives a line of text or raises. The first to fail ends the run."""

    def __init__(self, plan: Plan, folder: Path, *, expose: bool = True) -> None:
        self._plan, self._folder, self._expose = plan, folder, expose
        self._stack = ExitStack()
        self._trials: list[Frames] = []
        self._overheads_s: list[float] = []
        self.duration_s: float | None = None
        self.raster_s: float | None = None

    def run(self) -> list[Finding]:
        checks: dict[str, Callable[[], str]] = {
            "voltages": self._voltages,
            "files": self._files,
            "link": self._link,
            "versions": self._versions,
            "temperature": self._temperature,
            "axis": self._axis,
            **({"saturation": self._saturation, "spectra": self._spectra} if self._expose else {}),
            "disk": self._disk,
            "duration": self._duration,
        }
        findings = []
        with self._stack:
            for name, check in checks.items():
                try:
                    findings.append(Finding(name, True, check()))
                except RamanScoutError as error:
                    return [*findings, Finding(name, False, str(error))]
        return findings

    def _voltages(self) -> str:
        plan = self._plan
        self._geometry = Geometry.of(plan, load_calibration(plan.calibration.file))
        volts = self._geometry.corner_volts(plan.field.shape)
        (x_low, y_low), (x_high, y_high) = volts.min(axis=0), volts.max(axis=0)
        return f"x from {x_low:.3f} to {x_high:.3f} V, y from {y_low:.3f} to {y_high:.3f} V"

    def _files(self) -> str:
        self._inputs = inputs = Inputs.load(self._plan)
        model = f"model of {', '.join(inputs.model.class_names)}" if inputs.model else "no model"
        calibrated = ", ".join(inputs.calibration.summary()) or "none"
        return "; ".join([model, *inputs.images, f"calibrations: {calibrated}"])

    def _link(self) -> str:
        self._rig = self._stack.enter_context(Rig(self._plan))
        self._detector = self._rig.describe()
        return f"{self._detector.detector} at {self._plan.spectrometer.address}, and the DAQ"

    def _versions(self) -> str:
        return f"controller {__version__} and server {self._detector.server_version} agree"

    def _temperature(self) -> str:
        check_temperature(self._detector)
        celsius = self._detector.temperature_c
        return "not reported by this detector" if celsius is None else f"{celsius:g} C"

    def _axis(self) -> str:
        self._setup = setup = self._inputs.setup(self._detector)
        fits = ", which fits the model" if self._inputs.model else ""
        return f"{describe_axis(setup.axis)} {setup.axis_unit}{fits}"

    def _saturation(self) -> str:
        mask, rng = self._setup.mask, np.random.default_rng()
        places = np.argwhere(np.ones(self._plan.field.shape) if mask is None else mask)
        frame_s = self._plan.exposure.frame_s
        for pixel in rng.choice(places, N_TRIAL_POINTS):
            self._rig.move(self._geometry.volts(pixel))
            exposure = self._rig.acquire(uuid.uuid4().hex, frame_s)
            self._trials.append(exposure.counts)
            self._overheads_s.append(exposure.elapsed_s - frame_s)
        # A cosmic ray may clip one point, but not two.
        peak = np.sort(np.nanmax(self._trials, axis=(1, 2)))[-2]
        if self._detector.saturation and peak >= self._detector.saturation:
            raise InputError("The spectra saturate. Shorten frame_s and take more frames.")
        return f"{N_TRIAL_POINTS} trial points reach {peak:.0f} counts, and do not clip"

    def _spectra(self) -> str:
        if self._inputs.model is None:
            return "not classified, since there is no model"
        notices: list[str] = []
        interpreter = Interpreter(self._setup, self._inputs.model, notices.append)
        for frames in self._trials:
            interpreter.watch(frames)
        labels = [interpreter.read(0, frames).label for frames in self._trials]
        n_known = sum(label > UNKNOWN for label in labels)
        if not n_known:
            raise InputError("The model knows none of the trial points. Check the focus and model.")
        return " ".join([f"the model knows {n_known} of {len(labels)} trial points.", *notices])

    def _disk(self) -> str:
        folder = next(p for p in (self._folder, *self._folder.absolute().parents) if p.exists())
        n_frames = (self._setup.n_ordered or self._setup.n_pixels) * self._policy().most
        needed = n_frames * len(self._setup.axis) * _BYTES_PER_COUNT
        free = shutil.disk_usage(folder).free
        text = f"{free / 1e9:.1f} GB free, and at most {needed / 1e9:.2f} GB needed"
        if needed > free:
            raise InputError(f"Only {text}. Free some, or measure less with until.")
        return text

    def _duration(self) -> str:
        n_ordered, overhead_s = self._setup.n_ordered, self._overhead_s()
        n_points = n_ordered or USUAL_SHARE * self._setup.n_pixels
        point_s = self._policy().first * self._plan.exposure.frame_s + overhead_s
        self.duration_s = min(n_points * point_s, self._plan.budget.time_s or np.inf)
        self.raster_s = self._setup.raster_time_s(overhead_s)
        basis = f"for {n_ordered:,} points" if n_ordered else f"if {USUAL_SHARE:.0%} is needed"
        return (
            f"{point_s:.3g} s a point: {self.duration_s / 60:.0f} min {basis}, "
            f"against {self.raster_s / 60:.0f} min for a raster"
        )

    def _policy(self) -> FramePolicy:
        return FramePolicy.of(self._plan, self._overhead_s())

    def _overhead_s(self) -> float:
        return float(np.median(self._overheads_s or [self._setup.overhead_s]))
