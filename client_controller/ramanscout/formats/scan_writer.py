"""Write a scan so that no kill, at any moment, loses a point.

The HDF5 file is only ever replaced whole. Between replacements, points go to its journal.
"""

import glob
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np
from filelock import FileLock, Timeout
from google.protobuf.json_format import MessageToDict

from ramanscout.errors import InputError
from ramanscout.formats.identify import SCAN_FORMAT
from ramanscout.formats.journal import JournalWriter, journal_path, read_records
from ramanscout.formats.model_file import save_model
from ramanscout.formats.sampler_file import write_sampler
from ramanscout.formats.scan_store import VERSION, History, ScanRows, open_store, read_history
from ramanscout.formats.stamps import create_hdf5
from ramanscout.scan.events import StopReason
from ramanscout.scan.outcome import Outcome
from ramanscout.scan.plan_file import plan_text
from ramanscout.scan.points import point_type
from ramanscout.scan.result import dose_image
from ramanscout.scan.setup import Setup
from ramanscout_shared.v1.scan_pb2 import MapMetadata
from ramanscout_shared.v1.spectrum_pb2 import Axis

if TYPE_CHECKING:
    from ramanscout.classify.model import Model

_COPY_VALUES = 1_000_000
_N_REPLACE_TRIES = 10


def check_new_scan(path: Path) -> None:
    """Refuse a name that is taken, by a file of any kind or by a journal with points."""
    if path.exists():
        raise InputError(
            f"{path} exists, and a scan never overwrites a file. Choose another name; "
            "if it is an unfinished scan, `ramanscout resume` goes on with it."
        )
    with suppress(FileNotFoundError), journal_path(path).open("rb") as journal:
        if any(record.HasField("measured") for _, record in read_records(journal)):
            raise InputError(
                f"{journal.name} holds an earlier scan's points. Delete it, or use another name."
            )


@contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Keep other programs from writing this scan. The system frees a killed one's lock."""
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_name(f".{path.name}.lock"))
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(f"{path} is being written by a running scan. Stop that first.") from None
    try:
        for half_written in path.parent.glob(f".{'[0-9a-f]' * 8}.{glob.escape(path.name)}"):
            half_written.unlink()  # by a writer that was killed; its points are in the journal
        yield
    finally:
        lock.release()
        with suppress(OSError):
            Path(lock.lock_file).unlink()


class ScanWriter:
    """Holds a scan open, for the ``sole_writer``. Until ``close``, records go to ``journal``."""

    def __init__(self, path: Path, setup: Setup, model: "Model | None", *, new: bool) -> None:
        self.path, self.setup, self.model = path, setup, model
        if new:
            check_new_scan(path)
            journal_path(path).write_bytes(b"")
            no_points = np.zeros(0, point_type(len(setup.class_names)))
            self.history, generation = History(no_points, [], [], [], np.dtype("u2")), 0
            self._write(self.history, generation, StopReason.OPEN, None)
        else:
            with open_store(path) as (file, _):
                if file.attrs["stop_reason"] != StopReason.OPEN:
                    journal_path(path).write_bytes(b"")
            self.history, generation = self._take_in_journal(StopReason.OPEN, None)
        self.journal = JournalWriter(journal_path(path))
        self.journal.append(metadata=self._metadata(generation))

    def close(self, reason: StopReason, outcome: Outcome | None) -> None:
        """Move the journal's points into the file. If that fails, they stay in the journal."""
        self.journal.close()
        self._take_in_journal(reason, outcome)
        with suppress(PermissionError):  # Windows, while it is being read: it is spent anyway
            journal_path(self.path).unlink()

    def _take_in_journal(self, reason: StopReason, outcome: Outcome | None) -> tuple[History, int]:
        with open_store(self.path) as (file, journal):
            history = read_history(self.path, file, journal)
            generation = int(file.attrs["generation"]) + 1
        _patiently(lambda: self._write(history, generation, reason, outcome))
        history.offsets = []
        return history, generation

    def _write(
        self, history: History, generation: int, reason: StopReason, outcome: Outcome | None
    ) -> None:
        with create_hdf5(self.path, SCAN_FORMAT, VERSION, protect=False) as file:
            file.attrs.update(generation=generation, stop_reason=reason.value)
            _write_setup(file, self.setup)
            if self.model is not None:
                save_model(self.model, file.create_group("model"))
            _write_history(file, history, ScanRows(self.path, history, len(self.setup.axis)))
            dose_s = dose_image(history.points, self.setup.plan.field.shape)
            _write_arrays(file, {"dose_s": dose_s})
            if outcome is not None:
                _write_arrays(file.create_group("map"), vars(outcome))

    def _metadata(self, generation: int) -> MapMetadata:
        field = self.setup.plan.field
        return MapMetadata(
            format_version=VERSION,
            scan_id=self.setup.scan_id,
            generation=generation,
            rows=field.rows,
            cols=field.cols,
            row_step_um=field.pixel_um[0],
            col_step_um=field.pixel_um[1],
            axis=Axis(values=self.setup.axis, unit=self.setup.axis_unit),
        )


def _patiently(write: Callable[[], None]) -> None:
    """Windows refuses to replace a file while another program reads it."""
    for _ in range(_N_REPLACE_TRIES - 1):
        with suppress(PermissionError):
            return write()
        time.sleep(0.2)
    return write()


def _write_setup(file: h5py.File, setup: Setup) -> None:
    file.attrs.update(
        scan_id=setup.scan_id,
        class_names=np.array(setup.class_names, dtype=h5py.string_dtype()),
        detector=json.dumps(setup.detector),
        versions=json.dumps(setup.versions),
        guide_time_s=setup.guide_time_s,
    )
    file["plan"] = plan_text(setup.plan)
    file["calibration"] = setup.calibration.model_dump_json()
    if setup.sampler_model is not None:
        write_sampler(setup.sampler_model, file.create_group("sampler"))
    file["axis"] = setup.axis
    file["axis"].attrs["unit"] = setup.axis_unit
    _write_arrays(file, {"mask": setup.mask, "guide": setup.guide, "truth": setup.truth})


def _write_history(file: h5py.File, history: History, rows: ScanRows) -> None:
    points, n_bands = history.points, rows.shape[1]
    for name in points.dtype.names or ():
        file[f"points/{name}"] = points[name]
    file["estimates"] = np.array(history.estimates).reshape(-1, 4)
    file["notices"] = np.array(history.notices, dtype=h5py.string_dtype())
    file.attrs["planned"] = json.dumps([MessageToDict(point) for point in history.planned])
    frames = file.create_dataset("frames", (points["n_frames"].sum(), n_bands), history.count_type)
    step, done = max(_COPY_VALUES // (n_bands * int(points["n_frames"].max(initial=1))), 1), 0
    for start in range(0, len(points), step):
        part = rows.frames(start, min(start + step, len(points)))
        frames[done : done + len(part)] = part
        done += len(part)


def _write_arrays(group: h5py.Group, arrays: dict[str, Any]) -> None:
    for name, array in arrays.items():
        if array is not None:
            group.create_dataset(name, data=array, compression="gzip" if np.ndim(array) else None)
