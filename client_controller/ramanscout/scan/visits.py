"""What becomes of counts once they are on disk: more frames, or a word to the sampler."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from ramanscout.errors import InstrumentError
from ramanscout.formats.journal import JournalWriter
from ramanscout.formats.scan_store import ScanRows
from ramanscout.sampling.sampler import Sampler
from ramanscout.scan.exposure import FramePolicy
from ramanscout.scan.interpreter import Frames, Interpreter
from ramanscout.scan.itinerary import Itinerary, Pixel
from ramanscout.scan.motion import MotionWatch
from ramanscout.scan.outcome import tell
from ramanscout.scan.points import Points, planned_of, reading_of
from ramanscout.scan.reporter import Reporter
from ramanscout.spectra.quality import UNUSABLE, Flag
from ramanscout_shared.v1 import scan_pb2 as pb

MOST_UNUSABLE = 50


@dataclass(eq=False)
class Visits:
    """A visit is the exposures of one pixel that together give the sampler one answer."""

    sampler: Sampler
    interpreter: Interpreter
    policy: FramePolicy
    route: Itinerary
    motion: MotionWatch
    journal: JournalWriter
    reporter: Reporter
    n_read: int = 0
    _n_usable: int = 0
    _unread: deque[tuple[pb.PlannedPoint, Frames, float]] = field(default_factory=deque)
    _open: dict[Pixel, Frames] = field(default_factory=dict)

    def add(self, point: pb.PlannedPoint, counts: Frames, time_s: float) -> None:
        self._unread.append((point, counts, time_s))
        self.interpreter.watch(counts)

    def read(self, *, all_of_them: bool) -> None:
        """Read what has arrived, unless the interpreter would first see more."""
        while self._unread and (all_of_them or self.interpreter.ready):
            self._read(*self._unread.popleft())

    def recall(self, points: Points, rows: ScanRows, planned: list[pb.PlannedPoint]) -> None:
        """Take up an earlier run's totals, its unread points and its unfinished visits."""
        unfinished: dict[Pixel, list[int]] = {}
        for index, row in enumerate(points):
            point, time_s = planned_of(index, row), float(row["time_s"])
            self.route.recall(point)
            self.route.arrived(point, float(row["duration_s"]))
            pixel, reading = (point.row, point.col), reading_of(row)
            if not row["read"]:
                self._unread.append((point, rows.frames(index, index + 1), time_s))
                continue
            self._count(point, reading, time_s)
            if reading.told:
                unfinished.pop(pixel, None)
            elif point.purpose != pb.PURPOSE_DRIFT_CHECK:
                unfinished.setdefault(pixel, []).append(index)
        if self.n_read:
            self.interpreter.allow_for(float(points["shift"][self.n_read - 1]))
        for point in planned:
            self.route.recall(point)
        coming = [*planned, *(point for point, *_ in self._unread)]
        continued = {(p.row, p.col) for p in coming if p.purpose == pb.PURPOSE_MORE_FRAMES}
        for pixel, indices in unfinished.items():
            frames = np.concatenate([rows.frames(index, index + 1) for index in indices])
            if pixel in continued:
                self._open[pixel] = frames
            else:
                self._conclude(pixel, frames, self.interpreter.read(indices[-1], frames))

    def _read(self, point: pb.PlannedPoint, counts: Frames, time_s: float) -> None:
        pixel, frames = (point.row, point.col), counts
        if point.purpose == pb.PURPOSE_MORE_FRAMES:
            frames = np.concatenate([self._open.pop(pixel), counts])
        reading = self.interpreter.read(point.index, frames)
        if point.purpose == pb.PURPOSE_DRIFT_CHECK:
            self.journal.append(reading=reading)
        else:
            self._conclude(pixel, frames, reading)
        self._count(point, reading, time_s)
        self.reporter.point(point.index, pixel, counts, reading.label)
        if self.n_read == MOST_UNUSABLE and not self._n_usable:
            clipped = reading.flags & Flag.SATURATED
            cause = "saturate: shorten frame_s" if clipped else "are empty: check the detector"
            raise InstrumentError(f"All of the first {MOST_UNUSABLE} spectra {cause}.")

    def _conclude(self, pixel: Pixel, frames: Frames, reading: pb.PointReading) -> None:
        """Tell the sampler, unless the class is unclear and more frames are allowed."""
        n_more = 0 if pixel in self._open else self.policy.more_frames(reading, len(frames))
        if self.route.return_to(pixel, n_more, pb.PURPOSE_MORE_FRAMES):
            self._open[pixel] = frames
        else:
            reading.told = True
            tell(self.sampler, pixel, reading)
        self.journal.append(reading=reading)

    def _count(self, point: pb.PlannedPoint, reading: pb.PointReading, time_s: float) -> None:
        pixel = (point.row, point.col)
        self.n_read += 1
        self._n_usable += not reading.flags & UNUSABLE
        self.reporter.count(pixel)
        if point.purpose == pb.PURPOSE_DRIFT_CHECK:
            self.motion.revisited(pixel, reading, time_s)
        elif reading.told:
            self.motion.observe(pixel, reading, time_s)
