"""A scan as its file holds it, whether it is finished, running or was killed."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.labels import NO_DATA, UNKNOWN
from ramanscout.scan.calibration import Calibration
from ramanscout.scan.events import StopReason
from ramanscout.scan.outcome import Outcome, new_sampler, tell_row
from ramanscout.scan.points import Points
from ramanscout.scan.setup import Setup
from ramanscout.spectra.dataset import Spectra
from ramanscout.spectra.quality import count_flags

if TYPE_CHECKING:
    from ramanscout.classify.model import Model


@dataclass(eq=False, repr=False)
class ScanResult:
    path: Path
    setup: Setup
    model: "Model | None"
    """None for a survey."""
    points: Points
    spectra: Spectra
    """One for each row of ``points``, with its frames summed. A pixel may repeat."""
    reason: StopReason
    estimates: NDArray[np.float64]
    """[n, 4] pixels measured, and the estimated error then, with its low and high bound."""
    notices: list[str]
    stored_outcome: Outcome | None

    @cached_property
    def outcome(self) -> Outcome:
        """As stored at the scan's end, or else worked out from the points."""
        if self.stored_outcome is not None:
            return self.stored_outcome
        sampler = new_sampler(self.setup)
        for point in self.points:
            tell_row(sampler, point)
        error = tuple(self.estimates[-1, 1:].tolist()) if len(self.estimates) else None
        return replace(Outcome.of(sampler, self.setup), error=error)

    shape = property(lambda self: self.setup.plan.field.shape)
    pixel_size_um = property(lambda self: self.setup.plan.field.pixel_um)
    class_names = property(lambda self: self.setup.class_names)
    n_pixels = property(lambda self: self.setup.n_pixels)
    laser_mw = property(lambda self: self.setup.plan.exposure.laser_mw)
    truth = property(lambda self: self.setup.truth)
    guide = property(lambda self: self.setup.guide)
    mask = property(lambda self: self.setup.mask)
    versions = property(lambda self: self.setup.versions)

    @property
    def calibration(self) -> Calibration:
        return self.setup.calibration

    @property
    def plan(self) -> dict[str, Any]:
        return self.setup.plan.model_dump(mode="json", exclude_none=True)

    @cached_property
    def dose_s(self) -> NDArray[np.float64]:
        """Seconds of exposure at each pixel."""
        return dose_image(self.points, self.shape)

    @property
    def measured(self) -> NDArray[np.bool_]:
        return self.dose_s > 0

    @property
    def n_measured(self) -> int:
        return int(self.measured.sum())

    @property
    def instrument_time_s(self) -> float:
        return float(self.points["duration_s"].sum()) + self.setup.guide_time_s

    @property
    def raster_time_s(self) -> float:
        idle_s = self.points["duration_s"] - self.points["exposure_s"] * self.points["n_frames"]
        return self.setup.raster_time_s(float(idle_s.mean()) if len(idle_s) else 0.0)

    @property
    def true_error(self) -> float | None:
        """Share of pixels that differ from the plan's true image, if it names one."""
        if self.truth is None or not self.class_names:
            return None
        judged = (self.truth != NO_DATA) & (True if self.mask is None else self.mask)
        return float((self.outcome.reconstruction != self.truth)[judged].mean())

    def corrected_spectra(self) -> Spectra:
        """The spectra less their dark frames, over the intensity response."""
        n_bands, frame_s = len(self.setup.axis), self.setup.plan.exposure.frame_s
        dark, response = self.calibration.count_correction(frame_s, n_bands)
        counts = self.spectra.block[:] - np.outer(self.points["n_frames"], dark)
        return replace(self.spectra, block=(counts / response).astype(np.float32), saturation=None)

    def summary(self) -> dict[str, Any]:
        """The figures that the commands print."""
        outcome, told = self.outcome, self.points[self.points["told"]]
        names = [*self.class_names, "unknown"] if self.class_names else []
        return {
            "file": str(self.path),
            "stop_reason": self.reason.value,
            "complete": self.reason.complete,
            "sampler": "halton" if self.model is None else self.setup.plan.sampling.sampler,
            "shape": list(self.shape),
            "n_pixels": self.n_pixels,
            "n_measured": self.n_measured,
            "n_exposures": len(self.points),
            "n_unknown": int((told["label"] == UNKNOWN).sum()),
            "flags": count_flags(told["flags"]),
            "target_error": self.setup.plan.sampling.audited_error if self.model else None,
            "estimated_error": outcome.error and _interval(outcome.error),
            "true_error": self.true_error,
            "classifier_error": self.model and self.model.error,
            "largest_unseen_um": outcome.largest_unseen_um,
            "area_fractions": dict(
                zip(names, map(_interval, outcome.area_fractions), strict=False)
            ),
            "instrument_time_s": self.instrument_time_s,
            "raster_time_s": self.raster_time_s,
            "dose_s": float(self.dose_s.sum()),
            "simulated": bool(self.setup.detector.get("simulated")),
            "notices": self.notices,
        }

    def _repr_html_(self) -> str:
        from ramanscout.report.scan_report import scan_summary

        return scan_summary(self)._repr_html_()


def dose_image(points: Points, shape: tuple[int, int]) -> NDArray[np.float64]:
    dose_s = np.zeros(shape)
    np.add.at(dose_s, (points["row"], points["col"]), points["dose_s"])
    return dose_s


def _interval(values: Any) -> dict[str, float]:
    return dict(zip(("value", "low", "high"), map(float, values), strict=True))
