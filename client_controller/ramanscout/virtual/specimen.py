"""What the virtual microscope needs of a specimen.

Positions are micrometres from the middle of the field: x runs along a row, y down a column.
"""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray


class Specimen(Protocol):
    """Something under the beam, together with the camera that looks at it."""

    @property
    def axis(self) -> NDArray[np.float64]:
        """Raman shift of each band in cm-1, as the detector reports it."""
        ...

    @property
    def saturation(self) -> float:
        """Counts at which one frame clips."""
        ...

    def expose(
        self, x_um: float, y_um: float, exposure_s: float, rng: np.random.Generator
    ) -> NDArray[np.float64]:
        """One frame of counts. Replayed counts may be fractional or negative."""
        ...

    def dark(self, exposure_s: float, rng: np.random.Generator) -> NDArray[np.float64]:
        """One frame with the shutter closed."""
        ...

    def transmission(self, x_um: float, y_um: float) -> float:
        """Share of the beam that reaches the photodiode, 0 to 1."""
        ...


def grid_position(
    x_um: float, y_um: float, shape: tuple[int, ...], step_um: tuple[float, float]
) -> tuple[int, int]:
    """Row and column nearest to a position, on a grid centred on zero. May lie off the grid."""
    row = round(y_um / step_um[0] + (shape[0] - 1) / 2)
    col = round(x_um / step_um[1] + (shape[1] - 1) / 2)
    return row, col
