"""Read tables that people typed; write ones that spreadsheets open safely."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.limits import MAX_TABLE_BYTES, check_file_size
from ramanscout.formats.outputs import StrPath, atomic_write

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_COMMENT = re.compile(r'[ "]*(//|%|#(?!N/A|[A-Z/0]+[!?]))')
_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?(e[+-]?\d+)?")


def write_csv(path: StrPath, header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> None:
    """Write UTF-8 CSV in which no text can run as a formula. None becomes an empty cell."""
    with atomic_write(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        file.writelines(csv_lines(header, rows))


def csv_lines(header: Sequence[Any], rows: Iterable[Sequence[Any]]) -> Iterator[str]:
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for source in ([header], rows):
        for row in source:
            writer.writerow([as_text(cell) if isinstance(cell, str) else cell for cell in row])
            yield buffer.getvalue()
            buffer.seek(0)
            buffer.truncate()


def as_text(cell: str) -> str:
    """Put an apostrophe before what a spreadsheet would take for a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def from_text(cell: str) -> str:
    """Undo ``as_text``, and trim."""
    cell = cell.strip(" \t\r\n\0\xa0")
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def is_comment(line: str) -> bool:
    """A spreadsheet's error values start as comments do, but stand where data should."""
    return _COMMENT.match(line) is not None


def plain_name(name: str) -> str:
    """A column name without its case, spaces, punctuation and bracketed unit."""
    return re.sub(r"[(\[].*|[^a-z0-9]", "", name.lower())


def number_names(written: Sequence[str]) -> tuple[NDArray[np.int64], tuple[str, ...]]:
    """Number names by first mention, or by value if all are numbers. A blank is -1.

    Case, spacing and a final full stop do not tell names apart; the first spelling stands.
    """
    keys = {
        name: " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")
        for name in dict.fromkeys(written)
    }
    spelling: dict[str, str] = {}
    for name, key in keys.items():
        spelling.setdefault(key, name)
    order = [key for key in spelling if key not in ("", "-1")]
    if all(map(str.isdecimal, order)):
        order.sort(key=int)
    index = {key: number for number, key in enumerate(order)}
    numbers = np.array([index.get(keys[name], -1) for name in written], np.int64)
    return numbers, tuple(spelling[key] for key in order)


def read_columns(
    path: Path, names: Mapping[str, str], layouts: Sequence[Sequence[str]]
) -> tuple[list[int], dict[str, list[str]]]:
    """The line number of each row under the header, and the cells of each field.

    ``names`` maps plain column names to fields. The header is the first line that holds all
    fields of one of ``layouts``; it settles the separator, and titles above it are passed over.
    """
    check_file_size(path, MAX_TABLE_BYTES)
    lines = path.read_text(encoding="utf-8-sig").splitlines(keepends=True)
    start, separator, fields = _find_header(lines, names, layouts)
    reader = csv.reader(lines[start + 1 :], delimiter=separator, skipinitialspace=True)
    numbers: list[int] = []
    columns: dict[str, list[str]] = {field: [] for field in fields if field}
    # Tables repeat a few cells many times over.
    trim, field_of = cache(from_text), cache(lambda cell: names.get(plain_name(cell)))
    for row in reader:
        number, cells = start + 1 + reader.line_num, list(map(trim, row))
        if not any(cells) or is_comment(cells[0]) or list(map(field_of, cells)) == fields:
            continue
        if any(cells[len(fields) :]):
            raise InputError(f"line {number} has more cells than the header. Quote its text.")
        numbers.append(number)
        for field, cell in zip_longest(fields, cells, fillvalue=""):
            if field:
                columns[field].append(cell or "")
    return numbers, columns


def _find_header(
    lines: list[str], names: Mapping[str, str], layouts: Sequence[Sequence[str]]
) -> tuple[int, str, list[str | None]]:
    for start, line in enumerate(lines[:100]):
        for separator in ",;\t| ":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            fields = [names.get(plain_name(cell)) for cell in cells]
            if any(set(layout) <= set(fields) for layout in layouts):
                if twice := [field for field in fields if field and fields.count(field) > 1]:
                    raise InputError(f"two of its columns give the {twice[0]}. Keep one.")
                return start, separator, fields
    choices = "; or ".join(", ".join(layout) for layout in layouts)
    raise InputError(f"it has no header that names the columns. Start it with: {choices}.")
