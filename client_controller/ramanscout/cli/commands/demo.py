import itertools
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ramanscout.cli import scanning
from ramanscout.cli.output import AsJson, emit, note
from ramanscout.errors import InputError

if TYPE_CHECKING:
    from ramanscout.scan.result import ScanResult

_WATCHED_POINT_S = 0.04
"""Slow enough for a person to see the map form."""


def demo(
    map_path: Annotated[
        Path | None, typer.Option("--map", metavar="FILE", help="Replay this recorded map.")
    ] = None,
    specimen: Annotated[str, typer.Option(help="particles or tissue.")] = "particles",
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="For scan.h5 and report.html. A new demo folder if absent."
        ),
    ] = None,
    sampler: scanning.SamplerName = None,
    target_error: scanning.TargetError = None,
    until: scanning.Until = None,
    size: Annotated[int, typer.Option(min=8, max=512, help="Pixels along each side.")] = 128,
    seed: Annotated[int, typer.Option(min=0, help="Of the specimen, noise and sampler.")] = 0,
    view: scanning.View = False,
    as_json: AsJson = False,
) -> None:
    """Start the virtual microscope, scan its specimen and write a report.

    Example: ramanscout demo --sampler slads --until 15%
    """
    from ramanscout.virtual.process import virtual_process

    changes = scanning.sampling_changes(sampler, target_error, until, seed)
    if specimen.lower() not in ("particles", "tissue"):
        raise InputError(f"There is no demo specimen {specimen!r}. Use particles or tissue.")
    folder = out or _fresh_folder()
    if (path := folder / "scan.h5").exists():
        raise InputError(f"{path} exists, and is never overwritten. Give another --out.")
    options = [f"--specimen={specimen}", f"--size={size}", f"--seed={seed}"]
    note("Starting the virtual microscope and training its classifier.")
    with virtual_process(folder, options + [f"--map={map_path}"] * bool(map_path)) as plan_path:
        summary = _scan(plan_path, changes, path, view).summary()

    from ramanscout.report.html import write_report

    summary["report"] = str(folder / "report.html")
    write_report(path, folder / "report.html")
    text = scanning.describe(summary)
    if map_path is None:
        text += "\nThe spectra are simulated."
    if specimen.lower() == "tissue":
        text += " RamanScout is a research tool, not a diagnostic device."
    emit(summary, text, as_json)


def _fresh_folder() -> Path:
    names = itertools.chain(["demo"], (f"demo-{number}" for number in itertools.count(2)))
    return next(Path(name) for name in names if not Path(name).exists())


def _scan(plan_path: Path, changes: dict[str, Any], path: Path, view: bool) -> "ScanResult":
    from ramanscout.scan.plan_file import amend, load_plan
    from ramanscout.scan.running import run_scan

    plan = amend(load_plan(plan_path), sampling=changes)
    pace = [lambda _: time.sleep(_WATCHED_POINT_S)] if view else []

    def run(control: Any, listeners: list[Any]) -> "ScanResult":
        return run_scan(plan, path, control=control, listeners=listeners + pace)

    return scanning.watch(run, path, view)
