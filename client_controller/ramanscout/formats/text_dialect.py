"""How a text file writes its numbers: the separator, the decimal mark, and what is no data."""

import csv
import re
from dataclasses import dataclass

import numpy as np

from ramanscout.errors import InputError
from ramanscout.formats.tables import is_comment

_NUMERIC = re.compile(r"[+\-\u2212]?\.?\d([\d.,' \xa0\u202f]*[\d.])?([eE][+\-]?\d+)?")
_MANGLED = re.compile(r"\d[.,\uff0e]\d|^#\S+[!?]$")
_MISSING = frozenset(["", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "inf", "-inf"])


@dataclass(frozen=True)
class Dialect:
    separator: str
    """A space stands for any run of white space."""
    decimal_mark: str = "."

    def split(self, line: str) -> list[str]:
        spaced = self.separator == " "
        if '"' in line:
            source = [line.strip() if spaced else line]
            cells = next(csv.reader(source, delimiter=self.separator, skipinitialspace=True))
        else:
            cells = line.split(None if spaced else self.separator)
        return list(map(str.strip, cells))

    def number(self, cell: str) -> float:
        """Raises ValueError. Marks that group thousands are accepted only where they fit."""
        if cell.isdecimal():
            return float(cell)
        if cell.lower() in _MISSING:
            return np.nan
        other = "," if self.decimal_mark == "." else "."
        whole, mark, fraction = cell.replace("\u2212", "-").partition(self.decimal_mark)
        grouping = rf"[{other}' \xa0\u202f]"
        if len(whole) > 4 and re.fullmatch(rf"[+-]?[1-9]\d{{0,2}}({grouping}\d{{3}})+", whole):
            whole = re.sub(grouping, "", whole)
        if other in whole:
            raise ValueError(cell)
        return float(whole + "." * len(mark) + fraction)


def trimmed(cells: list[str]) -> list[str]:
    """Without the empty cells at the end."""
    return cells[: max((index + 1 for index, cell in enumerate(cells) if cell), default=0)]


def is_number(cell: str) -> bool:
    return _NUMERIC.fullmatch(cell) is not None


def is_word(cell: str) -> bool:
    return not is_number(cell) and cell.lower() not in _MISSING


def is_mangled_number(cell: str) -> bool:
    """Such as "about 3.5", "NaN" or "#DIV/0!": what a name would not be."""
    return bool(cell) and not is_number(cell) and (not is_word(cell) or bool(_MANGLED.search(cell)))


def is_blank(line: str) -> bool:
    """Empty, or a comment. A spreadsheet saves an empty row as its separators."""
    return not line.strip(' \t,;|"\n\x1a') or is_comment(line)


def is_data(line: str) -> bool:
    return find_separator(line) is not None


def find_separator(line: str) -> str | None:
    """The first separator that makes the line mostly numbers; None if it is no data."""
    if is_blank(line):
        return None
    for separator in "\t;| ,":
        if separator not in line:
            continue
        cells = list(filter(None, Dialect(separator).split(line[:4000])[:60]))
        n_words = sum(map(is_word, cells))
        if separator == " " and "," in line and (n_words or any(c.count(",") > 1 for c in cells)):
            continue  # These commas are no decimal marks.
        if len(cells) - n_words >= max(2, n_words + 1):
            return separator
    return None


def find_decimal_mark(cells: list[str], separator: str) -> str:
    """From a sample of numbers. Semicolons come with decimal commas, if nothing else tells."""
    commas, has_points = [c for c in cells if "," in c], any("." in c for c in cells)
    if not commas:
        return "." if has_points or separator != ";" else ","
    if both := [cell for cell in commas if "." in cell]:
        return "." if both[0].rfind(".") > both[0].rfind(",") else ","
    if not all(re.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3})+", cell) for cell in commas):
        return ","
    if has_points or any(cell.count(",") > 1 for cell in commas):
        return "."
    if len(commas) == len(cells) or any(re.fullmatch(r"[+-]?\d{4,}", cell) for cell in cells):
        return ","
    raise InputError(
        f"the comma in {commas[0]!r} could mark decimals or thousands. "
        "Save it without thousands separators, with decimal points."
    )
