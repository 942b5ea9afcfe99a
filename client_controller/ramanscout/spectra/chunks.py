"""Working through many spectra a chunk at a time, on all cores."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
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


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """numpy and scipy each bring a BLAS, whose waiting threads hold up the other's and ours."""
    with _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas"):
        yield


@lru_cache(1)
def _thread_pools(n_modules: int) -> ThreadpoolController:
    """Looking for the libraries takes longer than a small job, so it waits for a new import."""
    return ThreadpoolController()


def on_all_cores(n_spectra: int, n_bands: int, work: Callable[[slice], None]) -> None:
    """Call ``work`` on consecutive runs of rows, on all cores. The kernels release the GIL."""
    chunks = runs(slice(0, n_spectra), n_bands, CHUNK_VALUES)
    if len(chunks) == 1:
        work(chunks[0])
        return
    pool = ThreadPoolExecutor(os.cpu_count())
    try:
        with one_blas_thread():
            list(pool.map(work, chunks))
    finally:
        pool.shutdown(cancel_futures=True)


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
