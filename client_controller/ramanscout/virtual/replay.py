"""A recorded Raman map, played back as a specimen."""

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.spectra.dataset import Spectra
from ramanscout.virtual.specimen import grid_position

_FIELD_UM = 150.0
_EXPOSURE_S = 0.5


class ReplayedSpecimen:
    """Gives the recorded spectrum of the pixel under the beam, scaled to the exposure.

    No noise is added, so a second exposure of a pixel tells nothing new. Where the map has no
    spectrum, the counts are zero.
    """

    def __init__(self, recorded: Spectra) -> None:
        name = recorded.source or "The file"
        if recorded.shape is None or recorded.pixels is None:
            raise InputError(f"{name} has no grid of pixels. Give a map to replay.")
        self.recorded = recorded
        self.shape = recorded.shape
        self.axis, self.axis_unit = recorded.axis, recorded.axis_unit
        self.saturation = recorded.saturation or float(np.finfo(np.float32).max)
        self.pixel_size_um = recorded.pixel_size_um or (_FIELD_UM / max(self.shape),) * 2
        known = recorded.exposure_s is not None
        self.exposure_s = (
            float(np.median(np.asarray(recorded.exposure_s))) if known else _EXPOSURE_S
        )
        self.index = np.full(self.shape, -1)
        """Which spectrum each pixel gives; -1 where none."""
        self.index[tuple(recorded.pixels.T)] = np.arange(len(recorded))

    def expose(
        self, x_um: float, y_um: float, exposure_s: float, rng: np.random.Generator
    ) -> NDArray[np.float64]:
        return self._spectrum(x_um, y_um) * (exposure_s / self.exposure_s)

    def dark(self, exposure_s: float, rng: np.random.Generator) -> NDArray[np.float64]:
        return np.zeros_like(self.axis)

    def transmission(self, x_um: float, y_um: float) -> float:
        """No bright-field image was recorded, so the specimen is clear."""
        return 1.0

    def _spectrum(self, x_um: float, y_um: float) -> NDArray[np.float64]:
        row, col = grid_position(x_um, y_um, self.shape, self.pixel_size_um)
        inside = 0 <= row < self.shape[0] and 0 <= col < self.shape[1]
        if not inside or (index := self.index[row, col]) < 0:
            return np.zeros_like(self.axis)
        return self.recorded.block[index : index + 1][0].astype(np.float64)
