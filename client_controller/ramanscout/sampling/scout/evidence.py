"""What the scout has been told, merged pixel by pixel."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr

from ramanscout.sampling.readings import Told
from ramanscout.sampling.scout.features import ASSUMED_SHARE_NOISE

_CLEAR = 3.5
"""Deviations of one share by which the largest must lead to settle a pixel's class."""
_CLEAR_LABEL = 0.01


class Evidence:
    """Rows of a growing table, one for each measured pixel. The last class is unknown."""

    def __init__(self, shape: tuple[int, int], n_classes: int, final: bool) -> None:
        self.rows = np.full(shape, -1, np.int32)
        self._final = final
        self._table = np.zeros(
            256,
            [
                ("pixel", np.int64, 2),
                ("shares", np.float32, (n_classes + 1,)),
                ("noise", np.float32),
                ("is_share", bool),
                ("settled", bool),
                ("visits", np.int32),
            ],
        )
        self._n = 0

    def add(self, row: int, col: int, told: Told) -> None:
        shares = np.zeros(self._table["shares"].shape[1], np.float32)
        is_share, noise, visits = told.values is not None, noise_of(told), 1
        if is_share:
            shares[:-1] = told.values
        else:
            shares[told.label] = 1
        if (slot := self.rows[row, col]) < 0:
            slot = self.rows[row, col] = self._n
            self._n += 1
            if slot == len(self._table):
                self._table = np.concatenate([self._table, np.zeros_like(self._table)])
        elif noise and not self._final:
            _, earlier, earlier_noise, was_share, _, visits = self._table[slot].item()
            weight = earlier_noise**2 / (earlier_noise**2 + noise**2)
            shares = weight * shares + (1 - weight) * earlier
            is_share, noise, visits = is_share or was_share, noise * weight**0.5, visits + 1
        second, first = np.sort(shares)[-2:]
        clear = first - second >= _CLEAR * noise if is_share else noise < _CLEAR_LABEL
        self._table[slot] = ((row, col), shares, noise, is_share, self._final or clear, visits)

    def within(self, window: tuple[slice, slice] = np.s_[:, :]) -> NDArray[np.void]:
        rows = self.rows[window]
        return self._table[rows[rows >= 0]]


def noise_of(told: Told) -> float:
    if told.noise is not None:
        return min(float(told.noise), 0.5)
    return 0.0 if told.values is None else ASSUMED_SHARE_NOISE


def chance_wrong(predicted: int, doubt: float, told: Told) -> float:
    """The probability that a prediction was wrong, given a reading that may itself be.

    A label, or clear shares, decide. Shares within their noise of a tie leave the doubt much as
    it was.
    """
    noise = noise_of(told)
    if told.values is None or predicted >= len(told.values) or not noise:
        return float(told.label != predicted)
    lead = np.delete(told.values, predicted).max(initial=0) - told.values[predicted]
    against = float(ndtr(lead / (noise * np.sqrt(2))))
    prior = min(max(doubt, 0.02), 0.5)
    return prior * against / (prior * against + (1 - prior) * (1 - against))
