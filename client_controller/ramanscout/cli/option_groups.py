"""Options that several commands share, declared once."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

Command = Callable[..., Any]


def grouped(**groups: Command) -> Callable[[Command], Command]:
    """Show each group's parameters in place of the command's parameter of that name.

    The command is then given what the group makes of them.
    """
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**given: Any) -> Any:
            for name, group in groups.items():
                given[name] = group(**{key: given.pop(key) for key in members[name]})
            return command(**given)

        parameters = [
            parameter.replace(kind=parameter.KEYWORD_ONLY)
            for name, own in inspect.signature(command).parameters.items()
            for parameter in members.get(name, {name: own}).values()
        ]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate
