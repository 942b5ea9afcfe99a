"""Parse plain decimal text several times faster than a general parser, and as exactly."""

import numpy as np
from numpy.typing import NDArray

from ramanscout.kernels import kernel

_POWERS = 10.0 ** np.arange(23)
"""Those that a double holds exactly. Scaling an exact integer by one rounds only once."""
_ZERO, _NEWLINE, _SPACE, _PLUS, _MINUS, _E = b"0\n +-e"


def parse_rows(text: str, width: int, separator: str, mark: str) -> NDArray[np.float64] | None:
    """None if anything is out of the ordinary, which a slower parser must then judge."""
    codes = np.frombuffer(f"{text}\n".encode(), np.uint8)
    values = np.empty(len(codes) // 2)
    n_values = _parse(codes, values, width, ord(separator), ord(mark))
    return None if n_values < 0 else values[:n_values].reshape(-1, width)


@kernel(error_model="numpy")
def _parse(
    codes: NDArray[np.uint8], values: NDArray[np.float64], width: int, separator: int, mark: int
) -> int:
    """The count of values, or -1. One pass with no calls, since those would cost the most."""
    count = column = 0
    digits = n_digits = mantissa = n_mantissa = 0  # ``digits`` gathers each in turn
    mark_at, signs, exponent_sign, sign = -1, 0, 0, 1.0
    for code in codes:
        if _ZERO <= code <= _ZERO + 9:
            digits, n_digits = 10 * digits + (code - _ZERO), n_digits + 1
        elif code == mark and mark_at < 0 and not exponent_sign:
            mark_at = n_digits
        elif code in (separator, _NEWLINE) and n_digits:
            if not exponent_sign:
                mantissa, n_mantissa = digits, n_digits
            power = exponent_sign * digits - (n_mantissa - mark_at if mark_at >= 0 else 0)
            if max(n_digits, n_mantissa) > 18 or mantissa >= 2**53 or abs(power) >= len(_POWERS):
                return -1
            scale = _POWERS[abs(power)]
            values[count] = sign * (mantissa * scale if power >= 0 else mantissa / scale)
            count, column = count + 1, column + 1
            digits, n_digits, mark_at, signs, exponent_sign, sign = 0, 0, -1, 0, 0, 1.0
            if code == _NEWLINE:
                if column != width:
                    return -1
                column = 0
        elif code | 0x20 == _E and n_digits and not exponent_sign:
            mantissa, n_mantissa, digits, n_digits, signs, exponent_sign = (
                digits,
                n_digits,
                0,
                0,
                0,
                1,
            )
        elif n_digits or signs or (mark_at >= 0 and not exponent_sign):
            return -1
        elif code in (_PLUS, _MINUS):
            signs = 1
            if code == _MINUS:
                exponent_sign, sign = -exponent_sign, sign if exponent_sign else -1.0
        elif exponent_sign or not (code == _SPACE or (code == _NEWLINE and column in (0, width))):
            return -1
        elif code == _NEWLINE:
            column = 0
    return count
