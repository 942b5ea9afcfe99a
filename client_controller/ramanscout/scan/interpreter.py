"""From a point's frames to its reading, allowing for calibration and spectral drift."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.classify.drift import measure_drift
from ramanscout.classify.model import Model, Reader
from ramanscout.errors import InstrumentError
from ramanscout.labels import NO_DATA
from ramanscout.scan.setup import Setup
from ramanscout.spectra.axes import band_step
from ramanscout.spectra.quality import Flag
from ramanscout_shared.v1.scan_pb2 import PointReading

Frames = NDArray[Any]

_LEAST_SPECTRA = 8
"""A drift is believed only from this many, since one odd particle could feign it."""
_WINDOW = 32
_CHECK_EVERY = 64
_STEP_BANDS = 0.25
"""A correction in force is changed only by more than this."""


class Interpreter:
    """Making one refuses a model or a calibration that does not fit the detector."""

    def __init__(self, setup: Setup, model: Model | None, notify: Callable[[str], None]) -> None:
        self._setup, self._model, self._notify = setup, model, notify
        self._frame_s = setup.plan.exposure.frame_s
        self._saturation = setup.detector["saturation"] or np.inf
        self._reader: Reader | None = None
        self._correction = None
        if model is not None and setup.plan.classifier.corrected:
            self._correction = setup.calibration.count_correction(self._frame_s, len(setup.axis))
        self._recent: deque[Frames] = deque(maxlen=_WINDOW)
        self._n_seen, self._next_check = 0, 1
        self.ready = model is None
        """False while the first spectra suggest a drift that is yet to be confirmed."""
        self.allow_for(0.0)

    def allow_for(self, shift: float) -> None:
        self._shift = shift
        if self._model is not None:
            axis = self._setup.axis
            self._reader = self._model.reader(axis, shift=shift, resample=self._resamples)

    def rehearse(self) -> None:
        """Read made-up frames, so that kernels are compiled before the beam is on."""
        frames = np.random.default_rng(0).normal(1000, 30, (2, len(self._setup.axis)))
        for n_frames in (1, 2):
            self.read(0, frames[:n_frames])
        if self._model is not None:
            measure_drift(self._model, frames, self._setup.axis, self._resamples)

    def watch(self, frames: Frames) -> None:
        """See each point's frames before they are read. Corrects a drift, or refuses it."""
        if self._model is None:
            return
        self._n_seen += 1
        if frames.max() < self._saturation:
            self._recent.append(self._corrected(frames).mean(axis=0))
        if self._n_seen >= self._next_check:
            self._check_drift(self._model)

    def read(self, index: int, frames: Frames) -> PointReading:
        unclipped = ~(frames >= self._saturation).any(axis=1)
        if self._reader is None or not unclipped.any():
            flags = 0 if unclipped.all() else int(Flag.SATURATED)
            return PointReading(index=index, label=NO_DATA, flags=flags, shift=self._shift)
        found = self._reader(self._corrected(frames[unclipped]), self._frame_s)
        return PointReading(
            index=index,
            label=found.label,
            confidence=found.confidence,
            shares=None if found.shares is None else found.shares.tolist(),
            share_noise=found.share_noise,
            intensity=found.integrated_intensity,
            flags=int(found.flags),
            shift=self._shift,
        )

    @property
    def _resamples(self) -> bool:
        """A new shift calibration moves every band a little, so it implies resampling."""
        return self._setup.plan.classifier.resample or self._setup.calibration.shift is not None

    def _corrected(self, frames: Frames) -> Frames:
        return (frames - self._correction[0]) / self._correction[1] if self._correction else frames

    def _check_drift(self, model: Model) -> None:
        few = self._n_seen < _LEAST_SPECTRA
        self._next_check = max(min(2 * self._n_seen, self._n_seen + _CHECK_EVERY), _LEAST_SPECTRA)
        self.ready |= not few
        if not self._recent:
            return
        drift = measure_drift(model, np.array(self._recent), self._setup.axis, self._resamples)
        if not drift.measurable:
            return
        shift = drift.shift if drift.significant else 0.0
        steady = abs(shift - self._shift) <= _STEP_BANDS * band_step(model.axis)
        if few or len(self._recent) < _LEAST_SPECTRA:
            self.ready |= steady
            return
        if abs(shift) > self._setup.plan.drift.max_shift_cm:
            raise InstrumentError(
                f"The bands lie {shift:+.1f} {model.axis_unit} from where the model has them, "
                "more than [drift] max_shift_cm. Run `ramanscout calibrate shift`, or train again."
            )
        if not steady:
            self.allow_for(shift)
            self._notify(f"Correcting a spectral drift of {shift:+.2f} {model.axis_unit}.")
