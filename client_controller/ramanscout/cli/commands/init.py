from pathlib import Path
from typing import Annotated

import typer

from ramanscout.cli.output import AsJson, emit
from ramanscout.errors import InputError

_STARTING_POINT = {
    "spectrometer": {"laser_nm": 785.0},
    "field": {"rows": 128, "cols": 128, "pixel_um": 1.2, "um_per_volt": 500.0},
    "exposure": {"frame_s": 0.5},
}


def init(
    plan: Annotated[Path, typer.Argument(help="The plan to write.")] = Path("plan.toml"),
    as_json: AsJson = False,
) -> None:
    """Write a plan with every setting explained, to edit for your instrument.

    Example: ramanscout init plan.toml
    """
    if plan.exists():
        raise InputError(f"{plan} exists. Choose another name, or delete it.")

    from ramanscout.formats.outputs import atomic_write
    from ramanscout.scan.plan_file import make_plan, plan_text

    with atomic_write(plan) as temporary:
        temporary.write_text(plan_text(make_plan(_STARTING_POINT)), encoding="utf-8")
    text = (
        f"Wrote {plan}. Set the laser line, the mirrors' channels and limits, and um_per_volt "
        f"for your instrument, then run: ramanscout check {plan}"
    )
    emit({"plan": plan}, text, as_json)
