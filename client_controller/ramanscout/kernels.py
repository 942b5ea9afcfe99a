"""How numba kernels are declared: cached, free of the GIL, and announced when they compile.

numba's cache watches only a kernel's own file. After editing a kernel that another file calls,
delete the ``__pycache__`` folders.
"""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """``numba.njit`` with these further options."""

    def declare(function: Function) -> Function:
        try:
            return numba.njit(cache=True, nogil=True, **options)(function)
        except RuntimeError:  # neither the package's folder nor the user's cache is writable
            return numba.njit(nogil=True, **options)(function)

    return declare


class _FirstCompilation(event.Listener):
    announced = False

    def on_start(self, started: event.Event) -> None:
        ours = started.data["dispatcher"].py_func.__module__.startswith("ramanscout.")
        if ours and not self.announced:
            self.announced = True
            logging.getLogger(__name__).warning(
                "Compiling for this machine. Later runs are faster."
            )

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _FirstCompilation())
