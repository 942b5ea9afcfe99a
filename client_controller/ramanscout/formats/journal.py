"""The append-only file that holds a running scan's points.

HDF5 rewrites its own tables as it grows, so a kill can ruin a whole file. A journal only ever
loses its unfinished last record. Each record is its length, its CRC-32, then a protobuf message.
"""

import os
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from ramanscout.errors import InputError
from ramanscout_shared.v1.scan_pb2 import JournalRecord

_FRAME = struct.Struct("<II")


def journal_path(scan_path: Path) -> Path:
    return scan_path.with_name(scan_path.name + ".journal")


class JournalWriter:
    """Starts an empty journal and appends to it."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("wb", buffering=0)

    def append(self, **entry: Any) -> None:
        """Hand one record to the operating system, which keeps it if this process is killed."""
        body = JournalRecord(**entry).SerializeToString()
        left = memoryview(_FRAME.pack(len(body), zlib.crc32(body)) + body)
        while left:
            left = left[self._file.write(left) :]

    def sync(self) -> None:
        """Wait until every record so far would survive a power cut."""
        os.fsync(self._file.fileno())

    def close(self) -> None:
        self._file.close()


def read_records(file: BinaryIO) -> Iterator[tuple[int, JournalRecord]]:
    """Each whole record and its offset, up to the end or to a record that was cut short."""
    size = os.fstat(file.fileno()).st_size
    while (offset := file.tell()) < size:
        record = read_record(file, size - offset)
        if record is None:
            return
        yield offset, record


def read_record(file: BinaryIO, n_bytes_left: float = float("inf")) -> JournalRecord | None:
    """The record at the file's position, or None if it was never finished."""
    if n_bytes_left < _FRAME.size:
        return None
    length, checksum = _FRAME.unpack(file.read(_FRAME.size))
    if not 0 < length <= n_bytes_left - _FRAME.size:
        return None
    body = file.read(length)
    if zlib.crc32(body) == checksum:
        return JournalRecord.FromString(body)
    # A power cut leaves zeros after the torn record. Other bytes mean damage in the middle.
    if any(file.read(_FRAME.size)):
        raise InputError(f"{file.name} is damaged before byte {file.tell()}. Use another copy.")
    return None
