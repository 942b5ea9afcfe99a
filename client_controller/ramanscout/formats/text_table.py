"""The numbers of a text file, whatever its separator, decimal mark, titles and footers."""

import csv
import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ramanscout.errors import InputError
from ramanscout.formats.limits import MAX_TEXT_BYTES, check_file_size
from ramanscout.formats.tables import from_text

_HEAD_LINES, _HEAD_BYTES = 2000, 300_000
_BATCH_BYTES = 8_000_000
_NUMERIC = re.compile(r"[+\-\u2212]?[.,]?\d[\d.,' \xa0\u202f]*([eE][+\-]?\d+)?")
_MISSING = frozenset(
    ["", "nan", "-nan", "na", "n/a", "#n/a", "#num!", "null", "none", "inf", "-inf"]
)
_GROUPING = str.maketrans({"\u2212": "-", "'": None, " ": None, "\xa0": None, "\u202f": None})
_COMMENTS = ("#", "//", "%")


@dataclass
class Table:
    preamble: list[str]
    """The lines above the numbers."""
    separator: str
    first_row: list[str]
    """As written: it may be a header in which the columns are named by their shift."""
    values: NDArray[np.float64] = field(init=False)
    """[rows, columns], the first row included. NaN where empty or text."""
    words: dict[int, list[str]] = field(default_factory=dict)
    """The cells of each column that holds text."""
    decimal_mark: str = "."

    def cells(self, line: str) -> list[str]:
        return split(line, self.separator)


def read_table(path: Path) -> Table:
    check_file_size(path, MAX_TEXT_BYTES)
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.readlines(_HEAD_BYTES)
        head += itertools.islice(file, max(0, 4 - len(head)))
        if "\0" in head[0][:4] or "\0" in "".join(head[:3])[:200]:
            raise InputError("it is UTF-16 text. Save it as UTF-8, or as plain CSV.")
        start, table = _layout(head)
        batches = itertools.chain([head[start:]], iter(lambda: file.readlines(_BATCH_BYTES), []))
        table.values = np.concatenate(list(_parse(batches, table, start + 1)))
    return table


def split(line: str, separator: str) -> list[str]:
    if separator == " " and '"' not in line:
        return line.split()
    if '"' in line:
        line = line.strip() if separator == " " else line
        return [
            cell.strip()
            for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        ]
    return [cell.strip() for cell in line.split(separator)]


def is_number(cell: str) -> bool:
    return _NUMERIC.fullmatch(cell) is not None


def _separator(line: str) -> str:
    bare = re.sub(r'"[^"]*"', "0", line).strip()
    for separator in "\t;|":
        if separator in line.lstrip(" ") and (separator in bare or separator == "\t"):
            return separator
    spaced = re.search(r"\d +[+\-]?[.,]?\d", bare) and not re.search(r"[^\d]," "|,[^\\d]", bare)
    return "," if "," in bare and not (spaced and all(map(is_number, bare.split()))) else " "


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_blank(line: str) -> bool:
    return not line.strip(' \t,;|"\r\n\x1a') or line.lstrip(' "').startswith(_COMMENTS)


def _is_data(line: str) -> bool:
    if _is_blank(line):
        return False
    cells = [cell for cell in split(line, _separator(line)) if cell]
    sample = cells if len(cells) < 60 else cells[:30] + cells[-30:]
    n_numbers = sum(is_number(cell) or cell.lower() in _MISSING for cell in sample)
    return n_numbers >= 2 and 2 * n_numbers > len(sample)


