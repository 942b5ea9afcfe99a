"""Non-negative least squares for the few unknowns of a mixture, compiled."""

import numpy as np
from numpy.typing import NDArray

from ramanscout.kernels import kernel
from ramanscout.spectra.components import Doubles

MAX_PARTS = 8
"""No beam covers more classes, and with many classes noise would keep letting more in."""


@kernel(error_model="numpy")
def solve_among(gram: Doubles, target: Doubles, free: NDArray[np.bool_]) -> Doubles:
    """Solve ``gram @ x = target`` for the free unknowns, with the others zero."""
    x, places, size = np.zeros(len(target)), np.empty(len(target), np.uint32), 0
    for place in range(len(target)):
        places[size] = place
        size += free[place]
    work = np.empty((size, size + 1))  # the last column is the target
    for i in range(size):
        for j in range(i, size):
            work[i, j] = gram[places[i], places[j]]
        work[i, i], work[i, size] = work[i, i] * (1 + 1e-10) + 1e-300, target[places[i]]
    for pivot in range(size):  # the matrix is symmetric, so its upper half is enough
        for i in range(pivot + 1, size):
            factor = work[pivot, i] / work[pivot, pivot]
            for j in range(i, size + 1):
                work[i, j] -= factor * work[pivot, j]
    for i in range(size - 1, -1, -1):
        for j in range(i + 1, size):
            work[i, size] -= work[i, j] * x[places[j]]
        x[places[i]] = work[i, size] / work[i, i]
    return x


@kernel(fastmath=True, error_model="numpy")
def nnls(gram: Doubles, target: Doubles) -> Doubles:
    """Minimise ``x @ gram @ x - 2 * target @ x`` over x >= 0, by Lawson and Hanson's method."""
    size = len(target)
    x, free, gradient = np.zeros(size), np.zeros(size, np.bool_), np.empty(size)
    for _ in range(3 * size):
        entering, steepest, n_free = -1, 1e-12, 0
        for i in range(size):
            gradient[i] = target[i]
        for j in range(size):
            n_free += free[j]
            for i in range(size if free[j] else 0):
                gradient[i] -= gram[j, i] * x[j]
        for i in range(size):
            if gradient[i] > 0 and not free[i] and gradient[i] ** 2 > steepest * gram[i, i] > 0:
                entering, steepest = i, gradient[i] ** 2 / gram[i, i]
        if entering < 0 or n_free == MAX_PARTS:
            break
        free[entering] = True
        while _step_towards(x, solve_among(gram, target, free), free):
            pass
    return x


@kernel(error_model="numpy")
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
