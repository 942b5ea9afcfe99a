"""Wilson's interval for a share, which stays within 0 and 1."""

import numpy as np
from numpy.typing import NDArray


def wilson(share: NDArray[np.float64], stretch: NDArray[np.float64]) -> NDArray[np.float64]:
    """[..., 3] value, low and high. ``stretch`` is the squared quantile over the trials."""
    middle = (share + stretch / 2) / (1 + stretch)
    half = np.sqrt(stretch * share * (1 - share) + stretch**2 / 4) / (1 + stretch)
    bounds = np.clip(middle - half, 0, share), np.clip(middle + half, share, 1)
    return np.stack([share, *bounds], axis=-1)
