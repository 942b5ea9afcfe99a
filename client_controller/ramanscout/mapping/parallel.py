"""Spreading work over the cores of this machine, or over a dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from ramanscout.errors import InputError
from ramanscout.spectra.chunks import on_all_cores
from ramanscout.spectra.dataset import Spectra

Item = TypeVar("Item")
Result = TypeVar("Result")

CONNECT_TIMEOUT_S = 10


def for_each_chunk(data: Spectra, work: Callable[[slice], None]) -> None:
    """Call ``work`` on consecutive runs of a map's rows, on all cores."""
    on_all_cores(len(data), len(data.axis), work)


def for_each_map(
    work: Callable[[Item], Result], items: Sequence[Item], scheduler: str | None = None
) -> Iterator[Result]:
    """Results in order, computed here or by the workers of the dask ``scheduler``."""
    if scheduler is None:
        yield from map(work, items)
        return
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError:
        raise InputError(
            '--scheduler needs dask. In the source folder: pip install ".[cluster]"'
        ) from None
    try:
        get_address_host_port(scheduler)  # a client that fails on this hangs when it is closed
        client = Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No dask scheduler answers at {scheduler} ({error}). Start one."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * CONNECT_TIMEOUT_S)
        except TimeoutError:
            raise InputError(f"The scheduler at {scheduler} has no workers. Start some.") from None
        futures = client.map(work, items, pure=False)[::-1]
        while futures:
            yield futures.pop().result()
