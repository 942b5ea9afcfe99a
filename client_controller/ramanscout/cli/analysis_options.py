"""Options that explore, train, validate and classify share."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ramanscout.errors import InputError

if TYPE_CHECKING:
    from ramanscout.spectra.preprocessing import Preprocessing

RESEARCH_ONLY = "RamanScout is a research tool, not a diagnostic device."


def _preprocessing(*names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel="Preprocessing", **settings)


Files = Annotated[list[Path], typer.Argument(help="Maps, scans or sets of spectra.")]
Labels = Annotated[
    list[Path] | None,
    typer.Option(
        help="Regions, a mask image, QuPath GeoJSON or a table; once for each file, in order. "
        "Without it, the files' own labels are used."
    ),
]
LabelsSize = Annotated[
    list[str] | None,
    typer.Option(
        metavar="WIDTHxHEIGHT",
        help="Size of the image on which GeoJSON was drawn, if it covers the map at another "
        "resolution; once for all files, or once for each.",
    ),
]
Patients = Annotated[
    list[str] | None,
    typer.Option("--patient", help="Whose each file is; once for each, in order."),
]
Classifier = Annotated[
    str, typer.Option(callback=lambda name: name.lower(), help="pca-lda or lda-svm.")
]
Components = Annotated[int | None, typer.Option(help="Principal components of pca-lda: 10.")]
DetectUnknown = Annotated[
    bool, typer.Option("--unknown/--no-unknown", help="Answer unknown for what is like no class.")
]
ExposureS = Annotated[
    float | None, typer.Option(help="Exposure of each spectrum, for files that do not state it.")
]
Resample = Annotated[
    bool, typer.Option("--resample", help="Interpolate where axes differ, instead of refusing.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="A dask scheduler whose workers see the same files."),
]
Crop = Annotated[
    str | None, _preprocessing(metavar="LOW:HIGH", help="Keep this range of the axis.")
]
Masks = Annotated[
    list[str] | None, _preprocessing("--mask", metavar="LOW:HIGH", help="Leave out this range.")
]
Despike = Annotated[bool, _preprocessing(help="Replace cosmic rays.")]
Smooth = Annotated[int, _preprocessing(help="Savitzky-Golay window in bands; 1 for none.")]
Baseline = Annotated[
    str,
    _preprocessing(
        help="ball, none or a pybaselines method. With options: ball,radius=80 or arpls,lam=1e6."
    ),
]
Normalise = Annotated[str, _preprocessing(help="area, vector or none.")]


def preprocessing_from(
    crop: str | None,
    masks: list[str] | None,
    despike: bool,
    smooth: int,
    baseline: str,
    normalise: str,
) -> "Preprocessing":
    from ramanscout.spectra.preprocessing import Preprocessing

    method, *settings = (part.strip() for part in baseline.split(","))
    options = dict(map(_setting, settings))
    method = method.lower()
    return Preprocessing(
        crop=_range(crop) if crop else None,
        masks=tuple(map(_range, masks or ())),
        despike=despike,
        smooth_window=smooth,
        smooth_order=min(3, max(smooth - 2, 0)),
        baseline=method,
        ball_radius=options.pop("radius", None) if method == "ball" else None,
        baseline_options=options,
        normalise=normalise.lower(),
    )


def estimator_options(classifier: str, components: int | None, unknown: bool) -> dict[str, Any]:
    if components is not None and classifier != "pca-lda":
        raise InputError("--components is for pca-lda. Drop it, or choose that classifier.")
    return {"detect_unknown": unknown} | (
        {} if components is None else {"n_components": components}
    )


def describe_flags(counts: dict[str, int]) -> str:
    words = {"saturated": "saturated", "empty": "empty", "non_finite": "not finite"}
    left_out = ", ".join(f"{counts[flag]} {word}" for flag, word in words.items() if counts[flag])
    return f"Cosmic rays in {counts['cosmic_ray']}; left out: {left_out or 'none'}."


def image_shapes(sizes: list[str] | None) -> list[tuple[int, int]]:
    matches = [re.fullmatch(r"\s*([1-9]\d*)\s*[xX]\s*([1-9]\d*)\s*", size) for size in sizes or ()]
    if not all(matches):
        raise InputError("Write --labels-size as width and height in pixels, like 2048x1536.")
    return [(int(match[2]), int(match[1])) for match in matches if match]


def _range(text: str) -> tuple[float, float]:
    number = r"\s*(-?\d+(?:[.,]\d+)?)\s*"
    match = re.fullmatch(f"{number}(?::|-|\\.\\.){number}", text)
    if not match:
        raise InputError(f"{text!r} is not a range. Write it like 600:1800.")
    return float(match[1].replace(",", ".")), float(match[2].replace(",", "."))


def _setting(text: str) -> tuple[str, Any]:
    name, _, value = text.partition("=")
    try:
        return name.strip(), json.loads(value.lower())
    except ValueError:
        raise InputError(f"{text!r} is no baseline option. Write it like lam=1e6.") from None
