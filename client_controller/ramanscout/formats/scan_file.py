"""Open a scan file: finished, running or killed."""

import json
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ramanscout.formats.blocks import EAGER_BYTES
from ramanscout.formats.faults import reading_file
from ramanscout.formats.images import as_bytes
from ramanscout.formats.model_file import load_model
from ramanscout.formats.outputs import StrPath
from ramanscout.formats.sampler_file import load_sampler_model, read_sampler
from ramanscout.formats.scan_store import History, ScanRows, open_store, read_history
from ramanscout.scan.calibration import Calibration
from ramanscout.scan.events import StopReason
from ramanscout.scan.outcome import Outcome
from ramanscout.scan.plan_file import parse_plan
from ramanscout.scan.result import ScanResult
from ramanscout.scan.setup import Setup
from ramanscout.spectra.dataset import Overview, Spectra


def open_scan(path: StrPath) -> ScanResult:
    """A scan's points, map and settings, as they stand now."""
    path = Path(path)
    with reading_file(path), open_store(path) as (file, journal):
        setup, history = read_setup(file), read_history(path, file, journal)
        return ScanResult(
            path=path,
            setup=setup,
            model=load_model(file["model"]) if "model" in file else None,
            points=history.points,
            spectra=_spectra(path, setup, history),
            reason=StopReason(file.attrs["stop_reason"]),
            estimates=np.array(history.estimates).reshape(-1, 4),
            notices=history.notices,
            stored_outcome=_outcome(file["map"]) if "map" in file else None,
        )


def read_scan(path: StrPath) -> Spectra:
    """One spectrum for each exposure, with its frames summed. A pixel may repeat."""
    path = Path(path)
    with reading_file(path), open_store(path) as (file, journal):
        return _spectra(path, read_setup(file), read_history(path, file, journal))


def read_setup(file: h5py.File) -> Setup:
    plan = parse_plan(file["plan"].asstr()[()])
    return Setup(
        scan_id=file.attrs["scan_id"],
        plan=plan,
        calibration=Calibration.model_validate_json(file["calibration"][()]),
        axis=file["axis"][()],
        axis_unit=file["axis"].attrs["unit"],
        detector=json.loads(file.attrs["detector"]),
        class_names=tuple(file.attrs["class_names"]),
        versions=json.loads(file.attrs["versions"]),
        guide_time_s=float(file.attrs["guide_time_s"]),
        sampler_model=_sampler_model(file, plan.sampling.weights),
        **{name: file[name][()] for name in ("mask", "guide", "truth") if name in file},
    )


def _sampler_model(file: h5py.File, named: Path | None) -> Any:
    """A file without the model that its plan names does with the shipped one, if that is lost."""
    if "sampler" in file:
        return read_sampler(file["sampler"])
    return load_sampler_model(named) if named and named.exists() else None


def _outcome(group: h5py.Group) -> Outcome:
    return Outcome(
        group["reconstruction"][()],
        group["uncertainty"][()],
        group["area_fractions"][()],
        tuple(group["error"][()].tolist()) if "error" in group else None,
        float(group["largest_unseen_um"][()]),
    )


def _spectra(path: Path, setup: Setup, history: History) -> Spectra:
    points, plan = history.points, setup.plan
    rows = ScanRows(path, history, len(setup.axis))
    n_frames = np.unique(points["n_frames"]).tolist() or [plan.least_frames]
    alike, saturation = len(n_frames) == 1, setup.detector.get("saturation")
    return Spectra(
        rows if 8 * sum(n_frames) * np.prod(rows.shape) > EAGER_BYTES else rows[:],
        setup.axis,
        setup.axis_unit,
        shape=plan.field.shape,
        pixels=np.column_stack([points["row"], points["col"]]).astype(np.int64),
        positions_um=np.column_stack([points["x_um"], points["y_um"]]),
        pixel_size_um=plan.field.pixel_um,
        exposure_s=plan.exposure.frame_s * (n_frames[0] if alike else points["n_frames"]),
        laser_nm=plan.spectrometer.laser_nm,
        saturation=saturation and saturation * max(n_frames),
        class_names=setup.class_names,
        overview=_overview(setup),
        source=str(path),
        metadata={"detector": setup.detector.get("detector"), "scan_id": setup.scan_id},
    )


def _overview(setup: Setup) -> Overview | None:
    """The guide image, which lies on the scan's own grid."""
    if setup.guide is None:
        return None
    field = setup.plan.field
    (x, y), (half_y, half_x) = field.centre_um, np.multiply(field.shape, field.pixel_um) / 2
    return Overview(as_bytes(setup.guide), (x - half_x, x + half_x, y - half_y, y + half_y))
