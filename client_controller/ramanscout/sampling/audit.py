"""Bounding a map's error by audits: random points, scored against the earlier prediction.

An audit drawn with probability q scores X = wrong / (N q), whose mean is the map's error. For
each candidate error m a gambler bets that X will fall short of m. While the error is m or more
the game is fair at best, so by Ville's inequality the gambler's wealth ever reaches 20 times
its start with probability under 5%, however often we look. The sampler's own doubts decide
where audits go, when, and how much is staked. If they are wrong the scan takes longer, and the
bound still holds.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

RISK = 0.05
_SURE = 0.003
"""Pixels of less doubt are tallied apart: errors there are things that the sampler missed."""
_THIN, _THIN_DISCOUNT = 0.05, 0.8
_PILOT_SHARE = 0.02
"""Share of points that are audits while the map is still far from its target."""
_PILOT_FLOOR, _FINAL_FLOOR = 0.5, 0.92
"""Share of the audits' probability that is spread evenly, early and at the end."""
_BOLDEST = 0.96
"""The most of the stake that one audit can lose."""
_RESERVE = 0.04
"""Wealth held back to start again with after a run of errors."""
_MEMORY = 0.15
"""The share of the points so far over which their lessons fade."""
_PATIENCE = 0.45
"""The error is taken to fall by a factor e over this share of the points so far."""


@dataclass(frozen=True)
class ErrorEstimate:
    """The share of the map's pixels that are wrong."""

    value: float
    low: float
    """Approximate: earlier audits saw a worse map, so they cannot prove a lower bound."""
    high: float
    """Holds with 95% confidence at all times at once."""
    n_audits: int


class Belief(NamedTuple):
    """What a sampler makes of each pixel, by flat index."""

    labels: NDArray[np.int16]
    doubt: NDArray[np.float32]
    """The probability that the label is wrong."""


class Draw(NamedTuple):
    """A prediction that awaits its measurement. Only an audit has stakes."""

    predicted: int
    doubt: float
    weight: float = 0.0
    """1 / (N q)."""
    unaudited: float = 0.0
    """Expected error of pixels that were measured, but noisily."""
    stakes: NDArray[np.float64] | None = None


