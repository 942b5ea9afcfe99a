"""The preprocessing options, as one group."""

import json
import re
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ramanscout.errors import InputError

if TYPE_CHECKING:
    from ramanscout.spectra.preprocessing import Preprocessing

_BASELINES = "ball, none or a pybaselines method. With options: ball,radius=80 or arpls,lam=1e6."


def _option(text: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=text, rich_help_panel="Preprocessing", **settings)


def preprocessing_options(
    crop: Annotated[str | None, _option("Keep this range of the axis.", metavar="LOW:HIGH")] = None,
    masks: Annotated[
        list[str] | None, _option("Leave out this range.", "--mask", metavar="LOW:HIGH")
    ] = None,
    despike: Annotated[bool, _option("Replace cosmic rays.")] = True,
    smooth: Annotated[int, _option("Savitzky-Golay window in bands; 1 for none.")] = 9,
    baseline: Annotated[str, _option(_BASELINES)] = "ball",
    normalise: Annotated[str, _option("area, vector or none.")] = "area",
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
