"""Counts between NumPy and the wire."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout_shared.v1 import spectrum_pb2 as pb

_DTYPES: dict[pb.CountType, np.dtype[Any]] = {
    pb.COUNT_TYPE_UINT16: np.dtype("<u2"),
    pb.COUNT_TYPE_INT32: np.dtype("<i4"),
    pb.COUNT_TYPE_FLOAT32: np.dtype("<f4"),
    pb.COUNT_TYPE_FLOAT64: np.dtype("<f8"),
}
_TYPES = {dtype: count_type for count_type, dtype in _DTYPES.items()}


def pack_counts(frames: NDArray[Any]) -> pb.Counts:
    """Pack [n_frames, n_bands]. A type that the wire lacks goes as float64, which loses nothing."""
    count_type = _TYPES.get(frames.dtype, pb.COUNT_TYPE_FLOAT64)
    data = frames.astype(_DTYPES[count_type], copy=False).tobytes()
    return pb.Counts(type=count_type, n_bands=frames.shape[-1], data=data)


def unpack_counts(counts: pb.Counts) -> NDArray[Any]:
    """Give a read-only [n_frames, n_bands]."""
    return np.frombuffer(counts.data, _DTYPES[counts.type]).reshape(-1, counts.n_bands)
