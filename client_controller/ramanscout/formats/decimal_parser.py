"""Parse plain decimal text several times faster than a general parser, and as exactly."""

import numba
import numpy as np
from numpy.typing import NDArray

_POWERS = 10.0 ** np.arange(23)
"""Those that a double holds exactly. Scaling an exact integer by one rounds only once."""
_ZERO, _NEWLINE, _SPACE, _PLUS, _MINUS, _E = b"0\n +-e"


def parse_rows(text: str, width: int, separator: str, mark: str) -> NDArray[np.float64] | None:
    """None if anything is out of the ordinary, which a slower parser must then judge."""
    codes = np.frombuffer(f"{text}\n".encode(), np.uint8)
    values = np.empty(len(codes) // 2)
    n_values = _parse(codes, values, width, ord(separator), ord(mark))
    return None if n_values < 0 else values[:n_values].reshape(-1, width).copy()


@numba.njit(cache=True, inline="always")
def _digits(codes: NDArray[np.uint8], at: int, number: int) -> tuple[int, int]:
    while _ZERO <= codes[at] <= _ZERO + 9:
        number = 10 * number + (codes[at] - _ZERO)
        at += 1
    return at, number


@numba.njit(cache=True, nogil=True)
def _parse(
    codes: NDArray[np.uint8], values: NDArray[np.float64], width: int, separator: int, mark: int
) -> int:
    """The count of values, or -1. The final newline stops every inner loop."""
    at = count = column = 0
    while at < len(codes):
        while codes[at] == _SPACE:
            at += 1
        if codes[at] == _NEWLINE:
            if column not in (0, width):
                return -1
            at, column = at + 1, 0
            continue
        negative = codes[at] == _MINUS
        start = at + (negative or codes[at] == _PLUS)
        at, whole = _digits(codes, start, 0)
        n_digits, power = at - start, 0
        if codes[at] == mark:
            start = at + 1
            at, whole = _digits(codes, start, whole)
            n_digits, power = n_digits + at - start, start - at
        if codes[at] | 0x20 == _E:
            sign = -1 if codes[at + 1] == _MINUS else 1
            start = at + 1 + (sign < 0 or codes[at + 1] == _PLUS)
            at, exponent = _digits(codes, start, 0)
            power += sign * exponent if 0 < at - start < 4 else 1000
        if not 0 < n_digits <= 18 or whole >= 2**53 or abs(power) >= len(_POWERS):
            return -1
        value = whole * _POWERS[power] if power >= 0 else whole / _POWERS[-power]
        values[count] = -value if negative else value
        count, column = count + 1, column + 1
        if codes[at] == separator:
            at += 1
        elif codes[at] != _NEWLINE:
            return -1
    return count
