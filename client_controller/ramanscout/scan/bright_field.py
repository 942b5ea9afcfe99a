"""An image of the field from the transmission photodiode."""

import numpy as np
from numpy.typing import NDArray

from ramanscout.instruments.rig import Rig
from ramanscout.scan.geometry import Geometry


def bright_field(rig: Rig, geometry: Geometry, region: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Sweep the region's rows to and fro. Pixels outside it are not lit, and get the median."""
    pixels = np.argwhere(region)
    rows, cols = pixels.T
    pixels = pixels[np.lexsort((np.where(rows % 2, -cols, cols), rows))]
    volts = rig.bright_field(geometry.volts(pixels))
    image = np.full(region.shape, np.median(volts), np.float32)
    image[tuple(pixels.T)] = volts
    return image
