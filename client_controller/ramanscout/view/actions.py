"""The calls that the page may make."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from pydantic import validate_call

Action = Callable[..., Any]
Method = TypeVar("Method", bound=Action)


def action(method: Method) -> Method:
    """Let the page call a method by name. Its annotations check the arguments."""
    method.from_page = validate_call(method)  # type: ignore[attr-defined]
    return method


def actions_of(*owners: object) -> dict[str, Action]:
    return {
        name: partial(method.from_page, owner)
        for owner in owners
        for name, method in inspect.getmembers(type(owner), lambda it: hasattr(it, "from_page"))
    }
