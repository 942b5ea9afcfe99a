"""Spectra in text: CSV, RRUFF, and the exports of Renishaw, Horiba and WITec.

The layout is told from the numbers themselves: an axis is a run that only rises or only falls.
"""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.grids import grid_by_position, on_pixels, raster_pixels
from ramanscout.formats.tables import number_names, plain_name
from ramanscout.formats.text_dialect import is_mangled_number, is_number, is_word
from ramanscout.formats.text_parser import Table
from ramanscout.formats.text_table import read_table
from ramanscout.formats.vendors.common import laser_in, number_in, settings, spectral_axis, um_per
from ramanscout.spectra.dataset import Spectra

_AXIS_NAME = re.compile(r"wave|shift|cm\W{0,3}[1¹]|1/cm|x-axis|\bnm\b|^axis", re.IGNORECASE)
_COUNTS_NAME = re.compile("intens|count|signal", re.IGNORECASE)
_SUMMARIES = frozenset(["total", "grandtotal", "sum", "mean", "average"])
_COUNTER_NAME = re.compile(r"pixels?|index|channel|no|n|id|row|column|frame|roi|")
_FIELDS = {
    **dict.fromkeys(["label", "class", "classname", "target"], "label"),
    **dict.fromkeys(["group", "patient", "batch"], "group"),
    **dict.fromkeys(["col", "column"], "col"),
    **dict.fromkeys(["exposures", "exposure"], "exposure"),
    **{name: name[0] for name in ["x", "y", "z", "xum", "yum", "zum"]},
    "row": "row",
}
_Columns = dict[str, NDArray[np.float64]]


def read_text(path: Path) -> Spectra:
    table = read_table(path)
    found = settings(table.preamble)
    stated_unit = found.get("XAxisUnit") or found.get("AxisUnit[1]") or found.get("XUNITS") or ""
    if _has_axis_on_top(table):
        data = _row_per_spectrum(table, stated_unit, found)
    else:
        data = _axis_down(table, stated_unit, found)
    data.laser_nm = laser_in(found)
    if data.exposure_s is None:
        data.exposure_s = number_in(found, r"(acq\.|integration|exposure) ?time ?[(\[]s[)\]]")
    if found:
        data.metadata["settings"] = found
    return data


def _axis_down(table: Table, stated_unit: str, found: dict[str, str]) -> Spectra:
    values, (names, units) = table.values, _column_names(table)
    if not any(names) and not is_number(table.first_row[0]):  # a header that numbers its columns
        values, names = values[1:], table.first_row
    if table.words:  # columns of remarks, and empty ones
        kept = np.flatnonzero(~np.isnan(values).all(axis=0))
        values, names, units = values[:, kept], [names[c] for c in kept], [units[c] for c in kept]
    axis_column = _axis_column(values, names)
    if not (finite := np.isfinite(values[:, axis_column])).all():
        raise InputError(
            f"row {finite.argmin() + 1} of its numbers has no shift. Mend or remove it."
        )
    label = stated_unit or f"{names[axis_column]} {units[axis_column]}"
    if _is_axis(values[:, axis_column]):
        return _column_per_spectrum(values, names, axis_column, label, found)
    return _row_per_band(values, names, axis_column, label)


def _is_axis(values: NDArray[np.float64]) -> bool:
    """Rounding may repeat a value, and a stitched scan may step back a little at its seams."""
    steps = np.diff(values) * np.sign(values[-1] - values[0])
    if not len(steps) or not np.isfinite(steps).all():
        return False
    return bool((steps > 0).mean() > 0.9 and -steps.min() < 0.1 * abs(values[-1] - values[0]))


def _column_names(table: Table) -> tuple[list[str], list[str]]:
    """Names and units from the last lines above the numbers that have one cell to a column."""
    width, headers = len(table.first_row), []
    for line in [line for line in table.preamble if line.strip(" \t,;\n")][-2:]:
        cells = table.dialect.split(line)
        filled = [cell for cell in cells if cell]  # Renishaw pads its names with extra tabs
        if len(filled) == width or (len(cells) == width and len(filled) == width - 1 > 1):
            headers.append(filled if len(filled) == width else cells)
    headers += [[""] * width] * 2
    return headers[0], headers[1]


