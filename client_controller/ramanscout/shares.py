"""Shares as users write them: ``15%``."""

from ramanscout.errors import InputError


def parse_share(text: str) -> float:
    """Turn ``"15%"`` or ``"0,5 %"`` into a fraction in (0, 1].

    A bare number is refused: 1 could mean 1% or everything.
    """
    number, sign, rest = text.strip().partition("%")
    try:
        percent = float(number.replace(",", "."))
    except ValueError:
        raise InputError(f"{text!r} is not a share. Write it like 15%.") from None
    if not sign or rest:
        raise InputError(f"{text!r} needs a percent sign at its end. Write it like 15%.")
    if not 0 < percent <= 100:
        raise InputError(f"{text!r} is out of range. Give more than 0% and at most 100%.")
    return percent / 100
