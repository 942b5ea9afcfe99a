"""A scan's points, gathered from its HDF5 file and from the journal that continues it."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

import h5py
import numpy as np
from google.protobuf.json_format import ParseDict
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.blocks import LazyRows
from ramanscout.formats.identify import SCAN_FORMAT
from ramanscout.formats.journal import journal_path, read_record, read_records
from ramanscout.formats.stamps import open_hdf5
from ramanscout.scan.events import StopReason
from ramanscout.scan.points import Points, enter_reading, point_type, unread_row
from ramanscout_shared.arrays import unpack_counts
from ramanscout_shared.v1 import scan_pb2 as pb

VERSION = 1


@dataclass
class History:
    """What grows as a scan runs."""

    points: Points
    estimates: list[tuple[float, float, float, float]]
    notices: list[str]
    planned: list[pb.PlannedPoint]
    """Points whose counts never arrived. The server may still hold them."""
    count_type: np.dtype[Any]
    offsets: list[int] = field(default_factory=list)
    """Where the last rows of ``points`` lie in the journal."""


@contextmanager
def open_store(path: Path) -> Iterator[tuple[h5py.File, BinaryIO | None]]:
    """The scan file and its journal.

    The journal is opened first: if the scan ends between the two, its points are in the file.
    """
    with ExitStack() as stack:
        try:
            journal = stack.enter_context(journal_path(path).open("rb"))
        except FileNotFoundError:
            journal = None
        yield stack.enter_context(open_hdf5(path, SCAN_FORMAT, VERSION)), journal


def read_history(path: Path, file: h5py.File, journal: BinaryIO | None) -> History:
    points = np.zeros(len(file["points/row"]), point_type(len(file.attrs["class_names"])))
    for name in points.dtype.names or ():
        points[name] = file["points"][name][()]
    history = History(
        points,
        list(map(tuple, file["estimates"][()].tolist())),
        list(file["notices"].asstr()[()]),
        [ParseDict(point, pb.PlannedPoint()) for point in json.loads(file.attrs["planned"])],
        file["frames"].dtype,
    )
    if file.attrs["stop_reason"] != StopReason.OPEN:
        return history
    if journal is None:
        raise InputError(
            f"{path} is unfinished, and its latest points are in {journal_path(path).name}, which "
            "is missing. Put that file beside it, or an empty one of that name if it is lost."
        )
    records = read_records(journal)
    if (first := next(records, None)) is not None:
        if first[1].metadata.scan_id != file.attrs["scan_id"]:
            raise InputError(f"{journal.name} belongs to another scan. Put {path.name}'s there.")
        if first[1].metadata.generation == file.attrs["generation"]:
            _continue(history, records)
    return history


def _continue(history: History, records: Iterator[tuple[int, pb.JournalRecord]]) -> None:
    points, n_points = history.points, len(history.points)
    planned = {point.index: point for point in history.planned}
    for offset, record in records:
        match record.WhichOneof("entry"):
            case "planned":
                planned[record.planned.index] = record.planned
            case "measured":
                if n_points == len(points):
                    points = np.concatenate([points, np.zeros(n_points + 256, points.dtype)])
                points[n_points] = unread_row(record.measured, points.dtype)
                planned.pop(n_points, None)
                counts = unpack_counts(record.measured.counts)
                history.count_type = np.promote_types(history.count_type, counts.dtype)
                history.offsets.append(offset)
                n_points += 1
            case "reading":
                enter_reading(points[record.reading.index], record.reading)
            case "estimate":
                at = record.estimate
                history.estimates.append((at.n_measured, at.value, at.low, at.high))
            case "notice":
                history.notices.append(record.notice)
    history.points, history.planned = points[:n_points], list(planned.values())


class ScanRows(LazyRows):
    """The counts of a scan's points. It holds no file open, so the scan may end meanwhile."""

    def __init__(self, path: Path, history: History, n_bands: int) -> None:
        self.shape = (len(history.points), n_bands)
        self._path = path.absolute()
        self._first_frame = np.concatenate([[0], np.cumsum(history.points["n_frames"])])
        self._offsets = np.array(history.offsets)
        self._type = np.promote_types(history.count_type, np.float32)

    def read_runs(self, starts: list[int], stops: list[int]) -> NDArray[Any]:
        """Each point's frames, summed."""
        sums = [np.empty((0, self.shape[1]), self._type)]
        with open_store(self._path) as store:
            for start, stop in zip(starts, stops, strict=True):
                frames = self._frames(*store, start, stop)
                firsts = self._first_frame[start:stop] - self._first_frame[start]
                sums.append(
                    frames if len(frames) == len(firsts) else np.add.reduceat(frames, firsts)
                )
        return np.concatenate(sums)

    def frames(self, start: int, stop: int) -> NDArray[Any]:
        """The frames of a run of points, one by one."""
        with open_store(self._path) as store:
            return self._frames(*store, start, stop)

    def _frames(
        self, file: h5py.File, journal: BinaryIO | None, start: int, stop: int
    ) -> NDArray[Any]:
        parts = [file["frames"][self._first_frame[start] : self._first_frame[stop]]]
        for row in range(max(start, len(file["points/row"])), stop):
            record = None
            if journal is not None:
                journal.seek(self._offsets[row - self.shape[0]])
                record = read_record(journal)
            if record is None:
                raise InputError(f"{self._path} changed while it was open. Read it again.")
            parts.append(unpack_counts(record.measured.counts))
        return np.concatenate(parts, dtype=self._type)
