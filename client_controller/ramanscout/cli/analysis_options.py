"""Options that explore, train, validate and classify share."""

import re
from pathlib import Path
from typing import Annotated

import typer

from ramanscout.errors import InputError

RESEARCH_ONLY = "RamanScout is a research tool, not a diagnostic device."


Files = Annotated[list[Path], typer.Argument(help="Maps, scans or sets of spectra.")]
LabelsSize = Annotated[
    list[str] | None,
    typer.Option(
        metavar="WIDTHxHEIGHT",
        help="Size of the image on which GeoJSON was drawn, if it covers the map at another "
        "resolution; once for all files, or once for each.",
    ),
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


def describe_flags(counts: dict[str, int]) -> str:
    words = {"saturated": "saturated", "empty": "empty", "non_finite": "not finite"}
    left_out = ", ".join(f"{counts[flag]} {word}" for flag, word in words.items() if counts[flag])
    return f"Cosmic rays in {counts['cosmic_ray']}; left out: {left_out or 'none'}."


def image_shapes(sizes: list[str] | None) -> list[tuple[int, int]]:
    matches = [re.fullmatch(r"\s*([1-9]\d*)\s*[xX]\s*([1-9]\d*)\s*", size) for size in sizes or ()]
    if not all(matches):
        raise InputError("Write --labels-size as width and height in pixels, like 2048x1536.")
    return [(int(match[2]), int(match[1])) for match in matches if match]
