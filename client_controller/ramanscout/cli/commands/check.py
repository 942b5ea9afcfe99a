from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from ramanscout.cli.output import AsJson, emit
from ramanscout.errors import InputError


def check(
    plan: Annotated[Path, typer.Argument(help="The plan to try.")],
    folder: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the scan will be saved, for the disk check.")
    ] = Path(),
    expose: Annotated[
        bool, typer.Option(help="Take one frame at a few random points of the specimen.")
    ] = True,
    as_json: AsJson = False,
) -> None:
    """Test a plan against the instrument, and estimate how long its scan will take.

    Example: ramanscout check plan.toml
    """
    from ramanscout.scan.plan_file import load_plan
    from ramanscout.scan.preflight import Preflight

    preflight = Preflight(load_plan(plan), folder, expose=expose)
    findings = preflight.run()
    last = findings[-1]
    result = {
        "ok": last.ok,
        "checks": [asdict(finding) for finding in findings],
        "duration_s": preflight.duration_s,
        "raster_time_s": preflight.raster_s,
    }
    lines = [f"ok      {it.check:<12} {it.text}" for it in findings if it.ok]
    emit(result, "\n".join([*lines, "Ready." if last.ok else f"FAILED  {last.check}"]), as_json)
    if not last.ok:
        raise InputError(last.text)
