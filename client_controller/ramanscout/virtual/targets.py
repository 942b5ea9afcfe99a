"""Simulated calibration targets: a shift standard, a lamp and a grid."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ramanscout.spectra.calibration_response import lamp_spectrum
from ramanscout.spectra.calibration_shift import STANDARDS
from ramanscout.virtual.ccd import Ccd, band_spectrum
from ramanscout.virtual.particles import AXIS, LASER_NM

LAMP_KELVIN = 2850.0
GRID_PITCH_UM = 20.0


@dataclass(eq=False)
class Target:
    """The same spectrum everywhere, perhaps under a grid of dark lines."""

    rate: NDArray[np.float64]
    """Counts a second."""
    pitch_um: float | None = None
    axis: NDArray[np.float64] = field(default_factory=AXIS.copy)
    ccd: Ccd = field(default_factory=Ccd)

    @property
    def saturation(self) -> float:
        return self.ccd.saturation

    def expose(
        self, x_um: float, y_um: float, exposure_s: float, rng: np.random.Generator
    ) -> NDArray[np.float64]:
        return self.ccd.read_out(self.rate, exposure_s, rng)

    def dark(self, exposure_s: float, rng: np.random.Generator) -> NDArray[np.float64]:
        return self.ccd.read_out(np.zeros_like(self.rate), exposure_s, rng)

    def transmission(self, x_um: float, y_um: float) -> float:
        if self.pitch_um is None:
            return 1.0
        lines = np.cos(np.pi * np.array([x_um, y_um]) / self.pitch_um) ** 8
        return float(np.prod(1 - 0.9 * lines))


def shift_standard(material: str, axis_error_cm: float = 0.0) -> Target:
    """Bands at a standard's positions, which the detector reports ``axis_error_cm`` too high."""
    bands = [(centre + axis_error_cm, 8000.0, 9.0) for centre in STANDARDS[material]]
    return Target(band_spectrum(AXIS, bands) + 200)


def lamp() -> Target:
    """A tungsten lamp, seen by a camera whose sensitivity falls towards the infrared."""
    light = lamp_spectrum(AXIS, LASER_NM, LAMP_KELVIN) * np.gradient(AXIS)
    return Target(40_000 * light / light.max() * np.linspace(1, 0.4, len(AXIS)))


def grid() -> Target:
    return Target(np.zeros_like(AXIS), GRID_PITCH_UM)
