"""The numbers of a text file, without its titles, comments, empty rows and footers."""

import io
import itertools
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.limits import (
    MAX_COLUMNS,
    MAX_LINE_LENGTH,
    MAX_TEXT_BYTES,
    check_file_size,
    check_limit,
)
from ramanscout.formats.text_dialect import (
    Dialect,
    find_decimal_mark,
    find_separator,
    is_blank,
    is_data,
    is_mangled_number,
    is_number,
    is_word,
    trimmed,
)
from ramanscout.formats.text_parser import Parser, Table

_HEAD_BYTES, _BATCH_BYTES = 300_000, 4_000_000
_COMPILED_FROM_BYTES = 12_000_000
"""numpy parses about this much in the time that numba takes to load."""
_bytes_read = 0
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 12, 40
_NARROW = 8
"""A table of more columns may have a header of shifts, short of up to three leading cells."""


def read_table(path: Path) -> Table:
    check_file_size(path, MAX_TEXT_BYTES)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = io.StringIO(file.read(_HEAD_BYTES) + _rest_of_line(file)).readlines()
        head += filter(None, (_rest_of_line(file) for _ in range(3)))
        if "\0" in "".join(head[:1])[:8]:
            raise InputError("it is UTF-16 text. Save it as UTF-8, or as plain CSV.")
        table = _layout(head)
        start = len(table.preamble)
        parser = Parser(table, start + 1, _is_worth_compiling(path.stat().st_size))
        table.values = parser.row(table.first_row, start + 1)[None].copy()
        _extend(table.values, parser.lines(head[start + 1 :]))
        while text := file.read(_BATCH_BYTES) + _rest_of_line(file):
            _extend(table.values, parser.text(text))
    return table


def _is_worth_compiling(n_bytes: int) -> bool:
    """A folder of small files counts as one large one."""
    global _bytes_read
    _bytes_read += n_bytes
    return _bytes_read > _COMPILED_FROM_BYTES or "numba" in sys.modules


def _rest_of_line(file: TextIO) -> str:
    line = file.readline(MAX_LINE_LENGTH + 1)
    check_limit(len(line), MAX_LINE_LENGTH, "characters or more in one line")
    if len(line) > MAX_COLUMNS:
        check_limit(max(map(line.count, "\t;|")) or line.count(","), MAX_COLUMNS, "columns or more")
    return line


def _extend(values: NDArray[np.float64], parts: list[NDArray[np.float64]]) -> None:
    """Grow in place: joining the parts at the end would hold every number twice."""
    for part in parts:
        end = len(values)
        values.resize((end + len(part), values.shape[1]), refcheck=False)
        values[end:] = part


def _layout(head: list[str]) -> Table:
    """Where the numbers start, and how they are written."""
    numeric = (index for index, line in enumerate(head) if is_data(line))
    sample = list(itertools.islice(numeric, _SAMPLE_ROWS))
    if not sample:
        raise InputError("it holds no table of spectra. Give two or more columns of numbers.")
    splitter = Dialect(str(find_separator(head[sample[len(sample) // 2]])))
    rows = {index: splitter.split(head[index]) for index in sample}
    width = len(trimmed(rows[sample[len(sample) // 2]]))
    start = _first_row(head, rows, width, splitter)
    first_row = splitter.split(head[start])
    width = max(width, len(trimmed(first_row)))
    first_row = [""] * (width - len(first_row)) * (width > _NARROW) + first_row[:width]
    body = [cells for index, cells in rows.items() if index > start]
    words: dict[int, list[str]] = {column: [] for column in _word_columns(first_row, body)}
    numbers = [
        cell
        for cells in (first_row, *body)
        for column, cell in enumerate(cells[:_SAMPLE_COLUMNS])
        if column not in words and is_number(cell)
    ]
    mark = find_decimal_mark(numbers, splitter.separator)
    return Table(head[:start], Dialect(splitter.separator, mark), first_row, words)


def _first_row(head: list[str], rows: dict[int, list[str]], width: int, splitter: Dialect) -> int:
    """Titles with numbers in them are narrower than the table. A bad first row is no title."""
    least = width - 3 * (width > _NARROW)
    start = next(index for index, cells in rows.items() if len(trimmed(cells)) >= least)
    for index in reversed(range(start)):
        if not is_blank(head[index]):
            cells = splitter.split(head[index])
            if len(cells) < width or not (is_number(cells[0]) or _is_bad_row(cells[:width])):
                break
            start = index
    return start


def _is_bad_row(cells: list[str]) -> bool:
    unnumbered = not cells[0] and cells[1:2] not in (["0"], ["1"])  # those start a header
    return (unnumbered or is_mangled_number(cells[0])) and all(map(is_number, cells[1:]))


def _word_columns(first_row: list[str], body: list[list[str]]) -> Iterator[int]:
    """Named in a header of shifts, or without a number in any row of the sample."""
    for column, name in enumerate(first_row if len(first_row) > 2 else ()):
        named = is_word(name) and not is_mangled_number(name) and len(first_row) > 3
        below = (cells[column] for cells in body if column < len(cells))
        if named or not (is_number(name) or any(map(is_number, below))):
            yield column
