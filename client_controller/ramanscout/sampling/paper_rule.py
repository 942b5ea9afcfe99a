"""The stopping rule of the SLADS paper (its equation 8), for reproducing it.

It is no default: its running mean starts at 0, so it can pass for converged while it climbs.
"""

import math
from collections import deque


class PaperRule:
    """Stop when few of the latest measurements differ from their predictions."""

    def __init__(self, n_pixels: int, threshold: float) -> None:
        halvings = (18 - math.log2(n_pixels)) / 2
        self._beta = 0.001 * (halvings + 1) if halvings >= 0 else 0.001 / (1 - halvings)
        self._threshold, self._least_points = threshold, 0.02 * n_pixels
        self._history: deque[float] = deque(maxlen=50)
        self.epsilon = 0.0
        self.met = False

    def update(self, distortion: float, n_measured: int) -> None:
        self.epsilon += self._beta * (distortion - self.epsilon)
        self._history.append(self.epsilon)
        falling = self.epsilon < sum(self._history) / len(self._history)
        self.met |= n_measured > self._least_points and falling and self.epsilon < self._threshold
