import importlib.util
from pathlib import Path
from typing import Annotated, Any

import typer

from ramanscout.cli.output import AsJson, emit
from ramanscout.errors import InputError

_LARGEST_SIDE = 512
_FINE_TUNING_RATE = 1.5e-4


def train_sampler(
    images: Annotated[list[Path], typer.Argument(help="Label images like your specimens.")],
    out: Annotated[Path, typer.Option(help="The sampler's file.")] = Path("sampler.h5"),
    sampler: Annotated[
        str, typer.Option(help="slads, or scout to fine-tune it (needs the train extra).")
    ] = "slads",
    continuous: Annotated[bool, typer.Option(help="The images hold values (slads).")] = False,
    c: Annotated[
        list[float] | None, typer.Option("--c", min=0.1, help="Values of c to try (slads).")
    ] = None,
    steps: Annotated[int, typer.Option(min=1, help="Training steps (scout).")] = 1500,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    as_json: AsJson = False,
) -> None:
    """Fit a sampler to your own images, for a plan's sampler model or for simulate.

    Example: ramanscout train-sampler a.png b.png --sampler scout --out sampler.h5
    """
    from ramanscout.formats.outputs import check_output
    from ramanscout.formats.sampler_file import save_sampler_model
    from ramanscout.formats.truth import read_truth

    sampler = sampler.strip().lower()
    if sampler not in ("slads", "scout") or (continuous and sampler == "scout"):
        raise InputError("Only slads, and scout on labels, learn. Choose one with --sampler.")
    check_output(out, images)
    truths = [read_truth(path, continuous) for path in images]
    for path, truth in zip(images, truths, strict=True):
        if min(truth.shape[:2]) < 8 or truth.min() == truth.max():
            raise InputError(f"{path} is flat or under 8 pixels wide. Give one with structure.")
        if not continuous and truth.min() < 0:
            raise InputError(f"{path} has pixels without a class. Crop them off.")
    result: dict[str, Any] = {"sampler": sampler, "file": out}
    if sampler == "slads":
        from ramanscout.sampling.learning.fit_slads import C_VALUES, fit_slads

        middles = [
            truth[
                *(
                    slice(max(n - _LARGEST_SIDE, 0) // 2, (n + _LARGEST_SIDE) // 2)
                    for n in truth.shape[:2]
                )
            ]
            for truth in truths
        ]
        model = fit_slads(middles, c or C_VALUES, seed)
        save_sampler_model(model, out)
        result |= {"c": model.c, "errors": model.errors, "thresholds": model.thresholds}
        emit(result, f"Chose c = {model.c:g}. Wrote {out}", as_json)
    else:
        save_sampler_model(_fine_tune(truths, steps, seed), out)
        emit(result | {"steps": steps}, f"Fine-tuned for {steps} steps. Wrote {out}", as_json)


def _fine_tune(truths: list[Any], steps: int, seed: int) -> Any:
    if not all(map(importlib.util.find_spec, ("torch", "onnx"))):
        raise InputError(
            "Fine-tuning scout needs torch and onnx. In RamanScout's folder run: "
            'pip install ".[train]"'
        )
    from rich.console import Console
    from rich.progress import Progress

    from ramanscout.sampling.learning.fit_scout import fit_scout
    from ramanscout.sampling.learning.own_images import mixed_with_generated
    from ramanscout.sampling.scout.network import ScoutModel, default_model

    with Progress(console=Console(stderr=True), transient=True) as progress:
        bar = progress.add_task("Training", total=steps)
        tuned = fit_scout(
            steps,
            _FINE_TUNING_RATE,
            source=mixed_with_generated(truths),
            start=default_model().onnx,
            seed=seed,
            on_step=lambda *_: progress.advance(bar),
        )
    return ScoutModel(tuned)
