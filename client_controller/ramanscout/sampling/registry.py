"""Samplers by name."""

import importlib
import numbers
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ramanscout.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ramanscout.sampling.sampler import Sampler, Task

_MODULES = {
    "scout": "scout.sampler",
    "slads": "slads",
    "rowlands": "rowlands",
    "halton": "interpolating",
    "random": "interpolating",
    "raster": "interpolating",
}
SAMPLER_NAMES = tuple(_MODULES)
STOP_RULES = ("audit", "paper")


def make_sampler(
    name: str = "scout",
    shape: Sequence[int] = (),
    n_classes: int | None = None,
    *,
    n_values: int | None = None,
    target_error: float | None = None,
    seed: int | None = 0,
    guide: "ArrayLike | None" = None,
    spacing: Sequence[float] = (1.0, 1.0),
    mask: "ArrayLike | None" = None,
    stop_rule: str = "audit",
    min_particle: float | None = None,
    model: Any = None,
    revisit: bool = True,
) -> "Sampler":
    """Make a sampler, to be driven by ``ask`` and ``tell``.

    Parameters
    ----------
    name
        One of ``SAMPLER_NAMES``.
    shape
        Rows and columns of the grid.
    n_classes, n_values
        The number of classes or, for a continuous image, of values in a pixel (default 1).
    target_error
        The share of wrong pixels at which ``done`` turns true. With None it never does.
    guide
        An image on the grid that may show the specimen's structure. Only ``scout`` uses it.
    spacing
        The step between rows and between columns, in any unit.
    mask
        True where pixels are wanted.
    stop_rule
        ``"audit"``, which holds for any sampler, or ``"paper"`` for ``slads``, which is unsafe.
    min_particle
        The diameter, in ``spacing``'s unit, of the smallest particle that must not be missed.
    model
        From ``load_sampler_model``, in place of the shipped one.
    revisit
        Whether measuring a pixel again could give a better reading. If not, each is final.
    """
    from ramanscout.sampling.grid import Grid, on_grid
    from ramanscout.sampling.readings import MAX_CLASSES
    from ramanscout.sampling.sampler import Task

    key = str(name).strip().lower()
    if key not in _MODULES:
        raise InputError(f"There is no sampler {name!r}. Choose from {', '.join(_MODULES)}.")
    if n_classes is not None and n_values is not None:
        raise InputError("Give n_classes for labels or n_values for continuous values, not both.")
    for what, count, most in (("n_classes", n_classes, MAX_CLASSES), ("n_values", n_values, 4096)):
        if count is not None and not (isinstance(count, numbers.Integral) and 1 <= count <= most):
            raise InputError(f"{what} is {count!r}. Give a whole number from 1 to {most}.")
    if seed is not None and not (isinstance(seed, numbers.Integral) and seed >= 0):
        raise InputError(f"seed is {seed!r}. Give a whole number from 0 up, or None.")
    grid = Grid.checked(shape, spacing, mask)
    task = Task(
        grid,
        int(n_classes or 0),
        int(n_values or 1),
        target_error,
        seed,
        None if guide is None else on_grid(guide, grid.shape, "guide"),
        stop_rule,
        min_particle,
        model,
        revisit,
    )
    _check_stopping(key, task)
    _check_model(key, task)
    module = importlib.import_module(f"ramanscout.sampling.{_MODULES[key]}")
    return getattr(module, key.capitalize())(task)


def _check_stopping(name: str, task: "Task") -> None:
    target, particle = task.target_error, task.min_particle
    if target is not None and not (isinstance(target, numbers.Real) and 1e-6 <= target < 1):
        raise InputError(
            f"target_error is {target!r}. Give a fraction below 1, like 0.01, or None."
        )
    if particle is not None and not (isinstance(particle, numbers.Real) and 0 < particle < 1e15):
        raise InputError(f"min_particle is {particle!r}. Give a positive diameter, or None.")
    if task.stop_rule not in STOP_RULES:
        raise InputError(f"There is no stopping rule {task.stop_rule!r}. Choose audit or paper.")
    if task.stop_rule == "paper" and name != "slads":
        raise InputError(
            "The paper's stopping rule is trained for slads. Use it with that sampler."
        )
    if target is not None and not task.n_classes and task.stop_rule == "audit":
        raise InputError(
            "Audits count wrong labels, and continuous values have none. Give n_classes, "
            "or leave target_error out and stop at a number of points."
        )


def _check_model(name: str, task: "Task") -> None:
    if name == "scout" and not task.n_classes:
        raise InputError("scout maps classes. Give n_classes, or use slads for continuous values.")
    if task.model is None:
        return
    if getattr(task.model, "sampler", None) != name:
        raise InputError(f"That model is not one for {name}. Train one with train-sampler.")
    if name == "slads" and task.model.continuous == bool(task.n_classes):
        raise InputError(
            "The model was trained on labels where this map is continuous, or the reverse. "
            "Train it on images of the same kind."
        )