def _has_axis_on_top(table: Table) -> bool:
    """Whether each row is a spectrum, under a first row of shifts."""
    values, corner = table.values, table.first_row[0]
    shifts = values[0][[is_number(cell) for cell in table.first_row]]
    if len(values) < 2 or len(shifts) < 3 or not _is_axis(shifts):
        return False
    down = values[0 if is_number(corner) else 1 :, 0]
    if not _is_axis(down):
        return is_word(corner) or len(shifts) > 5
    if _AXIS_NAME.search(corner) and not re.search(r"[/\\]", corner.replace("1/cm", "")):
        return False
    counts_columns, counts_rows = (
        np.array_equal(run - run[0], np.arange(len(run))) and run[0] in (0, 1)
        for run in (shifts, down)
    )
    if counts_columns != counts_rows:
        return counts_rows
    return len(shifts) > len(down) or (not is_number(corner) and len(shifts) >= 32)


def _axis_column(values: NDArray[np.float64], names: list[str]) -> int:
    named = [column for column, name in enumerate(names) if _AXIS_NAME.search(name)]
    shifts = [column for column in named if re.search("shift|cm", names[column].lower())]
    if named:
        return (shifts or named)[0]
    if values.shape[1] > 2 and len(values) > 1 and values[0, 0] == values[1, 0]:
        return values.shape[1] - 2
    return 0


def _column_per_spectrum(
    values: NDArray[np.float64],
    names: list[str],
    axis_column: int,
    label: str,
    found: dict[str, str],
) -> Spectra:
    def is_spectrum(column: int) -> bool:
        name = names[column]
        counter = name and _COUNTER_NAME.fullmatch(plain_name(name)) and plain_name(name)
        other_axis = _AXIS_NAME.search(name) and _is_axis(values[:, column])
        return not (counter or other_axis or np.array_equal(values[:, column], axis))

    axis = values[:, axis_column]
    kept = [column for column in range(len(names)) if is_spectrum(column)]
    if not kept:
        raise InputError("it has no column of counts beside its axis. Export it again.")
    data = Spectra(np.ascontiguousarray(values.T[kept]), *spectral_axis(axis, label))
    places = [re.search(r"\((\d+)/(\d+)\)$", names[column]) for column in kept]
    cols, rows = (int(number_in(found, name) or 0) for name in ("SizeX", "SizeY"))
    if len(kept) > 1 and all(places):  # WITec names each column (x/y)
        data = on_pixels(data, np.array([(int(at[2]), int(at[1])) for at in places if at]))
    elif rows * cols == len(kept) > 1:
        data = replace(data, shape=(rows, cols), pixels=raster_pixels((rows, cols)))
    elif len(kept) > 1 and names[kept[0]]:
        data.metadata["names"] = [names[column] for column in kept]
    width, height = number_in(found, "ScanWidth"), number_in(found, "ScanHeight")
    if data.shape and width and height:
        scale = um_per(found.get("ScanUnit", ""))
        data.pixel_size_um = (height * scale / data.shape[0], width * scale / data.shape[1])
    return data


def _row_per_band(
    values: NDArray[np.float64], names: list[str], axis_column: int, label: str
) -> Spectra:
    """Renishaw's long form: position or time, shift, counts; one spectrum after another."""
    named = (column for column, name in enumerate(names) if _COUNTS_NAME.search(name))
    shifts, counts_column = values[:, axis_column], next(named, axis_column + 1)
    repeats = np.flatnonzero(shifts == shifts[0])
    n_bands = int(repeats[1]) if len(repeats) > 1 else len(shifts)
    if counts_column == len(names) or not _is_axis(shifts[:n_bands]):
        raise InputError(
            "it has no spectral axis: no column or first row only rises or only falls. Sort it by "
            "shift, and put the shifts first."
        )
    if len(shifts) % n_bands:
        raise InputError(
            f"its last spectrum has {len(shifts) % n_bands} of {n_bands} bands, so it is "
            "truncated. Export it again."
        )
    if (shifts.reshape(-1, n_bands) != shifts[:n_bands]).any():
        raise InputError("its spectra have different axes. Export each as its own file.")
    counts = values[:, counts_column].reshape(-1, n_bands).copy()
    data = Spectra(counts, *spectral_axis(shifts[:n_bands].copy(), label))
    others = [column for column in range(len(names)) if column not in (axis_column, counts_column)]
    return _placed(data, _named(values[::n_bands, others], [names[column] for column in others]))


