"""Checking what a sampler is told."""

import operator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.labels import UNKNOWN

MAX_CLASSES = 254


class Told(NamedTuple):
    label: int
    """From 0 to ``n_classes``, which stands for unknown. 0 for continuous values."""
    values: NDArray[np.float32] | None = None
    """Shares that sum to 1, or continuous values."""
    noise: float | None = None


def class_reading(value: Any, noise: float | None, n_classes: int) -> Told:
    """A class index, or each class's share of the beam."""
    if noise is not None and not (
        isinstance(noise, int | float | np.number) and 0 <= noise < np.inf
    ):
        raise InputError(f"noise is {noise!r}. Give a finite number from 0 up, or None.")
    try:
        label = operator.index(value)
    except TypeError:
        numbers = _finite(value)
        if numbers.ndim or numbers % 1:
            shares = _shares(numbers, n_classes)
            return Told(int(shares.argmax()), shares, noise)
        label = int(numbers)
    if not UNKNOWN <= label < n_classes:
        raise InputError(
            f"There is no class {label}. Tell 0 to {n_classes - 1}, or {UNKNOWN} for unknown."
        )
    return Told(n_classes if label == UNKNOWN else label, None, noise)


def continuous_reading(value: Any, n_values: int) -> Told:
    values = _finite(value).reshape(-1)
    if len(values) != n_values:
        raise InputError(f"Got {len(values)} values for a pixel. Tell {n_values}, as in n_values.")
    return Told(0, values)


def _finite(value: Any) -> NDArray[np.float32]:
    try:
        numbers = np.array(value, np.float32)
    except (TypeError, ValueError):
        raise InputError(f"{value!r} is not a reading. Tell a number or a list of them.") from None
    if not np.isfinite(numbers).all():
        raise InputError(
            f"The reading {value!r} is not finite. Measure again, or skip() the pixel."
        )
    return numbers


def _shares(numbers: NDArray[np.float32], n_classes: int) -> NDArray[np.float32]:
    if numbers.shape != (n_classes,):
        raise InputError(
            f"{numbers.tolist()} is neither a class index nor {n_classes} shares. "
            "Tell a whole number, or one share for each class."
        )
    if numbers.min() < 0 or not numbers.any():
        raise InputError(
            f"The shares {numbers.tolist()} are negative or all zero. Clip them at 0, with at "
            "least one above, or tell the class index."
        )
    return numbers / numbers.sum()
