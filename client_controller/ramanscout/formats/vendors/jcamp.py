"""JCAMP-DX, with its compressed forms (PAC, SQZ, DIF, DUP) and linked blocks."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.limits import MAX_BANDS, MAX_IN_MEMORY_BYTES, check_file_size, check_limit
from ramanscout.formats.vendors.common import choose_item, laser_in, spectral_axis
from ramanscout.spectra.dataset import Spectra

_TABLES = ("XYDATA", "XYPOINTS", "PEAKTABLE", "DATATABLE")
_MOST_LETTERS_A_POINT = 200
_PLAIN = r"[+-]?(?:\d+[.]?\d*|[.]\d+)"
_NUMBER = re.compile(rf"{_PLAIN}(?:[eE][+-]?\d+)?|\?")
# Among compressed values E is a digit, so an exponent must show its sign.
_TOKEN = re.compile(rf"([@%A-Za-s])([\d.]*)|({_PLAIN}(?:[eE][+-]\d+)?|\?)")
_COMPRESSED = re.compile(r"[@%A-DF-Za-df-s]|(?<![\d.])[eE]|^\s*[\d.]+[eE]\d+\s*$", re.MULTILINE)
_VALUE, _DIFFERENCE, _REPEAT = range(3)
_LETTERS = {
    letter: (kind, f"{sign}{digit}")
    for kind, sign, letters in [
        (_VALUE, "", "@ABCDEFGHI"), (_VALUE, "-", " abcdefghi"),
        (_DIFFERENCE, "", "%JKLMNOPQR"), (_DIFFERENCE, "-", " jklmnopqr"),
        (_REPEAT, "", " STUVWXYZs"),
    ]
    for digit, letter in enumerate(letters)
}  # fmt: skip


def read_jcamp(path: Path, item: int | None) -> Spectra:
    check_file_size(path, MAX_IN_MEMORY_BYTES)
    blocks = _blocks(path.read_text(encoding="utf-8-sig", errors="replace"))
    names = [block.get("TITLE", "") for block in blocks]
    block = blocks[choose_item(names, item)]
    axis, counts = _spectrum(block)
    data = Spectra(counts[None], *spectral_axis(axis, block.get("XUNITS", "")))
    notes = {label: value for label, value in block.items() if label not in _TABLES}
    data.laser_nm, data.metadata = laser_in(notes), {"settings": notes}
    if len(blocks) == 1:
        return data
    spectra = [_spectrum(block) for block in blocks] if item is None else []
    if spectra and all(np.array_equal(other, axis) for other, _ in spectra):
        data.block, data.metadata["names"] = np.array([counts for _, counts in spectra]), names
    else:
        data.metadata["items"] = names
    return data


def _blocks(text: str) -> list[dict[str, str]]:
    """The labelled values of each block that holds a table."""
    blocks: list[dict[str, str]] = [{}]
    for record in re.split(r"^[ \t]*##", re.sub(r"\$\$.*", "", text), flags=re.MULTILINE)[1:]:
        label, _, value = record.partition("=")
        label = re.sub(r"[\s/_-]", "", label).upper()
        if label == "NTUPLES":
            raise InputError("it holds NTUPLES pages, which are not read. Export it as XYDATA.")
        if label == "TITLE":
            blocks.append({})
        if label:
            blocks[-1].setdefault(label, value.strip())
    return [block for block in blocks if any(label in block for label in _TABLES)]


def _spectrum(block: dict[str, str]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    form, _, table = next(block[label] for label in _TABLES if label in block).partition("\n")
    n_points = int(_number(block, "NPOINTS", 0))
    check_limit(n_points, MAX_BANDS, "points in its header")
    if len(table) > _MOST_LETTERS_A_POINT * (n_points or MAX_BANDS):
        raise InputError("its table has more points than its header claims. Save it again.")
    if "." not in table and "," in block.get("FIRSTX", "") + block.get("XFACTOR", ""):
        table = re.sub(r"(?<=\d),(?=\d)", ".", table)  # The header shows decimal commas.
    if "++" in form:
        counts = np.array(_ordinates(table, n_points or MAX_BANDS))
        axis = np.linspace(_number(block, "FIRSTX"), _number(block, "LASTX"), len(counts))
    else:
        numbers = _numbers(table)
        if len(numbers) % 2 or not form.replace(" ", "").upper().startswith("(XY..XY)"):
            raise InputError("its table is not of whole x, y pairs. Save it again as XYDATA.")
        axis, counts = np.array(numbers).reshape(-1, 2).T
        axis = axis * _number(block, "XFACTOR", 1)
    if len(counts) != (n_points or len(counts)) or not len(counts):
        raise InputError(
            f"its header claims {n_points:,} points but its table has {len(counts):,}, "
            "so it is truncated or damaged. Save or copy it again."
        )
    return axis, counts * _number(block, "YFACTOR", 1)


def _number(block: dict[str, str], label: str, default: float | None = None) -> float:
    found = _NUMBER.search(block.get(label, "").replace(",", "."))
    if found:
        return float(found[0])
    if default is None:
        raise InputError(f"it has no ##{label}=, so its axis is unknown. Save it again.")
    return default


def _numbers(text: str) -> list[float]:
    return [np.nan if word == "?" else float(word) for word in _NUMBER.findall(text)]


def _ordinates(table: str, most: int) -> list[float]:
    lines = [line for line in table.splitlines() if line.strip()]
    if not _COMPRESSED.search(table):
        return [value for line in lines for value in _numbers(line)[1:]]
    values: list[float] = []
    repeats_last = False
    for number, line in enumerate(lines, 1):
        found, ends_in_difference = _expand(line, most + 1 - len(values))
        # After a line that ends in a difference, the next restates the value as a check.
        if repeats_last and found:
            closing = number == len(lines) and len(found) == 1
            if abs(found.pop(0) - values[-1]) > 1 and not closing:
                raise InputError(f"line {number} of its table fails its check. Copy it again.")
        values += found
        repeats_last = ends_in_difference
    return values


def _expand(line: str, most: int) -> tuple[list[float], bool]:
    values: list[float] = []
    difference = None
    for letter, digits, plain in _TOKEN.findall(line)[1:]:
        kind, start = _LETTERS[letter] if letter else (_VALUE, plain.replace("?", "nan"))
        number = float(start + digits)
        if kind == _VALUE:
            values.append(number)
            difference = None
        elif kind == _DIFFERENCE:
            values.append(values[-1] + number)
            difference = number
        elif len(values) + number - 1 > most:
            raise InputError("its table has more points than its header claims. Save it again.")
        else:
            last = values[-1]
            values += [last + (difference or 0) * step for step in range(1, int(number))]
    return values, difference is not None
