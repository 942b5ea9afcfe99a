"""The table of a scan's exposures: one row for each, in the order that they were made."""

import numpy as np
from numpy.typing import NDArray

from ramanscout.labels import NO_DATA
from ramanscout_shared.v1 import scan_pb2 as pb

Points = NDArray[np.void]

_PLANNED = {
    "purpose": "u1", "row": "i4", "col": "i4", "x_um": "f8", "y_um": "f8", "x_volts": "f8",
    "y_volts": "f8", "exposure_s": "f8", "n_frames": "i4", "read_before": "i8",
}  # fmt: skip
_MEASURED = {"time_s": "f8", "duration_s": "f8", "dose_s": "f8"}
_READ = {
    "label": "i2", "confidence": "f8", "share_noise": "f8", "intensity": "f8", "flags": "u1",
    "shift": "f8", "told": "?",
}  # fmt: skip


def point_type(n_classes: int) -> np.dtype[np.void]:
    """The columns are the fields of the journal's messages, and ``read``."""
    columns = _PLANNED | _MEASURED | _READ | {"read": "?"}
    return np.dtype([*columns.items(), ("shares", "f8", (n_classes,))])


def unread_row(point: pb.MeasuredPoint, dtype: np.dtype[np.void]) -> np.void:
    row = np.zeros(1, dtype)[0]
    for name in _PLANNED:
        row[name] = getattr(point.planned, name)
    for name in _MEASURED:
        row[name] = getattr(point, name)
    row["label"], row["shares"] = NO_DATA, np.nan
    return row


def enter_reading(row: np.void, reading: pb.PointReading) -> None:
    for name in _READ:
        row[name] = getattr(reading, name)
    row["read"], row["shares"] = True, list(reading.shares) or np.nan


def planned_of(index: int, row: np.void) -> pb.PlannedPoint:
    return pb.PlannedPoint(index=index, **{name: row[name].item() for name in _PLANNED})


def reading_of(row: np.void) -> pb.PointReading:
    shares = row["shares"][np.isfinite(row["shares"])]
    return pb.PointReading(shares=shares, **{name: row[name].item() for name in _READ})
