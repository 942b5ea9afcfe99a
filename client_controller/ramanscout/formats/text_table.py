"""The numbers of a text file, without its titles, comments, empty rows and footers."""

import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.limits import MAX_TEXT_BYTES, check_file_size
from ramanscout.formats.tables import from_text
from ramanscout.formats.text_dialect import (
    Dialect,
    find_decimal_mark,
    find_separator,
    is_blank,
    is_data,
    is_mangled_number,
    is_number,
    is_word,
)

_HEAD_BYTES, _BATCH_BYTES = 300_000, 4_000_000
_COMPILED_FROM_BYTES = 20_000_000
"""Smaller files are read before numba has loaded."""
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 12, 40
_NARROW = 8
"""A table of more columns may have a header of shifts, short of up to three leading cells."""


@dataclass
class Table:
    preamble: list[str]
    """The lines above the numbers."""
    dialect: Dialect
    first_row: list[str]
    """As written: it may be a header in which the columns are named by their shift."""
    words: dict[int, list[str]]
    """The cells of each column that the first row names, or that holds text."""
    values: NDArray[np.float64] = field(init=False)
    """[rows, columns], the first row included. NaN where empty or text."""


def read_table(path: Path) -> Table:
    check_file_size(path, MAX_TEXT_BYTES)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = [*file.readlines(_HEAD_BYTES), *itertools.islice(file, 3)]
        if "\0" in "".join(head[:1])[:8]:
            raise InputError("it is UTF-16 text. Save it as UTF-8, or as plain CSV.")
        table = _layout(head)
        start = len(table.preamble)
        parser = _Parser(table, start + 1, path.stat().st_size > _COMPILED_FROM_BYTES)
        table.values = parser.row(table.first_row, start + 1)[None].copy()
        _extend(table.values, parser.lines(head[start + 1 :]))
        while text := file.read(_BATCH_BYTES) + file.readline():
            _extend(table.values, parser.text(text))
    return table


def _extend(values: NDArray[np.float64], parts: list[NDArray[np.float64]]) -> None:
    """Grow in place: joining the parts at the end would hold every number twice."""
    for part in parts:
        end = len(values)
        values.resize((end + len(part), values.shape[1]), refcheck=False)
        values[end:] = part


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((index + 1 for index, cell in enumerate(cells) if cell), default=0)]


def _layout(head: list[str]) -> Table:
    """Where the numbers start, and how they are written."""
    numeric = (index for index, line in enumerate(head) if is_data(line))
    sample = list(itertools.islice(numeric, _SAMPLE_ROWS))
    if not sample:
        raise InputError("it holds no table of spectra. Give two or more columns of numbers.")
    splitter = Dialect(str(find_separator(head[sample[len(sample) // 2]])))
    rows = {index: splitter.split(head[index]) for index in sample}
    width = len(_trimmed(rows[sample[len(sample) // 2]]))
    start = _first_row(head, rows, width, splitter)
    first_row = splitter.split(head[start])
    width = max(width, len(_trimmed(first_row)))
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
    start = next(index for index, cells in rows.items() if len(_trimmed(cells)) >= least)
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


@dataclass
class _Parser:
    """Tries the fast ways, then goes line by line to pass over oddities or name a fault."""

    table: Table
    n_lines: int
    """Read so far."""
    compiled: bool
    footer_at: int = 0

    def text(self, text: str) -> list[NDArray[np.float64]]:
        dialect, width = self.table.dialect, len(self.table.first_row)
        if self.compiled and self._is_plain():
            from ramanscout.formats.decimal_parser import parse_rows

            values = parse_rows(text, width, dialect.separator, dialect.decimal_mark)
            if values is not None:
                self.n_lines += text.count("\n")
                return [values]
        return self.lines([f"{line}\n" for line in text.removesuffix("\n").split("\n")])

    def lines(self, lines: list[str]) -> list[NDArray[np.float64]]:
        """Footers are common, so the last lines do not share the others' fate."""
        cut = len(lines) - sum(1 for _ in itertools.takewhile(_is_odd, reversed(lines)))
        values = self._by_numpy(lines[:cut]) if cut and self._is_plain() else None
        if values is None:
            return [self._by_line(lines)]
        self.n_lines += cut
        return [values, self._by_line(lines[cut:])]

    def _is_plain(self) -> bool:
        dialect = self.table.dialect
        return not (self.table.words or self.footer_at or dialect.separator == dialect.decimal_mark)

    def _by_numpy(self, lines: list[str]) -> NDArray[np.float64] | None:
        dialect = self.table.dialect
        if dialect.decimal_mark == ",":  # A point would group thousands: it must not parse.
            lines = "".join(lines).replace(".", "x").replace(",", ".").split("\n")
        try:
            delimiter = None if dialect.separator == " " else dialect.separator
            values = np.loadtxt(lines, delimiter=delimiter, comments=None, ndmin=2)
        except ValueError:
            return None
        return values if values.shape[1] == len(self.table.first_row) else None

    def _by_line(self, lines: list[str]) -> NDArray[np.float64]:
        rows, header = [], self.table.preamble[-2:]
        for number, line in enumerate(lines, self.n_lines + 1):
            if is_blank(line) or line in header:
                continue
            cells = self.table.dialect.split(line)
            if self._is_text(cells, line):
                self.footer_at = self.footer_at or number
            elif self.footer_at:
                raise InputError(f"line {self.footer_at} is text amid the numbers. Remove it.")
            elif not (self.table.words and cells == self.table.first_row):  # a repeated header
                rows.append(self.row(cells, number))
        self.n_lines += len(lines)
        return np.array(rows).reshape(-1, len(self.table.first_row))

    def _is_text(self, cells: list[str], line: str) -> bool:
        first = next(column for column in itertools.count() if column not in self.table.words)
        return not (any(map(is_number, cells[first : first + 1])) or is_data(line))

    def row(self, cells: list[str], line: int) -> NDArray[np.float64]:
        table, width = self.table, len(self.table.first_row)
        if len(cells) < width or any(cells[width:]):
            raise InputError(
                f"line {line} has {len(_trimmed(cells))} values where others have {width}. "
                "It may be truncated, or use one character as both separator and decimal mark."
            )
        cells = cells[:width]
        for column, words in table.words.items():
            words.append(from_text(cells[column]))
            try:
                table.dialect.number(cells[column])
            except ValueError:
                cells[column] = "nan"
        if table.dialect.decimal_mark == ".":
            with suppress(ValueError):
                return np.array(cells, float)
        return np.array([self._number(cell, line) for cell in cells])

    def _number(self, cell: str, line: int) -> float:
        try:
            return self.table.dialect.number(cell)
        except ValueError:
            raise InputError(
                f"line {line} has {cell[:40]!r} where a number with the decimal mark "
                f"{self.table.dialect.decimal_mark!r} belongs. Mend or remove it."
            ) from None


def _is_odd(line: str) -> bool:
    return not is_data(line)
