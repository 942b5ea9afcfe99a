import math
from pathlib import Path
from typing import Annotated, Any

import typer

from ramanscout.cli.output import AsJson, emit
from ramanscout.errors import InputError
from ramanscout.shares import parse_share

_LEVELS = (0.02, 0.01, 0.0025)


def simulate(
    truth: Annotated[Path, typer.Argument(help="A label image, or a Raman map with --model.")],
    samplers: Annotated[
        list[str] | None,
        typer.Option("--sampler", help="Once for each. Default: scout, slads and random."),
    ] = None,
    until: Annotated[
        str | None, typer.Option(help="Share of pixels to measure, like 15%. Default: 20%.")
    ] = None,
    target_error: Annotated[
        str | None, typer.Option(help="Let each sampler stop by itself at this error, like 1%.")
    ] = None,
    stop_rule: Annotated[str, typer.Option(help="audit, or paper (slads only; unsafe).")] = "audit",
    share_noise: Annotated[
        float | None, typer.Option(min=0, help="Tell the file's abundance, with this noise.")
    ] = None,
    guide: Annotated[Path | None, typer.Option(help="A guide image on the same grid.")] = None,
    continuous: Annotated[bool, typer.Option(help="The image holds values, not classes.")] = False,
    model: Annotated[Path | None, typer.Option(help="Classifies the map into the truth.")] = None,
    sampler_model: Annotated[Path | None, typer.Option(help="A file from train-sampler.")] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    out: Annotated[Path | None, typer.Option(help="Folder for the figures.")] = None,
    as_json: AsJson = False,
) -> None:
    """Rehearse samplers on a known image, and compare them.

    Example: ramanscout simulate labels.png --until 15% --out figures
    """
    from ramanscout.formats.images import read_grey
    from ramanscout.formats.sampler_file import load_sampler_model
    from ramanscout.formats.truth import read_shares, read_truth
    from ramanscout.sampling.rehearsal import reading_shares, rehearse, sampler_for

    target = parse_share(target_error) if target_error and not until else None
    share = parse_share(until) if until else 1.0 if target else 0.2
    if continuous and (model or share_noise is not None):
        raise InputError("--continuous goes with neither --model nor --share-noise. Drop one.")
    image = read_truth(truth, continuous, model)
    trained = load_sampler_model(sampler_model) if sampler_model else None
    only_slads = continuous or stop_rule == "paper"
    names = samplers or ["scout", "slads", "random"][only_slads : 2 if stop_rule == "paper" else 3]
    names = [name.strip().lower() for name in names]
    if trained and trained.sampler not in names:
        raise InputError(f"{sampler_model} is for {trained.sampler}. Add that --sampler.")
    options: dict[str, Any] = {"target_error": target, "stop_rule": stop_rule, "seed": seed}
    options["guide"] = read_grey(guide, "guide") if guide else None
    made = {
        name: sampler_for(
            name, image, model=trained if trained and trained.sampler == name else None, **options
        )
        for name in names
    }
    shares = None if share_noise is None else read_shares(truth, image)
    runs = {}
    for name, sampler in made.items():
        instrument = None if shares is None else reading_shares(shares, share_noise or 0, seed)
        runs[name] = rehearse(sampler, image, instrument, until=share)
    files = []
    if out:
        from ramanscout.report.sampling_figures import write_comparison

        files = write_comparison(out, image, made, runs, target)
    n_pixels = made[names[0]].n_pixels
    results = {
        name: {
            "n_measured": int(run.points[-1]),
            "error": run.errors[-1],
            "points_to": {} if continuous else {f"{e:.2%}": run.points_to(e) for e in _LEVELS},
            "cpu_ms_per_point": run.seconds_per_point * 1e3,
        }
        for name, run in runs.items()
    }
    lines = [_describe(name, result, n_pixels, continuous) for name, result in results.items()]
    lines += [f"Wrote {len(files)} figures to {out}"] * bool(out)
    emit({"n_pixels": n_pixels, "samplers": results, "files": files}, "\n".join(lines), as_json)


def _describe(name: str, result: dict[str, Any], n_pixels: int, continuous: bool) -> str:
    n, error = result["n_measured"], result["error"]
    outcome = f"mean distortion {error:.3g}" if continuous else f"{error:.2%} wrong"
    reached = [
        f"; under {level} from {points / n_pixels:.1%}"
        for level, points in result["points_to"].items()
        if math.isfinite(points)
    ]
    return f"{name:<9}{n} points ({n / n_pixels:.1%}): {outcome}{''.join(reached)}"
