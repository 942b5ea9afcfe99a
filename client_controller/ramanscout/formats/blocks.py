"""Spectra that stay on disk until asked for."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ramanscout.errors import InputError
from ramanscout.formats.faults import require_bytes
from ramanscout.formats.limits import MAX_BANDS, MAX_SPECTRA, check_limit
from ramanscout.spectra.dataset import Block

EAGER_BYTES = 16_000_000
"""Smaller sets are loaded at once, so that they outlive their file."""


class LazyRows(ABC):
    """A ``Block`` for any store that can read runs of consecutive rows."""

    shape: tuple[int, int]

    @abstractmethod
    def read_runs(self, starts: list[int], stops: list[int]) -> NDArray[Any]:
        """The rows of each run, one run after another."""

    def __getitem__(self, rows: Any, /) -> NDArray[Any]:
        every = range(self.shape[0])
        if isinstance(rows, int | np.integer):
            return self.read_runs([every[rows]], [every[rows] + 1])[0]
        if isinstance(rows, slice) and (run := every[rows]).step == 1:
            return self.read_runs([run.start], [run.start + len(run)])
        wanted, order = np.unique(self._indices(rows), return_inverse=True)
        if not len(wanted):
            return self.read_runs([0], [0])
        gaps = np.flatnonzero(np.diff(wanted) > 1)
        starts, stops = wanted[np.r_[0, gaps + 1]], wanted[np.r_[gaps, -1]] + 1
        return self.read_runs(starts.tolist(), stops.tolist())[order]

    def _indices(self, rows: Any) -> NDArray[np.intp]:
        n_rows = self.shape[0]
        if isinstance(rows, slice):
            return np.arange(*rows.indices(n_rows))
        rows = np.asarray(rows)
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows.astype(np.intp)
        if rows.size and not -n_rows <= rows.min() <= rows.max() < n_rows:
            raise IndexError(f"There are only {n_rows} spectra.")
        return rows % n_rows


@dataclass(eq=False)
class FileRows(LazyRows):
    """Rows at a fixed stride in a file.

    They are read, not memory-mapped: mapped pages would stay resident, and a file that
    shrank would kill the process. Holding no handle, this also pickles and suits threads.
    """

    path: Path
    offset: int
    shape: tuple[int, int]
    dtype: np.dtype[Any]
    stride: int

    def read_runs(self, starts: list[int], stops: list[int]) -> NDArray[Any]:
        row_bytes = self.shape[1] * self.dtype.itemsize
        raw = np.empty((sum(stops) - sum(starts), self.stride), np.uint8)
        done = 0
        with self.path.open("rb") as file:
            for start, stop in zip(starts, stops, strict=True):
                file.seek(self.offset + start * self.stride)
                needed = (stop - start - 1) * self.stride + row_bytes
                if file.readinto(raw[done : done + stop - start].reshape(-1).data) < needed:
                    raise InputError(f"{self.path} shrank while it was open. Read it again.")
                done += stop - start
        rows = np.ascontiguousarray(raw[:, :row_bytes]).view(self.dtype)
        return rows.astype(self.dtype.newbyteorder("="), copy=False)


@dataclass(eq=False)
class ScatteredRows(LazyRows):
    """Rows that each have their own place in a file."""

    path: Path
    offsets: NDArray[np.int64]
    shape: tuple[int, int]
    dtype: np.dtype[Any]

    def read_runs(self, starts: list[int], stops: list[int]) -> NDArray[Any]:
        offsets = np.concatenate([self.offsets[a:b] for a, b in zip(starts, stops, strict=True)])
        rows = np.empty((len(offsets), self.shape[1]), self.dtype)
        with self.path.open("rb", buffering=0) as file:
            for row, offset in zip(rows, offsets.tolist(), strict=True):
                file.seek(offset)
                if file.readinto(row.data) < row.nbytes:
                    raise InputError(f"{self.path} shrank while it was open. Read it again.")
        return rows


def scattered_rows(path: Path, offsets: NDArray[np.int64], n_bands: int, dtype: DTypeLike) -> Block:
    """Little-endian spectra at ``offsets``, which the caller has checked against the file."""
    check_limit(n_bands, MAX_BANDS, "bands")
    rows = ScatteredRows(path.resolve(), offsets, (len(offsets), n_bands), np.dtype(dtype))
    return rows if len(offsets) * n_bands * rows.dtype.itemsize > EAGER_BYTES else rows[:]


def file_rows(
    path: Path, offset: int, shape: tuple[int, int], dtype: DTypeLike, stride: int | None = None
) -> Block:
    """The spectra that a header describes, once the file is known to hold them."""
    n_spectra, n_bands = int(shape[0]), int(shape[1])
    row_bytes = n_bands * np.dtype(dtype).itemsize
    stride = int(stride or row_bytes)
    if n_spectra < 1 or n_bands < 1 or stride < row_bytes:
        raise InputError(f"it holds no spectra: its header gives {n_spectra} of {n_bands} bands.")
    end = offset + (n_spectra - 1) * stride + row_bytes
    require_bytes(path, end, f"{n_spectra:,} spectra of {n_bands:,} bands")
    check_limit(n_spectra, MAX_SPECTRA, "spectra")
    check_limit(n_bands, MAX_BANDS, "bands")
    stride = stride if n_spectra > 1 else row_bytes
    rows = FileRows(path.resolve(), offset, (n_spectra, n_bands), np.dtype(dtype), stride)
    return rows if n_spectra * row_bytes > EAGER_BYTES else rows[:]
