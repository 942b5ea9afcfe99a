"""SLADS: measure where a regression expects the largest reduction in distortion.

After Godaliyadda et al., "A framework for dynamic image sampling based on supervised learning".
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from ramanscout.kernels import kernel
from ramanscout.sampling.greedy import Greedy
from ramanscout.sampling.neighbours import distortion, enlist, flat_index, squared_distance
from ramanscout.sampling.paper_rule import PaperRule
from ramanscout.sampling.readings import Told
from ramanscout.sampling.sampler import Task

N_TERMS = 28
DENSITY_RADIUS = 4
"""The original's radius at 128 x 128. Fixed, so that one model and one cost serve all grids."""
DISSENT_FLOOR = 0.06
"""The least score for each unit of z2. The fitted quadratic dips where few neighbours dissent,
and would leave the last stray pixels beside an edge until the open ground is full."""
_SCALED = np.array([0, 1, 1, 0, 0, 1, 1])
"""Which of 1, z1 .. z6 grow with the scale of continuous values."""
_PAIRS = np.triu_indices(7)


@dataclass(frozen=True)
class SladsModel:
    sampler: ClassVar[str] = "slads"
    coefficients: tuple[float, ...]
    """Of the products of 1, z1 .. z6 in pairs, by rows of the upper triangle."""
    c: float
    continuous: bool
    errors: tuple[float, ...] = ()
    """Target errors, rising, for which the paper's stopping rule was trained."""
    thresholds: tuple[float, ...] = ()


@cache
def default_model(continuous: bool) -> SladsModel:
    text = resources.files(__package__).joinpath("weights/slads.json").read_text()
    return SladsModel(**json.loads(text)["continuous" if continuous else "labels"])


class Slads(Greedy):
    def __init__(self, task: Task) -> None:
        super().__init__(task)
        model = task.model or default_model(continuous=not task.n_classes)
        self._model_coefficients = self._coefficients = np.array(model.coefficients)
        self._scaled = bool(task.n_classes)
        self._crowd = np.zeros(self.shape, np.int16)
        """Measurements within DENSITY_RADIUS of each pixel."""
        self._counted = np.zeros(len(self._open), bool)
        self.paper_rule = None
        if task.target_error is not None and task.stop_rule == "paper":
            threshold = np.interp(task.target_error, model.errors, model.thresholds)
            self.paper_rule = PaperRule(self.n_pixels, float(threshold))
        self._predicted: dict[int, NDArray[np.float32]] = {}
        self._unit = 1.0

    def _rescore(self) -> None:
        neighbours = self._neighbours
        if not self._scaled:
            self._take_scale()
        _rescore(
            self._scores,
            self._coefficients,
            self._crowd,
            self._counted,
            neighbours.keys,
            neighbours.image,
            neighbours.spread,
            neighbours.known,
            neighbours.changed,
            neighbours.listed,
            neighbours.discrete,
        )

    def _take_scale(self) -> None:
        """The model is for values of unit deviation; the first points that differ give the unit."""
        neighbours = self._neighbours
        unit = float(np.linalg.norm(neighbours.image[neighbours.known].std(axis=0, dtype=float)))
        if unit:
            self._scaled, self._unit = True, unit
            powers = np.add.outer(_SCALED, _SCALED)[_PAIRS]
            self._coefficients = self._model_coefficients / unit**powers

    def _pick(self) -> int:
        index = super()._pick()
        if self.paper_rule is not None and not self._start:
            self._predicted[index] = self._neighbours.image[index].copy()
        return index

    def _learn(self, index: int, told: Told) -> None:
        super()._learn(index, told)
        if self.paper_rule is not None and index in self._predicted:
            apart = float(
                np.linalg.norm(self._predicted.pop(index) - self._neighbours.image[index])
            )
            self.paper_rule.update(
                apart > 0 if self.n_classes else apart / self._unit, self.n_measured
            )

    def _stop_rule_met(self) -> bool:
        return super()._stop_rule_met() if self.paper_rule is None else self.paper_rule.met

    def terms(self) -> NDArray[np.float64]:
        """[pixels, N_TERMS] the regression's inputs as they stand, for training."""
        neighbours = self._neighbours
        neighbours.update()
        self._rescore()
        z = _all_descriptors(
            self._crowd, neighbours.keys, neighbours.image, neighbours.spread, neighbours.discrete
        )
        return z[:, _PAIRS[0]] * z[:, _PAIRS[1]]


@kernel(inline="always")
def _descriptors(
    index: int,
    crowd: NDArray[np.int16],
    keys: NDArray[np.int64],
    image: NDArray[np.float32],
    spread: NDArray[np.float32],
    discrete: bool,
) -> tuple[float, ...]:
    rows, cols = crowd.shape
    row, col = divmod(np.uint32(index), np.uint32(cols))
    left, right = flat_index(index - (col > 0)), flat_index(index + (col < cols - 1))
    above, below = flat_index(index - cols * (row > 0)), flat_index(index + cols * (row < rows - 1))
    return (
        1.0,
        np.float64(spread[index, 0]),
        np.float64(spread[index, 1]),
        np.float64(np.sqrt(squared_distance(keys[index, 0]))),
        (1 + np.pi * DENSITY_RADIUS**2) / (1 + crowd[row, col]),
        distortion(image, left, right, discrete),
        distortion(image, above, below, discrete),
    )


@kernel(error_model="numpy")
def _all_descriptors(
    crowd: NDArray[np.int16],
    keys: NDArray[np.int64],
    image: NDArray[np.float32],
    spread: NDArray[np.float32],
    discrete: bool,
) -> NDArray[np.float64]:
    z = np.empty((len(keys), 7))
    for index in range(len(keys)):
        z[index] = _descriptors(index, crowd, keys, image, spread, discrete)
    return z


@kernel(error_model="numpy", _nrt=False)
def _rescore(
    scores: NDArray[np.float32],
    coefficients: NDArray[np.float64],
    crowd: NDArray[np.int16],
    counted: NDArray[np.bool_],
    keys: NDArray[np.int64],
    image: NDArray[np.float32],
    spread: NDArray[np.float32],
    known: NDArray[np.bool_],
    changed: NDArray[np.int32],
    listed: NDArray[np.uint8],
    discrete: bool,
) -> None:
    rows, cols = crowd.shape
    for index in changed[1 : changed[0] + 1]:
        if listed[index] < 3:
            continue
        # A new point alters the density around it, and any new value the gradients beside it.
        is_new = known[index] and not counted[index]
        counted[index] = known[index]
        reach = DENSITY_RADIUS if is_new else 1
        row, col = divmod(index, cols)
        for r in range(max(row - reach, 0), min(row + reach + 1, rows)):
            for c in range(max(col - reach, 0), min(col + reach + 1, cols)):
                if (r - row) ** 2 + (c - col) ** 2 <= reach**2:
                    crowd[r, c] += is_new
                    enlist(changed, listed, r * cols + c, 1)
    for place in range(1, changed[0] + 1):
        index = flat_index(changed[place])
        if known[index]:
            continue
        z = _descriptors(index, crowd, keys, image, spread, discrete)
        score, term = 0.0, 0
        for i in range(7):
            factor = 0.0
            for j in range(i, 7):
                factor += coefficients[term + j - i] * z[j]
            score += factor * z[i]
            term += 7 - i
        scores[index] = max(score, DISSENT_FLOOR * z[2]) if discrete and z[2] else score