class Auditor:
    def __init__(
        self, target: float, n_pixels: int, rng: np.random.Generator, *, every_point: bool = False
    ) -> None:
        self._target, self._n_pixels, self._rng = target, n_pixels, rng
        self._every_point = every_point
        self._candidates = target * 1.06 ** np.arange(-40, math.log(1 / target, 1.06))
        self._at_target = 40
        self._wealth = np.full(len(self._candidates), 1 - _RESERVE)
        self._reserve = np.full(len(self._candidates), _RESERVE)
        self._refuted = np.zeros(len(self._candidates), bool)
        self._recent = np.zeros((2, 3))
        """Fading sums over doubtful and sure pixels: errors, doubts, count."""
        self._reviewed_at = 0
        self._mass = 0.0
        self._final = False
        self.n_audits = 0

    @property
    def certified(self) -> bool:
        return bool(self._refuted[self._at_target])

    def due_for_review(self, n_points: int) -> bool:
        """A review passes over the whole grid, so a large one gets fewer."""
        overdue = n_points - self._reviewed_at > max(4, n_points // 150, self._n_pixels // 5000)
        return overdue or self._mass < 0.5

    def review(self, belief: Belief, unmeasured: NDArray[np.bool_], n_points: int) -> None:
        """Take the map as it stands for the next audits, and decide how many to draw."""
        self._recent *= math.exp((self._reviewed_at - n_points) / (_MEMORY * n_points + 50))
        self._reviewed_at = n_points
        self._belief = Belief(belief.labels.copy(), belief.doubt.copy())
        self._open = unmeasured.copy()
        self._unaudited = float(belief.doubt[~unmeasured].sum()) / self._n_pixels
        self._expected = self.calibrated(belief.doubt, unmeasured)
        # Thinly spread doubt is mostly fear of particles that are not there. Audits dispel it as
        # fast as ordinary points would, so it is little reason to put them off.
        self._expected -= (
            _THIN_DISCOUNT * float(belief.doubt[belief.doubt < _THIN].sum()) / self._n_pixels
        )
        self._expected = max(self._expected, self._unaudited)
        self._final = not self.certified and self._worth_finishing(n_points)
        floor = 1 if self._every_point else _FINAL_FLOOR if self._final else _PILOT_FLOOR
        # A power under 1 reaches the fringes of doubtful areas, where an error would cost most.
        doubt = (np.maximum(belief.doubt - _SURE, 1e-12) ** 0.6).astype(float) * unmeasured
        self._least = floor / max(int(np.count_nonzero(unmeasured)), 1)
        self._odds = doubt * ((1 - floor) / (doubt.sum() or 1)) + self._least * unmeasured
        self._cumulative = self._odds.cumsum()
        self._mass = float(self._cumulative[-1])

    def calibrated(self, doubt: NDArray[np.float32], unmeasured: NDArray[np.bool_]) -> float:
        """The sampler's own estimate of its error, corrected by recent audits."""
        (errors, doubts, _), (missed, _, n_sure) = self._recent
        sure = (doubt < _SURE) & unmeasured
        prior_audits = 3 / self._target
        own = float(doubt[sure].sum())
        hidden = (missed * sure.sum() + prior_audits * own) / (n_sure + prior_audits)
        visible = float(doubt[unmeasured & ~sure].sum()) * (errors + 3) / (doubts + 3)
        return float(hidden + visible + doubt[~unmeasured].sum()) / self._n_pixels

    def _worth_finishing(self, n_points: int) -> bool:
        """Whether one more ordinary point would save less than one audit."""
        ratio = self._expected / self._target
        evidence = -math.log(RISK * (self._wealth + self._reserve)[self._at_target])
        n_clean = min(evidence, 3.5) / (self._target * _FINAL_FLOOR * _BOLDEST)
        n_clean *= int(np.count_nonzero(self._open)) / self._n_pixels
        reducible = ratio - self._unaudited / self._target
        return ratio < 0.75 and n_clean * reducible / (1 - ratio) ** 2 < _PATIENCE * n_points

    def wants_next(self) -> bool:
        share = 1 if self._final or self._every_point else _PILOT_SHARE
        return self._mass > 1e-6 and self._rng.random() < share

    def close(self, index: int) -> None:
        """A pixel has been asked for or told, and can no longer be drawn."""
        if self._mass and self._open[index]:
            self._open[index] = False
            self._mass -= self._odds[index]

    def draw(self) -> tuple[int, Draw]:
        while True:
            spot = self._rng.random() * self._cumulative[-1]
            index = int(self._cumulative.searchsorted(spot, side="right"))
            if self._open[index]:
                break
        weight = self._mass / (self._n_pixels * self._odds[index])
        worst = self._mass / (self._n_pixels * self._least) + self._unaudited
        # Kelly's stake, were a share of the expected errors of the kind that scores worst.
        costly = self._expected * (1 if self._every_point else 0.2) + 1e-12
        edge = np.maximum(self._candidates - self._expected, 0)
        stakes = np.minimum(edge / (edge + costly), _BOLDEST) / worst
        labels, doubt = self._belief
        return index, Draw(int(labels[index]), float(doubt[index]), weight, self._unaudited, stakes)

    def watch(self, index: int) -> Draw | None:
        """An ordinary pick proves nothing, but shows how far the sampler's doubts hold."""
        if not self._mass or not self._open[index] or self._belief.doubt[index] < _SURE:
            return None
        return Draw(int(self._belief.labels[index]), float(self._belief.doubt[index]))

    def score(self, draw: Draw, wrong: float) -> None:
        """``wrong`` is the probability, given the measurement, that the prediction was wrong."""
        self._recent[int(draw.doubt < _SURE)] += (wrong, draw.doubt, 1)
        if draw.stakes is None:
            return
        self.n_audits += 1
        self._wealth *= 1 + draw.stakes * (self._candidates - wrong * draw.weight - draw.unaudited)
        self._refuted |= self._wealth + self._reserve >= 1 / RISK
        self._wealth[self._refuted] = 1 / RISK
        top_up = np.where(self._wealth < self._reserve / 2, self._reserve / 2, 0)
        self._wealth += top_up
        self._reserve -= top_up

    def estimate(self, value: float, at_most: float) -> ErrorEstimate:
        """Put an interval on the ``calibrated`` error, given a bound that needs no audit."""
        standing = np.flatnonzero(~self._refuted)
        high = np.append(self._candidates, 1)[standing.max(initial=-1) + 1]
        high = float(min(high, at_most, self._target if self.certified else 1))
        value = min(value, high)
        low = value * math.exp(-0.5 - 2 / math.sqrt(self._recent[:, 0].sum() + 0.5))
        return ErrorEstimate(value, low, high, self.n_audits)
