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
    size = len(target)
    work = np.empty((size + 1, size))
    x = work[size]
    for i in range(size):
        x[i] = target[i] if free[i] else 0.0
        for j in range(i, size if free[i] else i):
            work[i, j] = gram[i, j] if free[j] else 0.0
        work[i, i] = gram[i, i] * (1 + 1e-10) + 1e-300
    for pivot in range(size):  # the matrix is symmetric, so its upper half is enough
        for i in range(pivot + 1, size if free[pivot] else 0):
            if free[i]:
                factor = work[pivot, i] / work[pivot, pivot]
                for j in range(i, size):
                    work[i, j] -= factor * work[pivot, j]
                x[i] -= factor * x[pivot]
    for i in range(size - 1, -1, -1):
        if free[i]:
            for j in range(i + 1, size):
                x[i] -= work[i, j] * x[j]
            x[i] /= work[i, i]
    return x


@kernel(fastmath=True, error_model="numpy")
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
        if entering < 0 or free.sum() == MAX_PARTS:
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
