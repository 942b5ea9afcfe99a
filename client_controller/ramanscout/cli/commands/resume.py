from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ramanscout.cli import scanning
from ramanscout.cli.output import AsJson, emit
from ramanscout.shares import parse_share


def resume(
    file: Annotated[Path, typer.Argument(help="The scan to go on with.")],
    until: scanning.Until = None,
    plan: Annotated[
        Path | None,
        typer.Option(help="Take the instrument's tables from this plan, if they have changed."),
    ] = None,
    view: scanning.View = False,
    as_json: AsJson = False,
) -> None:
    """Finish an interrupted scan as it was ordered, or go on past its stop.

    Example: ramanscout resume scan.h5 --until 35%
    """
    if until is not None:
        parse_share(until)

    from ramanscout.formats.scan_file import open_scan
    from ramanscout.scan.plan_file import load_plan
    from ramanscout.scan.running import resume_scan

    earlier = open_scan(file)
    instrument = load_plan(plan) if plan else None
    go_on = partial(resume_scan, file, until=until, instrument=instrument)
    result = scanning.watch(go_on, file, view)
    summary = result.summary()
    text = scanning.describe(summary)
    if earlier.reason.complete and result.n_measured > earlier.n_measured and result.model:
        differing = earlier.outcome.reconstruction != result.outcome.reconstruction
        summary["changed_since_stop"] = changed = differing.sum() / result.n_pixels
        text += f"\n{changed:.2%} of the pixels have changed class since the earlier stop."
    emit(summary, text, as_json)
