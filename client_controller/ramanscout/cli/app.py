"""The ``ramanscout`` program: gathers the commands and turns errors into messages."""

import gc
import importlib
import os
import pkgutil
import sys

import typer

from ramanscout.cli import commands
from ramanscout.errors import RamanScoutError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _about() -> None:
    """Sparse Raman scanning that checks its own error, and tissue mapping."""


for _module in pkgutil.iter_modules(commands.__path__):
    _name = _module.name
    app.command()(getattr(importlib.import_module(f"{commands.__name__}.{_name}"), _name))


def main() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")  # or its handshake log buries our message
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    gc.set_threshold(50_000)  # the libraries that load leave no garbage worth a fifth of a second
    try:
        app(prog_name="ramanscout")
    except (RamanScoutError, OSError) as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: This job needs more memory than is free. Crop the data, or split it.")
    finally:
        gc.freeze()  # nor is it worth looking for at the exit
