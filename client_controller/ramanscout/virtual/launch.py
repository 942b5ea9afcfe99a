"""Starting the virtual microscope, with a folder that holds all that a scan of it needs."""

import hashlib
import itertools
import json
import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ramanscout.errors import InputError, InstrumentError
from ramanscout.formats.outputs import atomic_write
from ramanscout.instruments.settings import RigSettings
from ramanscout.scan.plan import Plan
from ramanscout.scan.plan_file import make_plan, plan_text
from ramanscout.virtual.stage import Choice, Staged

if TYPE_CHECKING:
    from ramanscout.virtual.microscope import VirtualMicroscope

PLAN, MODEL, TRUTH, MASK = "plan.toml", "model.h5", "truth.npy", "mask.npy"
RECORD = "virtual.json"
"""Marks a folder as ours. It has the ports, whose reuse lets a scan resume on a restarted
microscope, and the digest of each file as it was written."""
EDITED = "-edited-"


@contextmanager
def serve(
    choice: Choice, folder: Path, *, real_time: bool = False, overhead_s: float = 0.0
) -> Iterator[Plan]:
    """Serve from this process. The plan is written last, so once it is there all is ready."""
    staged = choice.stage()
    earlier = _claim(folder)
    edited = _clear(folder, earlier)
    ports = {key: earlier[key] for key in ("port", "daq_port") if isinstance(earlier.get(key), int)}
    tables: dict[str, Any] = {"field": {}}
    if choice.has_classes:
        # Training loads large libraries, whose memory a process of its own gives back.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(_train, choice, folder).result()
        tables = {"field": {"truth": TRUTH}, "classifier": {"model": MODEL}}
    if (index := getattr(staged.specimen, "index", None)) is not None:
        tables["sampling"] = {"revisit": False}
        if (index < 0).any():
            np.save(folder / MASK, index >= 0)
            tables["field"]["mask"] = MASK
    options = {"um_per_volt": staged.um_per_volt, "seed": choice.seed}
    options |= {"real_time": real_time, "overhead_s": overhead_s}
    with _start(staged, options, ports) as microscope:
        plan = plan_for(staged, microscope.settings, folder, **tables)
        text = plan_text(plan, folder)
        record: dict[str, Any] = {"port": microscope.port, "daq_port": microscope.daq.port}
        record |= {path.name: _digest(path.read_bytes()) for path in _written(folder)}
        record[PLAN] = _digest(text.encode())
        _write(folder / RECORD, json.dumps(record))
        for name, kept in edited.items():
            if name in earlier and record.get(name) == earlier[name]:  # the edits still apply
                kept.replace(folder / name)
        if not (folder / PLAN).exists():
            _write(folder / PLAN, text)
        yield plan


def plan_for(
    staged: Staged, settings: RigSettings, folder: Path = Path(), **tables: dict[str, Any]
) -> Plan:
    """A plan that scans the whole specimen. ``tables`` add or change keys."""
    rows, cols = staged.shape
    field = {"rows": rows, "cols": cols, "pixel_um": staged.pixel_um}
    whole: dict[str, Any] = settings.model_dump(mode="json") | {
        "field": field | {"um_per_volt": staged.um_per_volt},
        "exposure": {"frame_s": staged.exposure_s},
    }
    whole["spectrometer"]["laser_nm"] = staged.laser_nm
    return make_plan(whole | {n: whole.get(n, {}) | keys for n, keys in tables.items()}, folder)


def _written(folder: Path) -> list[Path]:
    return [path for name in (MODEL, TRUTH, MASK, PLAN) if (path := folder / name).exists()]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _claim(folder: Path) -> dict[str, Any]:
    """Make the folder ours, and give the record of the last virtual microscope there."""
    if not (folder / RECORD).exists():
        if taken := _written(folder):
            raise InputError(f"{taken[0]} exists, and would be overwritten. Use another folder.")
        _write(folder / RECORD, "{}")
    try:
        return dict(json.loads((folder / RECORD).read_bytes()))
    except (ValueError, TypeError):
        return {}


def _clear(folder: Path, record: dict[str, Any]) -> dict[str, Path]:
    """Delete the files that are still as we wrote them. Move the others aside, and say where."""
    edited = {}
    for path in _written(folder):
        if _digest(path.read_bytes()) == record.get(path.name):
            path.unlink()
        else:
            places = (path.with_stem(f"{path.stem}{EDITED}{n}") for n in itertools.count(1))
            edited[path.name] = path.replace(next(place for place in places if not place.exists()))
    return edited


def _start(staged: Staged, options: dict[str, Any], ports: dict[str, Any]) -> "VirtualMicroscope":
    # Loaded only now, so that its memory does not add to that of training.
    from ramanscout.virtual.microscope import VirtualMicroscope

    try:
        return VirtualMicroscope(staged.specimen, **options, **ports)
    except InstrumentError:  # another program has one of the ports by now
        return VirtualMicroscope(staged.specimen, **options)


def _train(choice: Choice, folder: Path) -> None:
    from ramanscout.virtual.training import write_model_and_truth

    write_model_and_truth(choice, folder / MODEL, folder / TRUTH)


def _write(path: Path, text: str) -> None:
    with atomic_write(path, protect=False) as temporary:
        temporary.write_bytes(text.encode())
