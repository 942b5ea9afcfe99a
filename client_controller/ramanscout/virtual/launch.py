"""Starting the virtual microscope, with a folder that holds all that a scan of it needs."""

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
PORTS = "virtual.json"
"""Marks a folder as ours. Reusing its ports lets a scan resume on a restarted microscope."""


@contextmanager
def serve(
    choice: Choice, folder: Path, *, real_time: bool = False, overhead_s: float = 0.0
) -> Iterator[Plan]:
    """Serve from this process. The plan is written last, so once it is there all is ready."""
    staged = choice.stage()
    ports = _claim(folder)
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
        ports = {"port": microscope.port, "daq_port": microscope.daq.port}
        _write(folder / PORTS, json.dumps(ports))
        _write(folder / PLAN, plan_text(plan, folder))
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


def _claim(folder: Path) -> dict[str, int]:
    """Clear what an earlier virtual microscope wrote, and give its ports."""
    written = [folder / name for name in (PLAN, MODEL, TRUTH, MASK)]
    if not (folder / PORTS).exists():
        if taken := [path for path in written if path.exists()]:
            raise InputError(f"{taken[0]} exists, and would be overwritten. Use another folder.")
        _write(folder / PORTS, "{}")
    for path in written:
        path.unlink(missing_ok=True)
    try:
        stored = json.loads((folder / PORTS).read_bytes())
        return {key: int(stored[key]) for key in ("port", "daq_port")}
    except (ValueError, LookupError, TypeError):
        return {}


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
        temporary.write_text(text, encoding="utf-8")
