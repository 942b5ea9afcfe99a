"""Horiba LabSpec's XML export. Its nodes are named only by numbers."""

import math
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.grids import grid_by_position
from ramanscout.formats.limits import MAX_IN_MEMORY_BYTES, check_file_size
from ramanscout.formats.vendors.common import laser_in, number_in, parse_xml, spectral_axis, um_per
from ramanscout.spectra.dataset import Spectra

_AXES, _VALUES, _KIND, _UNIT = "0x7B697861", "0x7D6CD4DB", "0x6D707974", "0x7C696E75"
_NAME, _TEXT, _EXACT = "0x6D6D616E", "0x7D6C61DB", "0x8736F70"


def read_horiba_xml(path: Path) -> Spectra:
    check_file_size(path, MAX_IN_MEMORY_BYTES)
    root = parse_xml(path.read_bytes())
    axes = [node for node in root.findall(f".//*[@ID='{_AXES}']/*") if _text(node, _VALUES)]
    spectral = next((node for node in axes if _text(node, _KIND) == "Spectr"), None)
    rows = [_numbers(row.text or "") for row in root.iterfind("LSX_Matrix/LSX_Row")]
    if spectral is None or not rows:
        raise InputError("it holds no spectra. In LabSpec, export the spectra, not an image.")
    axis, unit = spectral_axis(_numbers(_text(spectral, _VALUES)), _text(spectral, _UNIT))
    if any(len(row) != len(axis) for row in rows):
        raise InputError(f"not all its spectra have its axis's {len(axis)} bands. Save it again.")
    rising = np.argsort(axis, kind="stable")
    found = _settings(root)
    data = Spectra(np.array(rows)[:, rising], axis[rising], unit, metadata={"settings": found})
    data.laser_nm, data.exposure_s = laser_in(found), number_in(found, r"acq\. time \(s\)")
    data.positions_um = _positions([node for node in axes if node is not spectral], len(rows))
    return grid_by_position(data)


def _text(node: Element, key: str) -> str:
    return (node.findtext(f"*[@ID='{key}']") or "").strip()


def _numbers(text: str) -> NDArray[np.float64]:
    return np.array(text.replace(",", ".").split(), float)


def _settings(root: Element) -> dict[str, str]:
    found = {}
    for node in root.iterfind(f".//*[@ID='{_NAME}']/.."):
        name = _text(node, _NAME)
        exact = _text(node, _EXACT) if name == "Laser (nm)" else ""
        found[name] = exact or _text(node, _TEXT)
    return found


def _positions(axes: list[Element], n_spectra: int) -> NDArray[np.float64] | None:
    """Spectra run through the first listed axis fastest."""
    values = [_numbers(_text(node, _VALUES)) * um_per(_text(node, _UNIT)) for node in axes]
    names = [_text(node, _KIND).upper() for node in axes]
    if not {"X", "Y", "Z"} & set(names):
        return None
    if not all(len(along) == n_spectra for along in values):  # else: points, not a grid
        sizes = [len(along) for along in values]
        if math.prod(sizes) < n_spectra:
            raise InputError(f"it has {n_spectra} spectra but a map of {sizes}. Save it again.")
        steps = np.unravel_index(np.arange(n_spectra), sizes, order="F")
        values = [along[step] for along, step in zip(values, steps, strict=True)]
    found = dict(zip(names, values, strict=True))
    wanted = "XYZ" if "Z" in found else "XY"
    return np.column_stack([found.get(name, np.zeros(n_spectra)) for name in wanted])
