"""Turning the lines of a table, whose layout is known, into numbers."""

import itertools
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.tables import from_text, is_comment
from ramanscout.formats.text_dialect import (
    Dialect,
    is_blank,
    is_data,
    is_number,
    trimmed,
)

_MOST_WORD_COLUMNS = 30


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


@dataclass
class Parser:
    """Tries the fast ways, then goes line by line to pass over oddities or name a fault."""

    table: Table
    n_lines: int
    """Read so far."""
    compiled: bool
    footer_at: int = 0

    def text(self, text: str) -> list[NDArray[np.float64]]:
        """Whole lines, from the middle of a large file."""
        if not (self.table.words or self.footer_at) and self.compiled:
            values = self._compiled(text, len(self.table.first_row))
            if values is not None:
                self.n_lines += text.count("\n")
                return [values]
        return self.lines([f"{line}\n" for line in text.removesuffix("\n").split("\n")])

    def lines(self, lines: list[str]) -> list[NDArray[np.float64]]:
        """Footers are common, so the last lines do not share the others' fate."""
        cut = len(lines) - sum(1 for _ in itertools.takewhile(_is_odd, reversed(lines)))
        values = self._at_once(lines[:cut]) if cut and not self.footer_at else None
        if values is None:
            return [self._by_line(lines)]
        self.n_lines += cut
        return [values, self._by_line(lines[cut:])]

    def _at_once(self, lines: list[str]) -> NDArray[np.float64] | None:
        """Columns of words, at either end, are cut off and read apart."""
        table, width = self.table, len(self.table.first_row)
        if not table.words:
            return self._numbers(lines, width)
        start = 1 + max((column for column in table.words if 2 * column < width), default=-1)
        stop = min((column for column in table.words if column >= start), default=width)
        outer, separator = [*range(start), *range(stop, width)], table.dialect.separator
        if separator == " " or start == stop or len(outer) > _MOST_WORD_COLUMNS:
            return None
        middles, ends = [], []
        for line in lines:
            *before, rest = line.removesuffix("\n").split(separator, start)
            middle, *after = rest.rsplit(separator, width - stop)
            middles.append(middle + "\n")
            ends.append(table.dialect.split(separator.join(before + after)))
        if any(len(cells) != len(outer) for cells in ends) or any(map(is_comment, lines)):
            return None
        numbers = self._numbers(middles, stop - start)
        if numbers is None or len(numbers) != len(lines):
            return None
        if (numbers == table.values[0, start:stop]).all(axis=1).any():  # the header again
            return None
        values = np.empty((len(lines), width))
        values[:, start:stop] = numbers
        for number, (row, cells) in enumerate(zip(values, ends, strict=True), self.n_lines + 1):
            row[outer] = [self._cell(*place, number) for place in zip(outer, cells, strict=True)]
        return values

    def _numbers(self, lines: list[str], width: int) -> NDArray[np.float64] | None:
        dialect = self.table.dialect
        if self.compiled and (values := self._compiled("".join(lines), width)) is not None:
            return values
        if dialect.separator == dialect.decimal_mark or not any(map(str.strip, lines)):
            return None
        if dialect.decimal_mark == ",":  # A point would group thousands: it must not parse.
            lines = [line.replace(".", "x").replace(",", ".") for line in lines]
        try:
            delimiter = None if dialect.separator == " " else dialect.separator
            values = np.loadtxt(lines, delimiter=delimiter, comments=None, ndmin=2)
        except ValueError:
            return None
        return values if values.shape[1] == width else None

    def _compiled(self, text: str, width: int) -> NDArray[np.float64] | None:
        from ramanscout.formats.decimal_parser import parse_rows

        separator, mark = self.table.dialect.separator, self.table.dialect.decimal_mark
        return None if separator == mark else parse_rows(text, width, separator, mark)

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
            elif not self._is_header(cells):
                rows.append(self.row(cells, number))
        self.n_lines += len(lines)
        return np.array(rows).reshape(-1, len(self.table.first_row))

    def _is_header(self, cells: list[str]) -> bool:
        """As where several exports were joined."""
        return bool(self.table.words) and trimmed(cells) == trimmed(self.table.first_row)

    def _is_text(self, cells: list[str], line: str) -> bool:
        first = next(column for column in itertools.count() if column not in self.table.words)
        return not (any(map(is_number, cells[first : first + 1])) or is_data(line))

    def row(self, cells: list[str], line: int) -> NDArray[np.float64]:
        table, width = self.table, len(self.table.first_row)
        if len(cells) < width or any(cells[width:]):
            raise InputError(
                f"line {line} has {len(trimmed(cells))} values where others have {width}. "
                "It may be truncated, or use one character as both separator and decimal mark."
            )
        if table.dialect.decimal_mark == ".":
            plain = cells[:width]
            for column in table.words:
                plain[column] = "0"
            with suppress(ValueError):
                values = np.array(plain, float)
                values[list(table.words)] = [self._cell(c, cells[c], line) for c in table.words]
                return values
        return np.array([self._cell(*place, line) for place in enumerate(cells[:width])])

    def _cell(self, column: int, cell: str, line: int) -> float:
        """A cell in a column of words is also kept as it was written."""
        table = self.table
        if column in table.words:
            table.words[column].append(from_text(cell))
        try:
            return table.dialect.number(cell)
        except ValueError:
            if column in table.words:
                return np.nan
            raise InputError(
                f"line {line} has {cell[:40]!r} where a number with the decimal mark "
                f"{table.dialect.decimal_mark!r} belongs. Mend or remove it."
            ) from None


def _is_odd(line: str) -> bool:
    return not is_data(line)
