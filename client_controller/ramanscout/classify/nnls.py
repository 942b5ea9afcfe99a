"""Non-negative least squares for the few unknowns of a mixture, compiled."""

import numba
import numpy as np
from numpy.typing import NDArray

from ramanscout.spectra.components import Doubles


@numba.njit(cache=True, nogil=True, error_model="numpy")
def solve_among(gram: Doubles, target: Doubles, free: NDArray[np.bool_]) -> Doubles:
    """Solve ``gram @ x = target`` for the free unknowns, with the others zero."""
    index = np.flatnonzero(free)
    size = len(index)
    work = np.empty((size, size + 1))
    for i in range(size):
        for j in range(size):
            work[i, j] = gram[index[i], index[j]]
        work[i, i] = work[i, i] * (1 + 1e-10) + 1e-300
        work[i, size] = target[index[i]]
    for pivot in range(size):
        for i in range(pivot + 1, size):
            factor = work[i, pivot] / work[pivot, pivot]
            for j in range(pivot, size + 1):
                work[i, j] -= factor * work[pivot, j]
    x = np.zeros(len(target))
    for i in range(size - 1, -1, -1):
        rest = work[i, size]
        for j in range(i + 1, size):
            rest -= work[i, j] * x[index[j]]
        x[index[i]] = rest / work[i, i]
    return x


@numba.njit(cache=True, nogil=True, error_model="numpy")
def nnls(gram: Doubles, target: Doubles) -> Doubles:
    """Minimise ``x @ gram @ x - 2 * target @ x`` over x >= 0, by Lawson and Hanson's method."""
    size = len(target)
    x, free = np.zeros(size), np.zeros(size, np.bool_)
    for _ in range(3 * size):
        entering, steepest = -1, 1e-12
        for i in range(size):
            gradient = target[i]
            for j in range(size):
                gradient -= gram[i, j] * x[j]
            if not free[i] and gradient > 0 and gradient**2 > steepest * gram[i, i] > 0:
                entering, steepest = i, gradient**2 / gram[i, i]
        if entering < 0:
            break
        free[entering] = True
        while _step_towards(x, solve_among(gram, target, free), free):
            pass
    return x


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _step_towards(x: Doubles, goal: Doubles, free: NDArray[np.bool_]) -> bool:
    """Move as far as x >= 0 allows. Say whether an unknown reached zero and had to be fixed."""
    reach, blocking = 1.0, -1
    for i in range(len(x)):
        if free[i] and goal[i] < 0 and x[i] / (x[i] - goal[i]) < reach:
            reach, blocking = x[i] / (x[i] - goal[i]), i
    for i in range(len(x)):
        x[i] += reach * (goal[i] - x[i])
    if blocking >= 0:
        x[blocking], free[blocking] = 0.0, False
    return blocking >= 0
