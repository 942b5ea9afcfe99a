"""Facts as people read them, in the terminal and in reports alike."""

import math
from collections.abc import Mapping
from typing import Any

_NAMES = {
    "n_spectra": "spectra", "n_bands": "bands", "shape": "grid", "has_positions": "stage positions",
    "n_pixels": "pixels", "n_measured": "pixels measured", "n_exposures": "exposures",
    "n_unknown": "unknown spectra", "n_groups": "groups", "n_training": "training spectra",
    "class_names": "classes", "white_light_image": "white-light image",
}  # fmt: skip
_UNITS = {"um": "µm", "nm": "nm", "s": "s", "mw": "mW"}


def percent(share: float) -> str:
    if not math.isfinite(share):
        return "not known"
    if share in (0, 1):
        return f"{share:.0%}"
    return f"{share:.2%}" if share < 0.0995 or share > 0.999 else f"{share:.1%}"


def interval(low: float, high: float) -> str:
    return f"{percent(low)} to {percent(high)}" if math.isfinite(low + high) else "not known"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.3g} s"
    return f"{seconds / 60:.3g} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def plain(value: Any) -> str:
    match value:
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.6g}"
        case Mapping():
            return "; ".join(
                f"{k}: {plain(v)}" for k, v in value.items() if v is not None and plain(v)
            )
        case list() | tuple():
            return ", ".join(map(plain, value))
    return str(value)


def readable(facts: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Name and text of each fact that is known. Lists of remarks get a line each."""
    lines = []
    for key, value in facts.items():
        if value is None or value != value or key in ("axis_last", "axis_unit"):
            continue
        stem, _, suffix = key.rpartition("_")
        name = _NAMES.get(key) or (stem if suffix in _UNITS else key).replace("_", " ")
        if key == "axis_first":
            lines.append(("axis", f"{value:.6g} to {facts['axis_last']:.6g} {facts['axis_unit']}"))
        elif key == "notices":
            lines += [("notice", text) for text in value]
        elif key == "items":
            lines += [(f"item {index}", text) for index, text in enumerate(value)]
        elif key == "area_fractions":
            lines += [(f"area of {part}", _share(share)) for part, share in value.items()]
        elif text := _share(value) if suffix == "error" else _measure(key, value, suffix):
            lines.append((name, text))
    return lines


def _share(share: float | Mapping[str, float]) -> str:
    if isinstance(share, Mapping):
        return f"{percent(share['value'])} ({interval(share['low'], share['high'])})"
    return percent(share)


def _measure(key: str, value: Any, suffix: str) -> str:
    if suffix == "s":
        return duration(value)
    sides = key in ("shape", "pixel_size_um", "white_light_image")
    text = " x ".join(map(plain, value)) if sides else plain(value)
    return f"{text} {_UNITS[suffix]}" if suffix in _UNITS else text