def _row_per_spectrum(table: Table, label: str, found: dict[str, str]) -> Spectra:
    """Horiba's maps, and CSV with a header of shifts and columns of labels or positions."""
    is_band = np.array([is_number(cell) for cell in table.first_row])
    others = np.flatnonzero(~is_band).tolist()
    names = [table.first_row[column] for column in others]
    if names == [""]:  # Horiba's header says whether its one coordinate is a place or a time.
        names = [f"{found.get('AxisType[2]', '')[:1]} ({found.get('AxisUnit[2]', '')})"]
    _check_rows(table, names, is_band)
    first = int(is_band.argmax())
    counts = table.values[1:, first : first + int(is_band.sum())]
    label = label or (names[0] if names and "/" in names[0] else "")
    data = Spectra(counts, *spectral_axis(table.values[0, is_band], label))
    for column, name in zip(others, names, strict=True):
        words = table.words.get(column, [])[1:]
        if _FIELDS.get(plain_name(name)) == "label":
            data.labels, data.class_names = number_names(words)
        elif _FIELDS.get(plain_name(name)) == "group":
            data.groups, data.metadata["group_names"] = number_names(words)
        elif words and np.isnan(table.values[1:, column]).all():
            data.metadata[name or "names"] = words
    return _placed(data, _named(table.values[1:, others], names))


def _check_rows(table: Table, names: list[str], is_band: NDArray[np.bool_]) -> None:
    """Refuse what would pass for a band less, or a spectrum more."""
    bands = np.flatnonzero(is_band)
    gaps = [name for name in table.first_row[bands[0] : bands[-1]] if not is_number(name)]
    if bad := gaps + [name for name in names if is_mangled_number(name)]:
        raise InputError(f"its header has {bad[0]!r} where a shift belongs. Mend or remove it.")
    for column, beside in ((bands[0] - 1, bands[:2]), (bands[-1] + 1, bands[:-3:-1])):
        unnamed = 0 <= column < len(is_band) and not table.first_row[column]
        is_y = column == 1 and not table.first_row[0]  # as in Horiba's maps
        if (
            unnamed
            and not is_y
            and _goes_on_from(table.values[1:, column], table.values[1:, beside])
        ):
            raise InputError(f"column {column + 1} has counts but no shift. Mend or remove it.")
    for words in table.words.values():
        if len(words) > 2 and plain_name(words[-1]) in _SUMMARIES and words[-1] != words[-2]:
            raise InputError(f"its last row, {words[-1]!r}, is no measured spectrum. Remove it.")


def _goes_on_from(column: NDArray[np.float64], beside: NDArray[np.float64]) -> bool:
    """Whether a column is like the two bands beside it, and unlike a count of rows or a place."""
    steps = np.diff(column)
    if not np.isfinite(column).all() or (steps >= 0).all() or (steps <= 0).all():
        return False
    apart = np.abs(column - beside[:, 0])
    close = np.maximum(3 * np.abs(np.diff(beside)[:, 0]), 0.05 * np.abs(beside[:, 0]))
    return len(np.unique(column)) > len(column) / 2 and bool(np.mean(apart <= close) > 0.6)


def _named(columns: NDArray[np.float64], names: list[str]) -> _Columns:
    """Two or three unnamed columns are stage positions; one alone could as well be time."""
    if not any(names) and columns.shape[1] in (2, 3):
        names = list("xyz"[: columns.shape[1]])
    found = {}
    for name, column in zip(names, columns.T, strict=True):
        unit = re.search(r"[(\[](\w+)", name)
        field = _FIELDS.get(plain_name(name), "label")
        if field not in ("label", "group"):
            if not (finite := np.isfinite(column)).all():
                raise InputError(
                    f"spectrum {finite.argmin() + 1} has no {name}. Mend or remove it."
                )
            found[field] = column * um_per(unit[1] if unit and field in "xyz" else "")
    return found


def _placed(data: Spectra, columns: _Columns) -> Spectra:
    data.exposure_s = columns.get("exposure")
    if columns.keys() & set("xyz"):
        wanted = "xyz" if "z" in columns else "xy"
        data.positions_um = np.column_stack([columns.get(n, np.zeros(len(data))) for n in wanted])
    by_position = grid_by_position(data)
    if not {"row", "col"} <= columns.keys():
        return by_position
    pixels = np.column_stack([columns["row"], columns["col"]])
    if (pixels % 1).any() or (pixels < 0).any():
        raise InputError("its rows and columns are not all whole numbers from 0. Mend them.")
    return on_pixels(by_position, pixels.astype(np.int64))