def _layout(head: list[str]) -> tuple[int, Table]:
    """Where the numbers start, and how they are written."""
    filled = [n for n, line in enumerate(head[:_HEAD_LINES]) if not _is_blank(line)]
    numeric = list(itertools.islice((n for n in filled if _is_data(head[n])), 40))
    if not numeric:
        raise InputError("it holds no table of spectra. Give two or more columns of numbers.")
    separator = _separator(head[numeric[len(numeric) // 2]])
    rows = {n: _trimmed(split(head[n], separator)) for n in numeric}
    width = len(rows[numeric[len(numeric) // 2]])
    # A header padded only by spaces is shorter than its rows; a title with numbers in it differs more.
    start = next(n for n in numeric if len(rows[n]) >= width - 3 * (width > 8))
    for n in reversed([n for n in filled if n < start]):  # a bad row is an error, not a title
        cells = split(head[n], separator)
        if not (is_number(cells[0]) and len(cells) > 1 and len(_trimmed(cells)) <= width):
            break
        start = n
    first_row = split(head[start], separator)
    width = max(width, len(_trimmed(list(first_row))))
    table = Table(head[:start], separator, first_row[:width])
    if len(first_row) < width:
        table.first_row = [""] * (width - len(first_row)) + first_row
        head[start] = (
            separator.join('""' if not cell else cell for cell in table.first_row) + "\n"
            if width > 8
            else head[start]
        )
    body = [rows[n] for n in numeric if n >= start]
    if width > 3:
        table.words = {column: [] for column in _word_columns(body, table.first_row)}
    numbers = [c for row in body for k, c in enumerate(row[:200]) if k not in table.words]
    table.decimal_mark = _decimal_mark([cell for cell in numbers if is_number(cell)])
    return start, table


def _word_columns(rows: list[list[str]], first_row: list[str]) -> list[int]:
    """Columns of a wide table that are named, or that hold text in every row."""

    def is_word(cell: str) -> bool:
        return not is_number(cell) and cell.lower() not in _MISSING

    return [
        column
        for column, name in enumerate(first_row)
        if is_word(name)
        or (not name and all(is_word(row[column]) for row in rows[1:] if len(row) > column))
    ]


def _decimal_mark(cells: list[str]) -> str:
    commas = [cell for cell in cells if "," in cell]
    if not commas:
        return "." if any("." in cell for cell in cells) else ","
    if both := [cell for cell in commas if "." in cell]:
        return "." if both[0].rfind(".") > both[0].rfind(",") else ","
    if not all(re.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3})+", cell) for cell in commas):
        return ","
    if any("." in cell or cell.count(",") > 1 for cell in cells):
        return "."
    if any(re.fullmatch(r"[+-]?\d{4,}", cell) for cell in cells) or len(commas) == len(cells):
        return ","
    raise InputError(
        f"the comma in {commas[0]!r} could mark decimals or thousands. "
        "Save it without thousands separators, with decimal points."
    )


def _parse(batches: Iterator[list[str]], table: Table, line: int) -> Iterator[NDArray[np.float64]]:
    careful = _CarefulParser(table)
    for batch in batches:
        if table.words or careful.footer_at:
            yield careful.parse(batch, line)
        else:
            # Only a batch's ends are commonly odd: a header of shifts, a footer, empty lines.
            yield careful.parse(batch[:1], line)
            middle = _parse_quickly(batch[1:-3], table)
            yield careful.parse(batch[1:-3], line + 1) if middle is None else middle
            tail = max(len(batch) - 3, 1)
            yield careful.parse(batch[tail:], line + tail)
        line += len(batch)


def _parse_quickly(lines: list[str], table: Table) -> NDArray[np.float64] | None:
    """None unless every line is a full row of plain numbers."""
    if not lines or not lines[0].strip():
        return None
    if table.decimal_mark == "," and table.separator != ",":
        if any("." in line for line in lines):
            return None
        lines = [line.replace(",", ".") for line in lines]
    try:
        delimiter = None if table.separator == " " else table.separator
        values = np.loadtxt(lines, delimiter=delimiter, comments=None, ndmin=2)
    except ValueError:
        return None
    return values if values.shape[1] == len(table.first_row) else None


@dataclass
class _CarefulParser:
    """Line by line, to pass over what is not data and to say where a fault lies."""

    table: Table
    footer_at: int = 0

    def parse(self, lines: list[str], first_line: int) -> NDArray[np.float64]:
        table, rows = self.table, []
        for number, line in enumerate(lines, first_line):
            if _is_blank(line) or (line in table.preamble[-3:]):
                continue
            cells = table.cells(line)
            if not is_number(cells[0]) and not _is_data(line):
                self.footer_at = self.footer_at or number
            elif self.footer_at:
                raise InputError(f"line {self.footer_at} is text amid the numbers. Remove it.")
            else:
                rows.append(self._row(cells, number))
        return np.array(rows).reshape(-1, len(table.first_row))

    def _row(self, cells: list[str], line: int) -> NDArray[np.float64]:
        table, width = self.table, len(self.table.first_row)
        if len(cells) < width or any(cells[width:]):
            raise InputError(
                f"line {line} has {len(_trimmed(cells))} values where others have {width}. "
                "It may be truncated, or use one character as both separator and decimal mark."
            )
        for column, words in table.words.items():
            words.append(from_text(cells[column]))
            cells[column] = (
                cells[column]
                if re.fullmatch(r"[+-]?\d+([.,]\d+)?([eE][+-]?\d+)?", cells[column])
                else "nan"
            )
        if table.decimal_mark == ".":
            try:
                return np.array(cells[:width], float)
            except ValueError:
                pass
        return np.array([self._number(cell, line) for cell in cells[:width]])

    def _number(self, cell: str, line: int) -> float:
        mark = self.table.decimal_mark
        if mark == "," and self.table.separator == "," and "," not in cell:
            mark = "."
        if cell.lower() in _MISSING:
            return np.nan
        grouping = "," if mark == "." else "."
        whole = cell.partition(mark)[0]
        grouped = re.fullmatch(
            rf"[+\-\u2212]?[1-9]\d{{0,2}}([{grouping}' \xa0\u202f]\d{{3}})+", whole
        )
        plain = cell.translate(_GROUPING).replace(grouping, "") if grouped else cell
        try:
            if grouping not in plain:
                return float(plain.replace(mark, ".").replace("\u2212", "-"))
        except ValueError:
            pass
        raise InputError(
            f"line {line} has {cell[:40]!r} where a number with {mark!r} as its decimal mark "
            "belongs. Mend or remove it."
        )
