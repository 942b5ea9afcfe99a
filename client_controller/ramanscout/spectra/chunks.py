"""Working through many spectra a chunk at a time, on all cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

CHUNK_VALUES = 1_300_000
"""Given to a thread at a time."""
CACHED_VALUES = 160_000
"""Processed at a time, so that every step finds them in the processor's cache."""


def runs(rows: slice, n_bands: int, n_values: int) -> list[slice]:
    """Cut ``rows`` into consecutive runs of about ``n_values`` values."""
    size = max(1, n_values // n_bands)
    return [slice(at, min(at + size, rows.stop)) for at in range(rows.start, rows.stop, size)]


def on_all_cores(n_spectra: int, n_bands: int, work: Callable[[slice], None]) -> None:
    """Call ``work`` on consecutive runs of rows, on all cores. The kernels release the GIL."""
    chunks = runs(slice(0, n_spectra), n_bands, CHUNK_VALUES)
    if len(chunks) == 1:
        work(chunks[0])
        return
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        with _thread_pools().limit(limits=1, user_api="blas"):
            list(pool.map(work, chunks))
    finally:
        pool.shutdown(cancel_futures=True)


@cache
def _thread_pools() -> ThreadpoolController:
    """Looking for the loaded libraries takes longer than a small job."""
    return ThreadpoolController()


def gather(
    n_spectra: int, n_bands: int, work: Callable[[slice], Sequence[NDArray[Any]]]
) -> list[NDArray[Any]]:
    """What ``work`` would give for all rows at once, without its temporary arrays of that size."""
    if n_spectra * n_bands <= CACHED_VALUES:
        return list(work(slice(0, n_spectra)))
    whole = [np.empty((n_spectra, *part.shape[1:]), part.dtype) for part in work(slice(0, 1))]

    def fill(chunk: slice) -> None:
        for rows in runs(chunk, n_bands, CACHED_VALUES):
            for array, part in zip(whole, work(rows), strict=True):
                array[rows] = part

    on_all_cores(n_spectra, n_bands, fill)
    return whole
