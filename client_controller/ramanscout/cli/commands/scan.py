from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ramanscout.cli import scanning
from ramanscout.cli.output import AsJson, emit
from ramanscout.errors import InputError


def scan(
    plan: Annotated[Path, typer.Argument(help="The plan, as `init` or `virtual` writes it.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The scan file to make.")],
    sampler: scanning.SamplerName = None,
    target_error: scanning.TargetError = None,
    until: scanning.Until = None,
    survey: Annotated[
        bool,
        typer.Option("--survey", help="Use no model: take long exposures to label and train on."),
    ] = False,
    seed: Annotated[int | None, typer.Option(min=0, help="Of the sampler's choices.")] = None,
    view: scanning.View = False,
    as_json: AsJson = False,
) -> None:
    """Scan a specimen sparsely, until the map is good enough.

    Example: ramanscout scan plan.toml --out scan.h5 --target-error 1%
    """
    changes = scanning.sampling_changes(sampler, target_error, until, seed)

    from ramanscout.scan.plan_file import amend, load_plan
    from ramanscout.scan.running import run_scan

    order = amend(load_plan(plan), sampling=changes)
    if survey:
        order = amend(order, classifier={"model": None}, sampling={"until": until})
    if order.is_survey and (
        sampler or target_error or (order.sampling.target_error and not survey)
    ):
        raise InputError(
            "A sampler or a target error needs a model: set [classifier] model in the plan. "
            "To measure spectra to train one on, use --survey alone."
        )
    summary = scanning.watch(partial(run_scan, order, out), out, view).summary()
    text = scanning.describe(summary)
    if order.is_survey:
        text += f"\nThis was a survey, with no model. Label it with: ramanscout view {out}"
    emit(summary, text, as_json)
