"""The virtual microscope as a second process, which ends when this one does."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ramanscout.errors import InputError


@contextmanager
def virtual_process(folder: Path, options: Sequence[str] = ()) -> Iterator[Path]:
    """Run ``ramanscout virtual`` with these options. Gives its plan once it is ready."""
    command = [sys.executable, "-m", "ramanscout", "virtual", f"--out={folder}", *options]
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            [*command, "--json", "--child"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
        ) as process,
    ):
        assert process.stdout is not None
        try:
            ready = process.stdout.readline()
        except KeyboardInterrupt:
            process.terminate()
            raise
        if not ready:
            process.wait()
            errors.seek(0)
            raise InputError(
                errors.read().decode(errors="replace").rpartition("Error: ")[2].strip()
            )
        yield Path(json.loads(ready)["plan"])
