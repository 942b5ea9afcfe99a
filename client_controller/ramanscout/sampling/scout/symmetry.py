"""The square's eight symmetries, numbered 0 to 7, on an array's last two axes."""

from typing import Any

from numpy.typing import NDArray


def _flipped(array: NDArray[Any], turn: int) -> NDArray[Any]:
    return array[..., :: -1 if turn & 1 else 1, :: -1 if turn & 2 else 1]


def turned(array: NDArray[Any], turn: int) -> NDArray[Any]:
    return _flipped(array, turn).swapaxes(-1, -2 if turn & 4 else -1)


def turned_back(array: NDArray[Any], turn: int) -> NDArray[Any]:
    return _flipped(array.swapaxes(-1, -2 if turn & 4 else -1), turn)
