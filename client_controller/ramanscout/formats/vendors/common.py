"""What several makers' formats share: units, settings written as text, and data sets."""

import re
from collections.abc import Iterable, Sequence
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.spectra.dataset import AxisUnit

_EV_NM = 1239.841984
_UM_PER_UNIT = {"nm": 1e-3, "mm": 1e3, "cm": 1e4, "m": 1e6}
_WAVENUMBER = re.compile(r"1\s*/\s*cm|cm\W{0,3}[1¹]|wavenum|shift|^\W*wave\W*$")


def spectral_axis(
    values: NDArray[Any], label: str, default: AxisUnit = "cm-1"
) -> tuple[NDArray[np.float64], AxisUnit]:
    """Read an axis's unit from its label. Other measures of wavelength become nm."""
    values, label = np.asarray(values, dtype=float), label.lower()
    if _WAVENUMBER.search(label):
        return values, "cm-1"
    if re.search(r"\bev\b", label):
        return _EV_NM / values, "nm"
    if re.search(r"[µμ]m\b|\bum\b|micromet", label):
        return values * 1000, "nm"
    if re.search(r"(\b|_)nm\b|nanomet|wavelength", label):
        return values, "nm"
    return values, "pixel" if re.search("pixel|channel|arbitrary", label) else default


def um_per(unit: str) -> float:
    """Stage units. Micrometres are spelled in many ways, so they are the default."""
    return _UM_PER_UNIT.get(unit.strip().lower(), 1.0)


def settings(lines: Iterable[str]) -> dict[str, str]:
    """The ``name = value`` and ``name: value`` lines of a header or log."""
    pairs = (re.fullmatch(r'[#/\s"]*([^=:]{1,80})[=:](.*)', line.strip()) for line in lines)
    found = {pair[1].strip(): pair[2].strip(' \t;,"\0') for pair in pairs if pair}
    return {name: value for name, value in found.items() if value}


def number_in(found: dict[str, str], name_pattern: str) -> float | None:
    """The first positive number in a setting whose whole name matches."""
    for name, value in found.items():
        number = re.search(r"\d+([.,]\d+)?([eE][+-]?\d+)?", value)
        if number and re.fullmatch(name_pattern, name, re.IGNORECASE):
            return float(number[0].replace(",", ".")) or None
    return None


def laser_in(found: dict[str, str]) -> float | None:
    pattern = r"\$?(laser|excitation)[ _]?(wavelength|line)?[ _]?([(\[]?nm[)\]]?)?"
    return credible_laser(number_in(found, pattern))


def credible_laser(laser_nm: float | None) -> float | None:
    """Unset fields hold zero or rubbish."""
    return laser_nm if laser_nm and 100 < laser_nm < 3000 else None


def choose_item(names: Sequence[str], item: int | None) -> int:
    """The index of the data set asked for; the first by default."""
    if not names:
        raise InputError("it holds no spectra. Export the spectra themselves.")
    if not 0 <= (item or 0) < len(names):
        listed = ", ".join(f"{index} ({name})" for index, name in enumerate(names[:20]))
        raise InputError(f"it has no item {item}. Choose from: {listed}.")
    return item or 0


def parse_xml(text: bytes) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(text.strip(b"\0"))
    except ElementTree.ParseError as error:
        raise InputError(f"its XML is truncated or damaged ({error}). Save it again.") from None
