"""An instrument's calibrations, as the JSON file that a plan names and a scan stores."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from ramanscout.errors import InputError
from ramanscout.formats.faults import reading_file
from ramanscout.formats.limits import MAX_TABLE_BYTES, check_file_size
from ramanscout.formats.outputs import atomic_write
from ramanscout.formats.stamps import check_format
from ramanscout.instruments.settings import Table
from ramanscout.spectra.axes import band_step, describe_axis
from ramanscout.spectra.calibration_shift import ShiftFit

FORMAT = "ramanscout-calibration"
VERSION = 1

Floats = NDArray[np.float64]


class _Entry(Table):
    made: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))


class Shift(_Entry):
    fit: ShiftFit
    axis_ends_cm: tuple[float, float]
    """Lowest and highest shift of the uncorrected axis, which change if the grating moves."""


class Dark(_Entry):
    frame_s: float
    counts: list[float] = Field(min_length=1)


class Response(_Entry):
    source: str
    axis_ends_cm: tuple[float, float]
    values: list[float] = Field(min_length=1)


class Grid(_Entry):
    pitch_um: float
    um_per_volt: tuple[tuple[float, float], tuple[float, float]]
    """Takes x and y volts to x and y micrometres."""

    def describe(self) -> dict[str, float]:
        along_x, along_y = np.array(self.um_per_volt).T
        turn_x = np.degrees(np.arctan2(along_x[1], along_x[0]))
        turn_y = np.degrees(np.arctan2(-along_y[0], along_y[1]))
        return {
            "x_um_per_volt": float(np.hypot(*along_x)),
            "y_um_per_volt": float(np.hypot(*along_y)),
            "rotation_deg": float(turn_x),
            "skew_deg": float(turn_y - turn_x),
        }


class Calibration(Table):
    shift: Shift | None = None
    dark: Dark | None = None
    response: Response | None = None
    grid: Grid | None = None

    def correct_axis(self, axis_cm: Floats) -> Floats:
        """Apply the shift calibration. Refuse one, or a response, made at another setting."""
        for kind, entry in (("shift", self.shift), ("response", self.response)):
            ends = np.array([axis_cm.min(), axis_cm.max()])
            if entry and np.abs(ends - entry.axis_ends_cm).max() > 3 * band_step(axis_cm):
                low, high = entry.axis_ends_cm
                raise InputError(
                    f"The {kind} calibration was made from {low:.0f} to {high:.0f} cm-1, but the "
                    f"detector now has {describe_axis(axis_cm)}. Calibrate into a new file."
                )
        return self.shift.fit.correct(axis_cm) if self.shift else axis_cm

    def count_correction(self, frame_s: float, n_bands: int) -> tuple[Floats, Floats]:
        """What to subtract from one frame, and what to divide it by then."""
        if self.dark is None:
            raise InputError("Counts cannot be corrected without `ramanscout calibrate dark`.")
        dark = np.array(self.dark.counts)
        response = np.array(self.response.values) if self.response else np.ones(n_bands)
        if not np.isclose(frame_s, self.dark.frame_s) or {len(dark), len(response)} != {n_bands}:
            raise InputError(
                f"The calibration is for {len(dark)} bands at {self.dark.frame_s:g} s, not "
                f"{n_bands} at {frame_s:g} s. Run `ramanscout calibrate dark` again."
            )
        return dark, response

    def summary(self) -> dict[str, str]:
        """A line on each calibration that is there."""
        lines = {}
        if self.shift:
            fit = self.shift.fit
            quality = "offset only" if fit.rms_cm is None else f"{fit.rms_cm:.2f} cm-1 RMS left out"
            lines["shift"] = f"{fit.material}, {len(fit.found_cm)} band(s), {quality}"
        if self.dark:
            lines["dark"] = f"{np.mean(self.dark.counts):.1f} counts in {self.dark.frame_s:g} s"
        if self.response:
            low, high = min(self.response.values), max(self.response.values)
            lines["response"] = f"{low:.2f} to {high:.2f} of the median, by {self.response.source}"
        if self.grid:
            lines["grid"] = (
                "{x_um_per_volt:.1f} and {y_um_per_volt:.1f} um/V, rotation {rotation_deg:.2f} "
                "deg, skew {skew_deg:.2f} deg"
            ).format(**self.grid.describe())
        return {kind: f"{line} ({getattr(self, kind).made})" for kind, line in lines.items()}


def load_calibration(path: Path | None) -> Calibration:
    if path is None:
        return Calibration()
    with reading_file(path):
        check_file_size(path, MAX_TABLE_BYTES)
        stored: dict[str, Any] = dict(json.loads(path.read_text(encoding="utf-8-sig")))
        check_format(stored, FORMAT, VERSION, path)
        return Calibration.model_validate(stored["calibration"])


def save_calibration(calibration: Calibration, path: Path) -> None:
    stored = {"format": FORMAT, "format_version": VERSION, "calibration": calibration.model_dump()}
    with atomic_write(path) as temporary:
        temporary.write_text(json.dumps(stored), encoding="utf-8")
