"""Noticing that the specimen has moved, by going back to points on edges."""

import numpy as np

from ramanscout.errors import InstrumentError
from ramanscout.labels import NO_DATA
from ramanscout.scan.itinerary import Pixel
from ramanscout_shared.v1.scan_pb2 import PointReading

N_ANCHORS = 12
_LEAST_ANCHORS = 4
_MOVED_SHARE = 0.3
"""Of the anchors. A move changes only the edges that lie across it."""
_SHARE_CHANGE = 0.35
"""What a move of half the beam's width does to the shares at an edge."""
_SURE = 0.99


class MotionWatch:
    """The first edge points of a scan are its anchors.

    An edge point has mixed shares or, without shares, a sure label that a neighbour lacks.
    """

    def __init__(self, shape: tuple[int, int], every_s: float) -> None:
        self._every_s = every_s
        self._gap = max(shape) / 16
        self._labels = np.full(shape, NO_DATA, np.int16)
        self._anchors: dict[Pixel, PointReading] = {}
        self._checked_at: float | None = None
        self._changed: list[bool] = []
        self._n_awaited = 0
        self._suspected = False

    def observe(self, pixel: Pixel, reading: PointReading, time_s: float) -> None:
        """Take note of an ordinary point."""
        self._checked_at = self._checked_at or time_s
        if len(self._anchors) < N_ANCHORS and self._on_edge(pixel, reading):
            gaps = (max(abs(pixel[0] - row), abs(pixel[1] - col)) for row, col in self._anchors)
            if all(gap > self._gap for gap in gaps):
                self._anchors[pixel] = reading

    def due(self, now_s: float) -> list[Pixel]:
        """The anchors, if it is time to revisit them. Follow it with ``expect``."""
        if self._n_awaited or len(self._anchors) < _LEAST_ANCHORS or self._checked_at is None:
            return []
        if not self._suspected and now_s - self._checked_at < self._every_s:
            return []
        self._checked_at = now_s
        return list(self._anchors)

    def expect(self, n_points: int) -> None:
        self._n_awaited, self._changed = n_points, []
        self._suspected &= n_points > 0

    def revisited(self, pixel: Pixel, reading: PointReading, time_s: float) -> None:
        """Ends the scan when two checks in a row find the edges changed."""
        self._checked_at = time_s
        if not self._n_awaited or pixel not in self._anchors:  # a check of an earlier run
            return
        self._changed.append(_differs(self._anchors[pixel], reading))
        self._n_awaited -= 1
        if self._n_awaited:
            return
        moved = sum(self._changed) >= max(_MOVED_SHARE * len(self._changed), 2)
        if moved and self._suspected:
            raise InstrumentError(
                f"The specimen has moved or changed: {sum(self._changed)} of "
                f"{len(self._changed)} edge points no longer read as they did. Put it back and "
                "resume, or let it settle and start a new scan."
            )
        self._suspected = moved

    def _on_edge(self, pixel: Pixel, reading: PointReading) -> bool:
        if reading.shares:
            return max(reading.shares) < 0.7 and reading.share_noise < 0.1
        if reading.confidence < _SURE:
            return False
        (row, col), self._labels[pixel] = pixel, reading.label
        near = self._labels[max(row - 1, 0) : row + 2, max(col - 1, 0) : col + 2]
        return bool(((near != NO_DATA) & (near != reading.label)).any())


def _differs(before: PointReading, after: PointReading) -> bool:
    if before.shares and after.shares:
        change = np.abs(np.subtract(before.shares, after.shares)).max()
        return bool(
            change > max(_SHARE_CHANGE, 3 * np.hypot(before.share_noise, after.share_noise))
        )
    return after.confidence >= _SURE and after.label != before.label
