"""Make every failure to read a file one message that names the file and the cause."""

import csv
import struct
import tokenize
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ramanscout.errors import InputError

_DAMAGE = (
    ValueError, LookupError, TypeError, ArithmeticError, EOFError, SyntaxError, OSError,
    AttributeError, RuntimeError, struct.error, csv.Error, zipfile.BadZipFile, zlib.error,
    tokenize.TokenError,
)  # fmt: skip
"""What parsers raise on bytes that break their format."""


@contextmanager
def reading_file(path: Path) -> Iterator[None]:
    """Readers inside this block raise InputError with the cause alone."""
    if not path.is_file():
        cause = "it is a folder. Name a file in it" if path.is_dir() else "there is no such file"
        raise InputError(f"{path}: {cause}.")
    if not path.stat().st_size:
        raise InputError(f"{path}: the file is empty. Save or copy it again.")
    try:
        yield
    except InputError as error:
        if str(path) in str(error):
            raise
        raise InputError(f"{path}: {error}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: it is not UTF-8 text. Save it as UTF-8.") from None
    except MemoryError:
        raise InputError(f"{path}: it does not fit in this PC's memory. Split it.") from None
    except PermissionError:
        raise InputError(f"{path}: it may not be read. Check its permissions.") from None
    except _DAMAGE as error:
        raise InputError(
            f"{path}: it is truncated, damaged or of another format "
            f"({type(error).__name__}: {error}). Save or copy it again."
        ) from error


def require_bytes(path: Path, end: int, what: str) -> None:
    """Check a header's claim before anything of that size is allocated."""
    require_within(path.stat().st_size, end, what)


def require_within(size: int, end: int, what: str) -> None:
    """As ``require_bytes``, for a reader that knows the file's size."""
    if not 0 <= end <= size:
        raise InputError(
            f"it is truncated or damaged: its header claims {what}, which needs {end:,} bytes, "
            f"but it has {size:,}. Save or copy it again."
        )
