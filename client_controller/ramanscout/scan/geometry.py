"""From pixels to micrometres to mirror voltages."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ramanscout.errors import InputError
from ramanscout.scan.calibration import Calibration
from ramanscout.scan.plan import Plan

DAQ_STEP_V = 0.00033


@dataclass(frozen=True)
class Geometry:
    """x grows with the column and y with the row."""

    first_um: NDArray[np.float64]
    step_um: NDArray[np.float64]
    volts_per_um: NDArray[np.float64]

    @classmethod
    def of(cls, plan: Plan, calibration: Calibration) -> "Geometry":
        """Refuses a field that the mirrors may not reach, or cannot resolve."""
        field = plan.field
        if calibration.grid is not None:
            um_per_volt = np.array(calibration.grid.um_per_volt)
        elif field.um_per_volt is not None:
            um_per_volt = field.um_per_volt * np.eye(2)
        else:
            raise InputError("The plan needs [field] um_per_volt, or a grid calibration.")
        if not np.linalg.cond(um_per_volt) < 100:
            raise InputError("The grid calibration is degenerate. Run `ramanscout calibrate grid`.")
        step_um = np.array(field.pixel_um[::-1])
        last = np.array([field.cols, field.rows]) - 1
        with np.errstate(all="ignore"):
            geometry = cls(
                field.centre_um - step_um * last / 2, step_um, np.linalg.inv(um_per_volt)
            )
            plan.galvos.check(geometry.corner_volts(field.shape))
        step_v = np.linalg.norm(geometry.volts_per_um * step_um, axis=0).min()
        if step_v < DAQ_STEP_V:
            raise InputError(
                f"A pixel is a step of {step_v * 1e3:.2g} mV, under the DAQ's {DAQ_STEP_V * 1e3:g} "
                "mV, so neighbours would be the same spot. Check pixel_um and um_per_volt."
            )
        return geometry

    def micrometres(self, pixels: ArrayLike) -> NDArray[np.float64]:
        """[..., 2] row, col to [..., 2] x, y."""
        return self.first_um + np.asarray(pixels)[..., ::-1] * self.step_um

    def corner_volts(self, shape: tuple[int, int]) -> NDArray[np.float64]:
        return self.volts([(row, col) for row in (0, shape[0] - 1) for col in (0, shape[1] - 1)])

    def volts(self, pixels: ArrayLike) -> NDArray[np.float64]:
        return self.micrometres(pixels) @ self.volts_per_um.T
