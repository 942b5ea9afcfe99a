"""Sizes past which a file is refused. Each lies well above real use."""

from pathlib import Path

from ramanscout.errors import InputError

MAX_BANDS = 1_000_000
MAX_SPECTRA = 50_000_000
MAX_PIXELS = 100_000_000
"""Of a grid or an image."""
MAX_TEXT_BYTES = 4_000_000_000
MAX_LINE_LENGTH = 100_000_000
MAX_COLUMNS = 2_000_000
"""Of text, where each may be a spectrum."""
MAX_IN_MEMORY_BYTES = 2_000_000_000
"""Of formats that are parsed whole: XML, JCAMP-DX and MAT."""
MAX_INFLATED_BYTES = 64_000_000_000
"""Of a compressed array, which is unpacked to the temporary folder."""
MAX_TABLE_BYTES = 100_000_000
"""Of label tables and region files."""
MAX_CLASSES = 250


def check_limit(value: int, limit: int, what: str) -> None:
    if value > limit:
        raise InputError(f"it has {value:,} {what}, over the limit of {limit:,}. Split it.")


def check_file_size(path: Path, limit: int) -> None:
    check_limit(path.stat().st_size, limit, "bytes")
